// Clearance in a box, and at points anywhere.
#pragma once

#include <optional>
#include <stdexcept>

#include "core/image.hpp"
#include "device/executor.hpp"
#include "fields/distance_transform.hpp"
#include "voxweld/kit/limits.hpp"

namespace voxweld {

/// A box that grows from zeros, as threads add cells to it.
struct CellBounds {
  std::uint32_t faces[6];
  Word64 count;

  static constexpr int kBias = 1 << 30;

  VOXWELD_INLINE void add(const Vec3i& cell) {
    const int values[] = {-cell.x, -cell.y, -cell.z, cell.x, cell.y, cell.z};
    for (int i = 0; i < 6; ++i) {
      const auto value = static_cast<std::uint32_t>(kBias + values[i]);
      if (atomic_peek(faces[i]) < value) atomic_raise(faces[i], value);
    }
  }

  [[nodiscard]] CellBox box() const {
    const auto face = [this](int i) { return static_cast<int>(faces[i]) - kBias; };
    return {{-face(0), -face(1), -face(2)}, {face(3), face(4), face(5)}};
  }
};

struct BoundBlocks {
  std::uint32_t count;
  const BlockKey* keys;
  CellBounds* bounds;

  VOXWELD_INLINE Word64 operator()(std::uint32_t i) const {
    bounds->add(block_at(keys[i]) * kBlockSide);
    return 1;
  }
};

/// Those of some points that lie in a box. A point belongs to the lowest of the eight cells between
/// whose centres it lies.
struct PointsInBox {
  const Vec3f* points;
  double cell_size;
  CellBox box;

  VOXWELD_INLINE bool find(std::uint32_t i, Vec3i& cell, Vec3f& share) const {
    const Vec3d point = points[i].as<double>() * (1 / cell_size) - Vec3d{0.5, 0.5, 0.5};
    if (!is_in_grid(point)) return false;
    cell = cell_at(point);
    share = (point - cell.as<double>()).as<float>();
    return box.contains(cell);
  }
};

struct BoundPoints {
  std::uint32_t count;
  PointsInBox points;
  CellBounds* bounds;

  VOXWELD_INLINE Word64 operator()(std::uint32_t i) const {
    Vec3i cell{};
    Vec3f share{};
    if (!points.find(i, cell, share)) return 0;
    bounds->add(cell);
    return 1;
  }
};

/// What holds far from the map. A point that is no number gets NaN.
struct FillClearance {
  std::uint32_t count;
  const Vec3f* points;
  float distance;
  float* distances;
  Vec3f* gradients;

  VOXWELD_INLINE void operator()(std::uint32_t i) const {
    const float zero = dot(points[i], Vec3f{0, 0, 0});
    distances[i] = distance + zero;
    gradients[i] = {zero, zero, zero};
  }
};

/// Trilinear, in a grid that reaches a cell past the points' box.
struct SampleClearance {
  std::uint32_t count;
  PointsInBox points;
  const float* grid;
  float* distances;
  Vec3f* gradients;

  VOXWELD_INLINE void operator()(std::uint32_t i) const {
    Vec3i cell{};
    Vec3f share{};
    if (!points.find(i, cell, share)) return;
    const Vec3i size = points.box.size() + Vec3i{1, 1, 1};
    float corners[8];
    for (int corner = 0; corner < 8; ++corner) {
      const Vec3i place = cell - points.box.low + corner_offset(corner);
      corners[corner] = grid[place.x + size.x * (place.y + size.y * place.z)];
    }
    const auto mix = [](float a, float b, float t) { return a + (b - a) * t; };
    float rises[4];
    float rows[4];
    for (int row = 0; row < 4; ++row) {
      rises[row] = corners[2 * row + 1] - corners[2 * row];
      rows[row] = corners[2 * row] + rises[row] * share.x;
    }
    const float below = mix(rows[0], rows[1], share.y);
    const float above = mix(rows[2], rows[3], share.y);
    distances[i] = mix(below, above, share.z);
    gradients[i] =
        Vec3f{mix(mix(rises[0], rises[1], share.y), mix(rises[2], rises[3], share.y), share.z),
              mix(rows[1] - rows[0], rows[3] - rows[2], share.z), above - below} *
        static_cast<float>(1 / points.cell_size);
  }
};

/// One call's work. Its results are in the executor's memory, and are ready after a wait.
template <Executor E>
class Clearance {
 public:
  Clearance(E& executor, const BlockMap& cells, double cell_size, const ClearanceOptions& options)
      : executor_(executor),
        map_(cells),
        cell_size_(cell_size),
        options_(options),
        reach_(static_cast<int>(std::ceil(options.max_distance / cell_size))) {}

