#include "io/output/floor_plan.hpp"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <climits>
#include <cmath>

#include "io/message.hpp"
#include "io/output/surface_file.hpp"
#include "io/output/whole_file.hpp"
#include "voxweld/floor_plan.hpp"

namespace voxweld {
namespace {

namespace fs = std::filesystem;

// The levels that ROS's map saver writes.
constexpr char kOccupied = 0;
constexpr auto kUnknown = static_cast<char>(205);
constexpr auto kFree = static_cast<char>(254);

// The floor's own cells, and their noise, reach so many cells above it.
constexpr double kFloorCells = 1.25;
constexpr double kMostPixels = 1 << 28;
constexpr long kMostLevels = 32;

using Pixel = std::array<long, 2>;

/// The plan's x and y, with the height above the floor.
class PlanFrame {
 public:
  using Place = std::array<double, 3>;

  PlanFrame(const Pose& upright_from_map, const Pose& frame_from_map) {
    // A robot finds itself in the plan by the x and y of its own frame, also on a slope.
    const Pose upright = upright_from_map * frame_from_map.inverse();
    const std::array<double, 16> matrix = upright.matrix();
    const bool is_kept = matrix[10] >= io::kLevelEnough;
    from_map_ = is_kept ? frame_from_map : upright_from_map;
    to_map_ = from_map_.inverse();
    if (is_kept) {
      std::copy_n(&matrix[8], 4, floor_.begin());
    } else {
      turn_ = upright;
    }
  }

  [[nodiscard]] Place from_map(const Place& point) const {
    const auto [x, y, z] = from_map_ * point;
    return {x, y, floor_[0] * x + floor_[1] * y + floor_[2] * z + floor_[3]};
  }

  [[nodiscard]] Place to_map(const Place& place) const {
    const auto [x, y, height] = place;
    return to_map_ * Place{x, y, floor_z(x, y) + height / floor_[2]};
  }

  /// From the frame to the plan's, whose floor is at zero at that place.
  [[nodiscard]] Pose pose_at(double x, double y) const {
    return Pose::from_rotation_vector({0, 0, -floor_z(x, y)}, {}) * turn_;
  }

 private:
  [[nodiscard]] double floor_z(double x, double y) const {
    return -(floor_[0] * x + floor_[1] * y + floor_[3]) / floor_[2];
  }

  Pose from_map_, to_map_, turn_;
  std::array<double, 4> floor_{0, 0, 1, 0};
};

/// What lies between the two heights.
struct Outline {
  Outline(const OccupancyGrid& grid, const PlanFrame& plan, const FloorPlanOptions& options) {
    for (std::size_t i = 0; i < grid.cells.size(); ++i) {
      const Occupancy state = occupancy_of(grid.cells[i]);
      if (state == Occupancy::unknown) continue;
      // In a turned grid, the cells' centres alone would leave gaps in a wall.
      for (int octant = 0; octant < (state == Occupancy::occupied ? 8 : 1); ++octant) {
        std::array<double, 3> point{};
        for (int axis = 0; axis < 3; ++axis) {
          const int cell = grid.blocks[i / kBlockVoxels][axis] * kBlockSide +
                           static_cast<int>(i >> 3 * axis & 7);
          point[axis] = (cell + 0.25 + 0.5 * (octant >> axis & 1)) * grid.cell_size;
        }
        const auto [x, y, z] = plan.from_map(point);
        if (z < options.min_height || z >= options.max_height) continue;
        add({std::lround(std::floor(x / grid.cell_size)),
             std::lround(std::floor(y / grid.cell_size))},
            state);
      }
    }
  }

  void add(const Pixel& pixel, Occupancy state) {
    low = {std::min(low[0], pixel[0]), std::min(low[1], pixel[1])};
    high = {std::max(high[0], pixel[0]), std::max(high[1], pixel[1])};
    if (state == Occupancy::occupied) occupied.push_back(pixel);
  }

