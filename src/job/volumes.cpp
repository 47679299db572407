#include <algorithm>
#include <cmath>

#include "io/message.hpp"
#include "job/steps.hpp"

namespace voxweld::job {
namespace {

constexpr double kPlanCell = 0.05;
// Up to here a float places a vertex to within a thirtieth of a voxel.
constexpr double kNearVoxels = 500'000;
// A whole number of blocks, and as round a number of metres as the voxel size is.
constexpr double kOriginStepVoxels = 10'000;

std::array<double, 3> origin_near(const Pose& pose, double voxel_size) {
  std::array<double, 3> origin = pose.translation();
  const double step = kOriginStepVoxels * voxel_size;
  for (double& x : origin)
    x = std::abs(x) > kNearVoxels * voxel_size ? std::round(x / step) * step : 0;
  return origin;
}

}  // namespace

Volume new_volume(const Run& run, const io::FrameSource& source, const DepthSample& selected,
                  const std::optional<Pose>& pose) {
  VolumeOptions options = run.options.volume;
  const bool is_lidar = io::is_lidar(run.scan);
  if (is_lidar && !run.options.voxel_size_given) {
    options.voxel_size = voxel_size_for_lidar(run.scan.median_depth);
  } else if (!run.options.voxel_size_given) {
    // Parts of one scan get one size, so that they can be merged.
    const bool is_part = run.scan.selected_frames < run.scan.total_frames;
    const DepthSample sample =
        is_part ? DepthSample(source.sample(kSampledFrames, true), options) : selected;
    options.voxel_size = (run.options.surface.model.object ? sample.voxel_size_for_object()
                                                           : sample.suitable_voxel_size())
                             .value_or(options.voxel_size);
  }
  if (options.free_space == 0 && !run.options.surface.floor_plan.empty())
    options.free_space = std::max(kPlanCell, options.voxel_size);
  if (pose) options.origin = origin_near(*pose, options.voxel_size);
  try {
    return Volume(options);
  } catch (const std::invalid_argument& error) {
    const bool blames_cells = std::string_view(error.what()).starts_with(option::kFreeSpace.name);
    throw InvalidOption(compose("{} and {}: {}", option::kVoxelSize,
                                blames_cells ? option::kFreeSpace : option::kTruncation,
                                message_of(error)));
  }
}

Volume loaded_volume(const FuseOptions& options) {
  Volume volume = Volume::load(options.load_map, options.volume);
  const auto require_same = [&](const Option& option, double asked, double saved) {
    if (std::abs(asked - saved) <= 1e-6 * saved) return;
    throw InvalidOption(compose("{} is {:g}, but {} was made with {:g}; leave it out", option,
                                asked, options.load_map.string(), saved));
  };
  if (options.voxel_size_given) {
    require_same(option::kVoxelSize, options.volume.voxel_size, volume.options().voxel_size);
  }
  if (options.volume.truncation) {
    require_same(option::kTruncation, *options.volume.truncation, *volume.options().truncation);
  }
  if (volume.options().free_space == 0 &&
      (options.volume.free_space > 0 || !options.surface.floor_plan.empty())) {
    throw InvalidOption(compose("{} keeps no free space; fuse its frames again, with {}",
                                options.load_map.string(), option::kFreeSpace));
  }
  if (options.volume.free_space > 0)
    require_same(option::kFreeSpace, options.volume.free_space, volume.options().free_space);
  return volume;
}

}  // namespace voxweld::job
