// Volume's calls for a live map.
#include <algorithm>
#include <cmath>

#include "core/joined.hpp"
#include "engine/arguments.hpp"
#include "engine/volume_state.hpp"

namespace voxweld {
namespace {

constexpr double kMaxClearanceCells = 512;

double cell_size_of(const VolumeOptions& options) {
  if (options.free_space > 0) return options.free_space;
  throw Error(joined({"this map keeps no free space; make it with ", Option{"free_space"},
                      " set to a cell size, such as 0.05"}));
}

void check_clearance(const ClearanceOptions& options, double cell_size) {
  require(options.max_distance > 0 && options.max_distance <= kMaxClearanceCells * cell_size,
          "max_distance is {:g}, but must be above 0 and at most {:g} cells: {:g} m",
          options.max_distance, kMaxClearanceCells, kMaxClearanceCells * cell_size);
}

void check_box(const std::array<double, 3>& low, const std::array<double, 3>& high) {
  for (int axis = 0; axis < 3; ++axis) {
    require(low[axis] <= high[axis], "the box runs from {:g} to {:g} along {}, but must rise",
            low[axis], high[axis], "xyz"[axis]);
  }
}

}  // namespace

void Volume::erase(const Region& region) {
  check_box(region.low, region.high);
  require(region.radius >= 0, "radius is {:g}, but must be 0 or more", region.radius);
  require(std::ranges::all_of(region.center, [](double x) { return std::isfinite(x); }),
          "center must be finite");
  const auto lock = state_->lock_to_change();
  state_->map->erase(region);
}

MeshUpdates Volume::mesh_updates(std::uint64_t since, double min_weight, Memory memory) const {
  check_min_weight(min_weight);
  check_memory(memory, state_->options);
  const std::lock_guard lock(state_->mutex);
  require(since <= state_->map->revision(),
          "since is {}, but this volume has only reached revision {}; begin with 0", since,
          state_->map->revision());
  return state_->map->mesh_updates(since, min_weight, memory);
}

Array<Occupancy> Volume::occupancy(std::span<const Point> points, Memory memory,
                                   void* cuda_stream) const {
  cell_size_of(state_->options);
  check_points(points, memory, state_->options);
  const std::lock_guard lock(state_->mutex);
  return state_->map->occupancy(points, memory, cuda_stream);
}

FieldSamples Volume::clearance(std::span<const Point> points, const ClearanceOptions& options,
                               Memory memory, void* cuda_stream) const {
  check_clearance(options, cell_size_of(state_->options));
  check_points(points, memory, state_->options);
  const std::lock_guard lock(state_->mutex);
  return state_->map->clearance(points, options, memory, cuda_stream);
}

ClearanceGrid Volume::clearance_grid(const std::array<double, 3>& low,
                                     const std::array<double, 3>& high,
                                     const ClearanceOptions& options, Memory memory) const {
  ClearanceGrid grid{{}, cell_size_of(state_->options), {}, {}};
  check_clearance(options, grid.cell_size);
  check_box(low, high);
  check_memory(memory, state_->options);
  std::array<int, 3> first{};
  for (int axis = 0; axis < 3; ++axis) {
    // A corner that is meant to lie on a centre may round to either side of it.
    const double from = std::ceil(low[axis] / grid.cell_size - 0.5 - 1e-6);
    const double to = std::floor(high[axis] / grid.cell_size - 0.5 + 1e-6);
    require(std::max(-from, to) < double{kBlockLimit} * kBlockSide,
            "the box reaches more than 8 million cells from the origin along {}", "xyz"[axis]);
    require(from <= to, "the box holds no cell's centre: along {} it is thinner than {:g} m",
            "xyz"[axis], grid.cell_size);
    first[axis] = static_cast<int>(from);
    grid.size[axis] = static_cast<int>(to - from) + 1;
    grid.origin[axis] = (from + 0.5) * grid.cell_size;
  }
  const std::lock_guard lock(state_->mutex);
  grid.distances = state_->map->clearance_grid(
      as_vector(first), as_vector(first) + as_vector(grid.size) - Vec3i{1, 1, 1}, options, memory);
  return grid;
}

}  // namespace voxweld