  Pixel low{LONG_MAX, LONG_MAX};
  Pixel high{LONG_MIN, LONG_MIN};
  std::vector<Pixel> occupied;
};

/// From the top row down. A camera rarely sees all of a column, so most of it must do.
std::string draw(const Volume& volume, const Outline& outline, const PlanFrame& plan,
                 const FloorPlanOptions& options) {
  const double cell_size = volume.options().free_space;
  const double band = options.max_height - options.min_height;
  const long levels = std::min(std::lround(band / cell_size), kMostLevels);
  std::string pixels;
  for (long y = outline.high[1]; y >= outline.low[1]; --y) {
    std::vector<Point> points;
    for (long x = outline.low[0]; x <= outline.high[0]; ++x) {
      for (long level = 0; level < levels; ++level) {
        const auto middle = [](long index) { return static_cast<double>(index) + 0.5; };
        const auto p =
            plan.to_map({middle(x) * cell_size, middle(y) * cell_size,
                         options.min_height + middle(level) * band / static_cast<double>(levels)});
        points.push_back(
            {static_cast<float>(p[0]), static_cast<float>(p[1]), static_cast<float>(p[2])});
      }
    }
    const Array<Occupancy> states = volume.occupancy(points);
    for (std::size_t first = 0; first < points.size(); first += levels) {
      const auto column = states.host().subspan(first, levels);
      pixels += 2 * std::ranges::count(column, Occupancy::free) > levels ? kFree : kUnknown;
    }
  }
  const long width = outline.high[0] - outline.low[0] + 1;
  for (const auto& [x, y] : outline.occupied)
    pixels[(outline.high[1] - y) * width + x - outline.low[0]] = kOccupied;
  return pixels;
}

}  // namespace

void io::require_floor_plan_extension(const fs::path& file) {
  if (extension_of(file) == ".yaml" || extension_of(file) == ".yml") return;
  throw std::invalid_argument(
      fmt::format("{}: a floor plan's name must end in .yaml", file.string()));
}

fs::path io::image_of_floor_plan(fs::path file) { return file.replace_extension(".pgm"); }

Pose save_floor_plan(const Volume& volume, const fs::path& file, const FloorPlanOptions& asked) {
  io::require_floor_plan_extension(file);
  const double cell_size = volume.options().free_space;
  if (cell_size == 0) {
    throw Error(
        compose("this map keeps no free space; make it with {} set to a cell size, such as 0.05",
                option::kFreeSpace));
  }
  const double band = asked.max_height - asked.min_height;
  if (!(band >= cell_size && std::isfinite(band))) {
    throw std::invalid_argument(
        fmt::format("the heights are {:g} and {:g} m, but must rise by at least a cell, {:g} m",
                    asked.min_height, asked.max_height, cell_size));
  }
  FloorPlanOptions options = asked;
  options.min_height =
      std::max(asked.min_height, std::min(kFloorCells * cell_size, asked.max_height - cell_size));
  const PlanFrame plan(find_upright(volume, options.up), options.transform);
  const Outline outline(volume.export_voxels().free_space, plan, options);
  if (outline.low > outline.high) {
    throw Error(fmt::format("nothing was seen from {:g} to {:g} m above the floor",
                            options.min_height, options.max_height));
  }

  const long width = outline.high[0] - outline.low[0] + 1;
  const long height = outline.high[1] - outline.low[1] + 1;
  if (static_cast<double>(width) * static_cast<double>(height) > kMostPixels) {
    throw Error(compose("the plan would have {}x{} pixels, and the limit is 2^28; raise {}", width,
                        height, option::kFreeSpace));
  }
  const std::string pixels = draw(volume, outline, plan, options);

  const fs::path image = io::image_of_floor_plan(file);
  YAML::Emitter name;
  name << YAML::DoubleQuoted << image.filename().string();
  const std::array<double, 3>& origin = volume.options().origin;
  io::write_whole_file(file, [&](std::ostream& stream) {
    stream << fmt::format(
        "image: {}\nmode: trinary\nresolution: {}\norigin: [{:.9f}, {:.9f}, 0.0]\nnegate: 0\n"
        "occupied_thresh: 0.65\nfree_thresh: 0.196\n",
        name.c_str(), cell_size, origin[0] + static_cast<double>(outline.low[0]) * cell_size,
        origin[1] + static_cast<double>(outline.low[1]) * cell_size);
    // Last, so that an earlier plan keeps its own image if the new one cannot be written.
    if (stream)
      io::write_whole_file(image, fmt::format("P5\n{} {}\n255\n", width, height) + pixels);
  });
  const auto middle = [&](int axis) {
    return static_cast<double>(outline.low[axis] + outline.high[axis]) / 2 * cell_size;
  };
  return plan.pose_at(middle(0), middle(1));
}

}  // namespace voxweld
