#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "cli/console.hpp"
#include "cli/fuse_run.hpp"
#include "cli/signals.hpp"

// A map's memory goes with its surface over the square of the voxel size. How much surface the rest
// of a scan holds cannot be told from its first frames, so larger sizes are tried on the scan
// itself.
namespace voxweld::cli {
namespace {

// Past this many frames, the rest are taken to add surface no faster.
constexpr std::size_t kFramesTried = 1000;
constexpr int kMaxTrials = 8;
constexpr double kLeastGrowth = 1.25;
constexpr double kMostGrowth = 1.6;

// To two significant digits, so that the size that is tried is the one that is printed.
double rounded_up(double value) {
  const double scale = std::pow(10, 1 - std::floor(std::log10(value)));
  return std::ceil(value * scale - 1e-9) / scale;
}

std::optional<double> truncation_for(const FuseRun& run, double voxel_size) {
  if (!run.arguments.volume.truncation) return std::nullopt;
  return rounded_up(*run.arguments.volume.truncation * voxel_size / run.volume.voxel_size);
}

std::size_t frames_that_fit(const FuseRun& run, double voxel_size) {
  ScanOptions reading = run.arguments.scan;
  reading.strict = false;
  reading.frames.stop =
      std::min(reading.frames.stop.value_or(std::numeric_limits<std::size_t>::max()),
               reading.frames.start + kFramesTried * reading.frames.step);
  VolumeOptions options = run.volume;
  options.voxel_size = voxel_size;
  options.truncation = truncation_for(run, voxel_size);

  Scan scan = open_scan(run.arguments.input, reading);
  Volume volume(options);
  const FusionLog log = fuse_frames(
      scan, volume, {.track = run.plan.track, .carve = run.plan.carve}, [](const FrameProblem&) {});
  return log.frames() + log.skipped;
}

std::optional<double> fitting_voxel_size(const FuseRun& run) {
  const std::size_t total = run.scan.selected_frames;
  const auto growth_needed = [total](std::size_t done) {
    return std::sqrt(static_cast<double>(total) /
                     static_cast<double>(std::max<std::size_t>(done, 1)));
  };
  double voxel_size = run.volume.voxel_size;
  std::size_t done = run.log.frames() + run.log.skipped;
  if (done >= kFramesTried)
    return rounded_up(voxel_size * std::max(growth_needed(done), kLeastGrowth));
  for (int trial = 0; trial < kMaxTrials && !interrupted(); ++trial) {
    voxel_size =
        rounded_up(voxel_size * std::clamp(growth_needed(done), kLeastGrowth, kMostGrowth));
    done = frames_that_fit(run, voxel_size);
    if (done >= std::min(total, kFramesTried)) return rounded_up(voxel_size * growth_needed(done));
  }
  return std::nullopt;
}

}  // namespace

void advise_voxel_size(FuseRun& run) {
  print("Looking for a voxel size that fits; Ctrl-C skips this");
  try {
    run.fitting_voxel_size = fitting_voxel_size(run);
  } catch (const std::exception& error) {
    run.outputs.warn("the search for a voxel size failed: " + cause_of(error));
  }
  const char* const more_room = run.volume.max_memory > 0
                                    ? "raise --max-memory"
                                    : "fuse it in parts, with --frames and --save-map";
  if (!run.fitting_voxel_size) {
    run.outputs.fail(fmt::format(
        "the scan does not fit, and no --voxel was found at which it does; {}", more_room));
    return;
  }
  const std::optional<double> truncation = truncation_for(run, *run.fitting_voxel_size);
  run.outputs.fail(fmt::format(
      "the scan would fit{} with --voxel {:g}{}; or {}",
      run.arguments.load_map.empty() ? "" : ", in a map of its own,", *run.fitting_voxel_size,
      truncation ? fmt::format(" --truncation {:g}", *truncation) : "", more_room));
}

}  // namespace voxweld::cli
