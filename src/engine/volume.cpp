#include "voxweld/volume.hpp"

#include <fmt/core.h>
#include <omp.h>

#include <algorithm>
#include <cmath>

#include "core/joined.hpp"
#include "engine/arguments.hpp"
#include "engine/checked_batch.hpp"
#include "engine/volume_state.hpp"
#include "map/resample.hpp"
#include "map/voxels_check.hpp"
#include "voxweld/error.hpp"

namespace voxweld {
namespace {

constexpr double kDefaultTruncationVoxels = 4;
constexpr double kMaxTruncationVoxels = 64;
constexpr int kMaxThreads = 1024;
constexpr double kDefaultBeamVoxels = 2000;
constexpr std::size_t kMaxScanPoints = 1 << 25;

VolumeOptions resolve(VolumeOptions options) {
  const double voxel = options.voxel_size;
  require(voxel >= 1e-6 && voxel <= 1e6, "voxel_size is {:g}, but must be from 1e-6 to 1e6", voxel);
  const double truncation = options.truncation.value_or(kDefaultTruncationVoxels * voxel);
  require(truncation >= voxel && truncation <= kMaxTruncationVoxels * voxel,
          "truncation is {:g}, but must be from 1 to {:g} voxels: {:g} to {:g} m", truncation,
          kMaxTruncationVoxels, voxel, kMaxTruncationVoxels * voxel);
  require(
      options.min_depth >= 0 && (options.max_depth == 0 || options.max_depth > options.min_depth),
      "min_depth is {:g} and max_depth {:g}, but they must rise from 0", options.min_depth,
      options.max_depth);
  require(options.threads >= 0 && options.threads <= kMaxThreads,
          "threads is {}, but must be from 0 to {}", options.threads, kMaxThreads);
  require(options.initial_blocks > 0, "initial_blocks must be at least 1");
  const double cell = options.free_space;
  require(
      cell == 0 || (cell >= voxel / 16 && cell <= 1000 * voxel),
      "free_space is {:g}, but must be 0, or from a sixteenth of a voxel to 1000: {:g} to {:g} m",
      cell, voxel / 16, 1000 * voxel);
  require(std::ranges::all_of(options.origin, [](double x) { return std::isfinite(x); }),
          "origin must be finite");
  options.truncation = truncation;
  if (options.threads == 0) options.threads = omp_get_max_threads();
  return options;
}

bool has_default_range(std::span<const PosedFrame> frames, const VolumeOptions& options) {
  return options.min_depth == 0 && options.max_depth == 0 &&
         std::ranges::none_of(
             frames, [](const PosedFrame& posed) { return posed.frame.max_depth.has_value(); });
}

PointsAtPose check_scan(std::span<const Point> points, const Pose& sensor_to_world, Memory memory,
                        void* cuda_stream, const VolumeOptions& options) {
  check_memory(memory, options);
  require(points.size() <= kMaxScanPoints, "{} points are too many for one scan: the limit is 2^25",
          points.size());
  check_position(sensor_to_world, options);
  const double voxel = options.voxel_size;
  const double farthest = options.max_depth > 0 ? options.max_depth : kDefaultBeamVoxels * voxel;
  return {points,
          sensor_to_world,
          static_cast<float>(std::max(options.min_depth, voxel)),
          static_cast<float>(std::min(farthest, kMaxRangeVoxels * voxel)),
          memory,
          cuda_stream};
}

/// A map's first readings show whether they and the voxel size have one unit.
void check_first_readings(engine::Map& map, const FusionResult& result, const Message& advice) {
  if (result.dropped_share() <= 0.5) return;
  map.erase(kEverywhere);
  throw Error(joined({fmt::format("{:.1f}% of the first readings are too far or too near for "
                                  "voxels of {:g} m, so nothing was fused. Check ",
                                  100 * result.dropped_share(), map.grid().voxel_size),
                      advice, "; if it is right, set ", Option{"voxel_size"},
                      " to suit the scene, or ", Option{"max_depth"}}));
}

}  // namespace

std::string version() { return VOXWELD_VERSION; }

Volume::Volume(const VolumeOptions& options) {
  VolumeOptions resolved = resolve(options);
  const engine::DeviceChoice choice = engine::choose_device(options.device);
  resolved.device = choice.name;
  if (resolved.max_memory == 0) resolved.max_memory = engine::default_max_memory(choice.name);
  const Grid grid{resolved.voxel_size, *resolved.truncation};
  const auto device = engine::open_device(resolved.device, resolved.threads);
  state_ = std::shared_ptr<State>(new State{
      resolved, grid, device,
      device->make_map({grid, resolved.initial_blocks, resolved.max_memory, resolved.free_space}),
      choice.note});
}

FusionResult Volume::integrate(const Frame& frame, const Pose& camera_to_world,
                               const FusionOptions& options) {
  const PosedFrame posed{frame, camera_to_world};
  return integrate({&posed, 1}, options);
}

FusionResult Volume::integrate(std::span<const PosedFrame> frames, const FusionOptions& options) {
  const CheckedBatch checked = check_batch(frames, state_->options);
  const auto lock = state_->lock_to_change();
  state_->world.admit(checked);
  const bool begins_map = state_->map->block_count() == 0;
  const FusionResult result =
      state_->map->fuse(checked, options.carve ? Change::add_and_carve : Change::add);
  if (begins_map && has_default_range(frames, state_->options))
    check_first_readings(*state_->map, result, Option{"depth_scale"});
  return result;
}

FusionResult Volume::integrate_points(std::span<const Point> points, const Pose& sensor_to_world,
                                      const FusionOptions& options, Memory memory,
                                      void* cuda_stream) {
  const PointsAtPose scan =
      check_scan(points, sensor_to_world, memory, cuda_stream, state_->options);
  const auto lock = state_->lock_to_change();
  state_->world.admit(scan);
  const bool begins_map = state_->map->block_count() == 0;
  const FusionResult result =
      state_->map->fuse_points(scan, options.carve ? Change::add_and_carve : Change::add);
  if (begins_map && has_default_range({}, state_->options))
    check_first_readings(*state_->map, result, "the points' unit");
  return result;
}

FusionResult Volume::remove_points(std::span<const Point> points, const Pose& sensor_to_world,
                                   Memory memory, void* cuda_stream) {
  const PointsAtPose scan =
      check_scan(points, sensor_to_world, memory, cuda_stream, state_->options);
  const auto lock = state_->lock_to_change();
  return state_->map->fuse_points(scan, Change::remove);
}

FusionResult Volume::remove(const Frame& frame, const Pose& camera_to_world) {
  const PosedFrame posed{frame, camera_to_world};
  return remove({&posed, 1});
}

FusionResult Volume::remove(std::span<const PosedFrame> frames) {
  const CheckedBatch checked = check_batch(frames, state_->options);
  const auto lock = state_->lock_to_change();
  state_->map->check_removal(checked);
  return state_->map->fuse(checked, Change::remove);
}

Rendering Volume::raycast(const Intrinsics& intrinsics, int width, int height,
                          const Pose& camera_to_world, Memory memory) const {
  check_image_size("the view", width, height);
  check_intrinsics("intrinsics", intrinsics, width, height);
  check_position(camera_to_world, state_->grid);
  check_memory(memory, state_->options);
  const std::lock_guard lock(state_->mutex);
  return state_->map->raycast(Pinhole::from(intrinsics), width, height, camera_to_world, memory);
}

FieldSamples Volume::query(std::span<const Point> points, Memory memory, void* cuda_stream) const {
  check_points(points, memory, state_->options);
  const std::lock_guard lock(state_->mutex);
  return state_->map->query(points, memory, cuda_stream);
}

Mesh Volume::extract_mesh(const MeshOptions& options) const {
  check_min_weight(options.min_weight);
  check_memory(options.memory, state_->options);
  try {
    const std::lock_guard lock(state_->mutex);
    return state_->map->extract_mesh(options);
  } catch (const OutOfMemory&) {
    if (state_->options.device == "cpu" || options.memory != Memory::host) throw;
  }
  // A map that fills its GPU leaves no room to mesh it there.
  Volume on_host({.voxel_size = state_->grid.voxel_size,
                  .truncation = state_->grid.truncation,
                  .device = "cpu",
                  .threads = state_->options.threads,
                  .free_space = state_->options.free_space,
                  .origin = state_->options.origin});
  on_host.merge(*this);
  return on_host.extract_mesh(options);
}

PointCloud Volume::extract_cloud(const MeshOptions& options) const {
  const Mesh mesh = extract_mesh(options);
  return {mesh.vertices, mesh.normals, mesh.colors};
}

Voxels Volume::export_voxels() const {
  const std::lock_guard lock(state_->mutex);
  Voxels voxels = state_->map->export_voxels();
  voxels.world = state_->world.id();
  voxels.origin = state_->options.origin;
  return voxels;
}

Pose Volume::import_voxels(const Voxels& voxels) {
  check_voxels(voxels, state_->options);
  const auto lock = state_->lock_to_change();
  if (voxels.origin == state_->options.origin) return state_->world.import_voxels(voxels);
  const Vec3d offset = as_vector(voxels.origin) - as_vector(state_->options.origin);
  require(dot(offset, offset) < squared(8e6 * voxels.voxel_size),
          "the maps' origins are {:g} m apart, which is more than 8 million voxels",
          std::sqrt(dot(offset, offset)));
  const Pose shift = Pose::from_rotation_vector({offset.x, offset.y, offset.z}, {});
  Voxels shifted = resample(voxels, shift);
  shifted.world = voxels.world;
  return state_->world.import_voxels(shifted);
}

void Volume::check_world(std::span<const PosedFrame> frames) {
  const CheckedBatch checked = check_batch(frames, state_->options);
  const std::lock_guard lock(state_->mutex);
  state_->world.check(checked);
}

const VolumeOptions& Volume::options() const { return state_->options; }

const std::string& Volume::device_note() const { return state_->device_note; }

std::vector<Pose> Volume::viewpoints() const {
  const std::lock_guard lock(state_->mutex);
  return state_->map->viewpoints().poses();
}

std::size_t Volume::block_count() const {
  const std::lock_guard lock(state_->mutex);
  return state_->map->block_count();
}

std::size_t Volume::memory_bytes() const {
  const std::lock_guard lock(state_->mutex);
  return state_->map->memory_bytes();
}

}  // namespace voxweld