  Array<float> in_box(const CellBox& box) {
    const DistanceWindow window(box, reach_);
    if (window.elements() > kMostElements) {
      throw std::invalid_argument(
          "the box, with max_distance added to its sides, has more than 2^28 cells; ask for it in "
          "parts");
    }
    const int rows = window.size.y * window.size.z;
    const auto along_z =
        executor_.template temporary<Run>(window.runs * window.rows_with_margin() * window.size.z);
    const auto along_y = executor_.template temporary<Run>(window.runs * rows);
    const auto distances = executor_.template temporary<float>(window.size.x * rows);
    executor_.for_each(
        OverPixels(window.runs, window.rows_with_margin() * DistancesAlongZ::blocks_along_z(box),
                   DistancesAlongZ{window, map_, options_.unknown_is_free, along_z.data()}));
    executor_.for_each(
        OverPixels(window.runs, rows, DistancesAlongY{window, along_z.data(), along_y.data()}));
    executor_.for_each(
        OverPixels(ceil_div(window.size.x, kRun), rows,
                   DistancesAlongX{window, reinterpret_cast<const float*>(along_y.data()),
                                   static_cast<float>(cell_size_),
                                   static_cast<float>(options_.max_distance), distances.data()}));
    executor_.end_stage("clearance");
    return distances;
  }

  FieldSamples at_points(const Array<Point>& points) {
    const FieldSamples samples{executor_.template temporary<float>(points.size()),
                               executor_.template temporary<Point>(points.size())};
    executor_.for_each(
        FillClearance{static_cast<std::uint32_t>(points.size()), as_vectors(points.data()),
                      options_.unknown_is_free ? static_cast<float>(options_.max_distance) : 0,
                      samples.distances.data(), as_vectors(samples.gradients.data())});
    const CellBounds blocks =
        bound(BoundBlocks{static_cast<std::uint32_t>(map_.count), map_.keys, nullptr});
    if (blocks.count > 0) sample(points, blocks.box().widened(reach_ + kBlockSide), samples);
    return samples;
  }

 private:
  static constexpr double kMostElements = 1 << 28;
  /// Points that need a larger window are taken in parts.
  static constexpr double kSharedElements = 1 << 24;

  template <class Loop>
  CellBounds bound(Loop loop) {
    const auto bounds = executor_.template temporary<CellBounds>(1);
    executor_.zero(bounds.data(), 1);
    loop.bounds = bounds.data();
    executor_.sum(loop, &bounds.data()->count);
    CellBounds found{};
    executor_.download(&found, bounds.data(), 1);
    return found;
  }

  static CellBox with_next_cells(const CellBox& box) {
    return {box.low, box.high + Vec3i{1, 1, 1}};
  }

  /// The cells that the first pass reads.
  [[nodiscard]] double cost_of(const CellBox& box) const {
    const Vec3d size = box.widened(reach_).size().template as<double>();
    return size.x * size.y * size.z;
  }

  void sample(const Array<Point>& points, const CellBox& region, const FieldSamples& samples) {
    const auto count = static_cast<std::uint32_t>(points.size());
    PointsInBox within{as_vectors(points.data()), cell_size_, region};
    const CellBounds found = bound(BoundPoints{count, within, nullptr});
    if (found.count == 0) return;
    const CellBox box = within.box = found.box();
    const bool are_scattered = cost_of(box) > static_cast<double>(found.count) * cost_of({});
    if (!are_scattered &&
        DistanceWindow(with_next_cells(box), reach_).elements() <= kSharedElements) {
      const Array<float> grid = in_box(with_next_cells(box));
      executor_.for_each(SampleClearance{count, within, grid.data(), samples.distances.data(),
                                         as_vectors(samples.gradients.data())});
      return;
    }
    const Vec3i size = box.size();
    // Only a part of z makes the margins smaller too.
    const bool is_narrow = greater(size.x, size.y) <= lesser(reach_, 64) && size.z > 1;
    const auto axis = is_narrow || size.z > greater(size.x, size.y) ? &Vec3i::z
                      : size.x >= size.y                            ? &Vec3i::x
                                                                    : &Vec3i::y;
    CellBox lower = box;
    CellBox upper = box;
    upper.low.*axis += size.*axis / 2;
    lower.high.*axis = upper.low.*axis - 1;
    sample(points, lower, samples);
    sample(points, upper, samples);
  }

  E& executor_;
  BlockMap map_;
  double cell_size_;
  ClearanceOptions options_;
  int reach_;
};

}  // namespace voxweld
