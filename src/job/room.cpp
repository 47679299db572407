#include <algorithm>
#include <cmath>

#include "io/message.hpp"
#include "job/steps.hpp"

// A map's memory goes with its surface over the square of the voxel size.
namespace voxweld::job {
namespace {

// Slopes, noise and the frames that were not sampled make a map this much larger than its least.
constexpr double kUsualExcess = 6;
// The first frame adds a whole view, which takes later ones at least this many more.
constexpr double kFirstViewFrames = 4;
constexpr double kLeastGrowth = 1.25;

double to_two_digits(double value) {
  const double scale = std::pow(10, 1 - std::floor(std::log10(value)));
  return std::ceil(value * scale - 1e-9) / scale;
}

Message advice(Run& run, double growth) {
  const double voxel_size = to_two_digits(run.volume.voxel_size * std::max(growth, kLeastGrowth));
  run.fitting_voxel_size = voxel_size;
  Message truncation;
  if (const auto& asked = run.options.volume.truncation) {
    truncation = compose(" {} {:g}", option::kTruncation,
                         to_two_digits(*asked * voxel_size / run.volume.voxel_size));
  }
  return compose("the scan should fit{} with {} {:g}{}; or raise {}",
                 run.options.load_map.empty() ? "" : ", in a map of its own,", option::kVoxelSize,
                 voxel_size, truncation, option::kMaxMemory);
}

}  // namespace

bool check_room(Run& run, const DepthSample& sample) {
  const auto cap = static_cast<double>(run.volume.max_memory);
  const auto bytes = [&](bool use_poses) {
    return least_map_bytes(sample.least_area(run.volume, use_poses), run.volume,
                           run.scan.color_width > 0);
  };
  const double whole = bytes(!run.plan.track);
  // A cap of the user's own asks for as many frames as fit.
  if ((run.options.volume.max_memory > 0 ? bytes(false) : whole) <= cap) return true;
  run.log.out_of_memory = compose(
      "with voxels of {:g} m the map would take at least {:.0f} MiB, but its cap is {:.0f} MiB",
      run.volume.voxel_size, whole / (1 << 20), cap / (1 << 20));
  run.outputs.fail(compose("{}. Nothing was fused; {}", *run.log.out_of_memory,
                           advice(run, std::sqrt(kUsualExcess * whole / cap))));
  return false;
}

void advise_voxel_size(Run& run) {
  if (!run.length) return;
  // The rest of the scan is taken to add surface no faster than the part that fitted.
  const std::size_t done = run.log.frames() + run.log.skipped;
  const auto surface = [](std::size_t frames) {
    return kFirstViewFrames + static_cast<double>(frames);
  };
  const double share = (done > 0 ? surface(done) : 1) / surface(*run.length);
  run.outputs.fail(advice(run, 1 / std::sqrt(share)));
}

}  // namespace voxweld::job
