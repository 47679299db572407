#include "io/output/floor_plan.hpp"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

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

constexpr double kMostTilt = 3 * std::numbers::pi / 180;
constexpr double kMostPixels = 1 << 28;
// In a turned grid, the cells' centres alone would leave gaps in a wall.
constexpr int kSamples = 8;

/// What lies over one pixel, between the two heights.
struct Column {
  bool is_occupied = false;
  int free_samples = 0;
};

/// By row and column.
using Columns = std::map<std::pair<long, long>, Column>;

Columns columns_of(const OccupancyGrid& grid, const Pose& upright,
                   const FloorPlanOptions& options) {
  Columns columns;
  for (std::size_t i = 0; i < grid.cells.size(); ++i) {
    const Occupancy state = occupancy_of(grid.cells[i]);
    for (int sample = 0; sample < kSamples && state != Occupancy::unknown; ++sample) {
      std::array<double, 3> point{};
      for (int axis = 0; axis < 3; ++axis) {
        const int cell =
            grid.blocks[i / kBlockVoxels][axis] * kBlockSide + static_cast<int>(i >> 3 * axis & 7);
        point[axis] = (cell + 0.25 + 0.5 * (sample >> axis & 1)) * grid.cell_size;
      }
      const auto [x, y, z] = upright * point;
      if (z < options.min_height || z >= options.max_height) continue;
      Column& column = columns[{std::lround(std::floor(y / grid.cell_size)),
                                std::lround(std::floor(x / grid.cell_size))}];
      column.is_occupied |= state == Occupancy::occupied;
      column.free_samples += state == Occupancy::free ? 1 : 0;
    }
  }
  return columns;
}

/// Takes the frame to one with z up and the floor at zero.
Pose levelled(const Pose& upright) {
  const auto matrix = upright.matrix();
  // A robot finds itself in the plan by the x and y of its own frame.
  if (matrix[10] < std::cos(kMostTilt)) return upright;
  const double tilt = std::acos(std::min(matrix[10], 1.0));
  const double scale = tilt > 0 ? tilt / std::sin(tilt) : 0;
  return Pose::from_rotation_vector({0, 0, matrix[11]}, {matrix[9] * scale, -matrix[8] * scale, 0});
}

}  // namespace

void io::require_floor_plan_extension(const fs::path& file) {
  if (extension_of(file) == ".yaml" || extension_of(file) == ".yml") return;
  throw std::invalid_argument(
      fmt::format("{}: a floor plan's name must end in .yaml", file.string()));
}

fs::path io::image_of_floor_plan(fs::path file) { return file.replace_extension(".pgm"); }

Pose save_floor_plan(const Volume& volume, const fs::path& file, const FloorPlanOptions& options) {
  io::require_floor_plan_extension(file);
  const double cell_size = volume.options().free_space;
  if (cell_size == 0) {
    throw Error(
        compose("this map keeps no free space; make it with {} set to a cell size, such as 0.05",
                option::kFreeSpace));
  }
  const double band = options.max_height - options.min_height;
  if (!(band >= cell_size && std::isfinite(band))) {
    throw std::invalid_argument(
        fmt::format("the heights are {:g} and {:g} m, but must rise by at least a cell, {:g} m",
                    options.min_height, options.max_height, cell_size));
  }
  const Pose upright = levelled(find_upright(volume, options.up) * options.transform.inverse());
  const Columns columns =
      columns_of(volume.export_voxels().free_space, upright * options.transform, options);
  if (columns.empty()) {
    throw Error(fmt::format("nothing was seen from {:g} to {:g} m above the floor",
                            options.min_height, options.max_height));
  }

  const auto [leftmost, rightmost] = std::ranges::minmax_element(
      columns, {}, [](const auto& entry) { return entry.first.second; });
  const long left = leftmost->first.second;
  const long bottom = columns.begin()->first.first;
  const long width = rightmost->first.second - left + 1;
  const long height = columns.rbegin()->first.first - bottom + 1;
  if (static_cast<double>(width) * static_cast<double>(height) > kMostPixels) {
    throw Error(compose("the plan would have {}x{} pixels, and the limit is 2^28; raise {}", width,
                        height, option::kFreeSpace));
  }
  std::string pixels(width * height, kUnknown);
  for (const auto& [place, column] : columns) {
    const bool is_free = 2 * column.free_samples > kSamples * band / cell_size;
    pixels[(height - 1 - (place.first - bottom)) * width + place.second - left] =
        column.is_occupied ? kOccupied
        : is_free          ? kFree
                           : kUnknown;
  }

  const fs::path image = io::image_of_floor_plan(file);
  YAML::Emitter name;
  name << YAML::DoubleQuoted << image.filename().string();
  const std::array<double, 3>& origin = volume.options().origin;
  io::write_whole_file(file, [&](std::ostream& stream) {
    stream << fmt::format(
        "image: {}\nmode: trinary\nresolution: {}\norigin: [{:.9f}, {:.9f}, 0.0]\nnegate: 0\n"
        "occupied_thresh: 0.65\nfree_thresh: 0.196\n",
        name.c_str(), cell_size, origin[0] + static_cast<double>(left) * cell_size,
        origin[1] + static_cast<double>(bottom) * cell_size);
    // Last, so that an earlier plan keeps its own image if the new one cannot be written.
    if (stream)
      io::write_whole_file(image, fmt::format("P5\n{} {}\n255\n", width, height) + pixels);
  });
  return upright;
}

}  // namespace voxweld
