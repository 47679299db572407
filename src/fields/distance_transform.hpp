// The exact Euclidean distance to the nearest obstacle's centre, in a box of cells, one axis after
// another (Saito and Toriwaki, 1994). Squares are whole numbers of cells, which floats hold
// exactly.
#pragma once

#include "fields/occupancy.hpp"

namespace voxweld {

/// Both corners belong to it.
struct CellBox {
  Vec3i low, high;

  VOXWELD_INLINE Vec3i size() const { return high - low + Vec3i{1, 1, 1}; }
  VOXWELD_INLINE bool contains(const Vec3i& cell) const {
    return same(each_lesser(each_greater(cell, low), high), cell);
  }
  [[nodiscard]] CellBox widened(int cells) const {
    return {low - Vec3i{cells, cells, cells}, high + Vec3i{cells, cells, cells}};
  }
};

/// A step of each pass takes a run of cells along x, as long as a block's row.
inline constexpr int kRun = kBlockSide;

/// The layout of the passes' arrays, which are indexed by z, y, x. Each reaches past the box on the
/// axes that are still to come.
struct DistanceWindow {
  DistanceWindow(const CellBox& cells, int reach_cells)
      : box(cells),
        size(cells.size()),
        reach(reach_cells),
        first_x((cells.low.x - reach_cells) & -kRun),
        runs(ceil_div(cells.high.x + reach_cells + kRun - first_x, kRun)) {}

  [[nodiscard]] int rows_with_margin() const { return size.y + 2 * reach; }
  /// Of the first and largest array.
  [[nodiscard]] double elements() const {
    return double{kRun} * runs * rows_with_margin() * size.z;
  }

  CellBox box;
  Vec3i size;
  int reach;
  int first_x;
  int runs;
};

/// Over the runs of a layer with its margins. It sweeps the map up and down.
struct DistancesAlongZ {
  DistanceWindow window;
  BlockMap map;
  bool unknown_is_free;
  float* squares;
  std::size_t layer;

  VOXWELD_INLINE void operator()(int run, int row) const {
    sweep<1>(run, row, window.box.low.z - window.reach, window.box.high.z);
    sweep<-1>(run, row, window.box.high.z + window.reach, window.box.low.z);
  }

  template <int kStep>
  VOXWELD_INLINE void sweep(int run, int row, int from, int to) const {
    const auto reach = static_cast<float>(window.reach);
    float gaps[kRun];
    for (float& gap : gaps) gap = reach;
    Vec3i cell{window.first_x + run * kRun, window.box.low.y - window.reach + row, from};
    for (int number = kNoBlock; cell.z != to + kStep; cell.z += kStep) {
      if (cell.z == from || (cell.z & 7) == (kStep > 0 ? 0 : 7)) number = map.find(block_of(cell));
      if (number == kNoBlock) {
        for (float& gap : gaps) gap = unknown_is_free ? lesser(gap + 1, reach) : 0;
      } else {
        const Voxel* const cells = map.voxels(number) + index_in_block(cell);
        for (int i = 0; i < kRun; ++i) {
          const Occupancy state = occupancy_of(cells[i]);
          const bool is_open =
              unknown_is_free ? state != Occupancy::occupied : state == Occupancy::free;
          gaps[i] = is_open ? lesser(gaps[i] + 1, reach) : 0;
        }
      }
      if (cell.z < window.box.low.z || cell.z > window.box.high.z) continue;
      float* const out =
          squares + layer * (cell.z - window.box.low.z) + (row * window.runs + run) * kRun;
      for (int i = 0; i < kRun; ++i)
        out[i] = kStep > 0 ? squared(gaps[i]) : lesser(out[i], squared(gaps[i]));
    }
  }
};

/// For each of a run's cells, the least of `squares[k stride] + k k`. None is above the reach's
/// square, so the search stays within the margins.
VOXWELD_INLINE void least_along(const float* squares, int stride, float* least) {
  for (int i = 0; i < kRun; ++i) least[i] = squares[i];
  for (int k = 1;; ++k) {
    const auto across = static_cast<float>(k * k);
    int open = 0;
    for (int i = 0; i < kRun; ++i) open |= least[i] > across ? 1 : 0;
    if (open == 0) return;
    const float* const before = squares - k * stride;
    const float* const after = squares + k * stride;
    for (int i = 0; i < kRun; ++i)
      least[i] = lesser(least[i], lesser(before[i], after[i]) + across);
  }
}

/// Over the runs with their margins in x, and the box's rows in all of its layers.
struct DistancesAlongY {
  DistanceWindow window;
  const float* along_z;
  float* squares;

  VOXWELD_INLINE void operator()(int run, int row) const {
    const int width = window.runs * kRun;
    const int source_row = row + (2 * (row / window.size.y) + 1) * window.reach;
    float least[kRun];
    least_along(along_z + source_row * width + run * kRun, width, least);
    for (int i = 0; i < kRun; ++i) squares[row * width + run * kRun + i] = least[i];
  }
};

/// Over the box's own runs and rows. It gives metres.
struct DistancesAlongX {
  DistanceWindow window;
  const float* along_y;
  float cell_size;
  float max_distance;
  float* distances;

  VOXWELD_INLINE void operator()(int run, int row) const {
    float least[kRun];
    least_along(along_y + (row * window.runs + run) * kRun + window.box.low.x - window.first_x, 1,
                least);
    for (int i = 0; i < lesser(int{kRun}, window.size.x - run * kRun); ++i) {
      distances[row * window.size.x + run * kRun + i] =
          lesser(sqrtf(least[i]) * cell_size, max_distance);
    }
  }
};

}  // namespace voxweld
