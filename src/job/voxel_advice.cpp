#include <algorithm>
#include <cmath>
#include <limits>

#include "io/message.hpp"
#include "job/steps.hpp"

// A map's memory goes with its surface over the square of the voxel size. How much surface the rest
// of a scan holds cannot be told from its first frames, so larger sizes are tried on the scan
// itself.
namespace voxweld::job {
namespace {

// Past this many frames, the rest are taken to add surface no faster.
constexpr std::size_t kFramesTried = 1000;
constexpr int kMaxTrials = 8;
constexpr double kLeastGrowth = 1.25;
constexpr double kMostGrowth = 1.6;

// Keeps back the problems, which the run has already told.
class TrialObserver : public Observer {
 public:
  explicit TrialObserver(Observer& observer) : observer_(observer) {}

  [[nodiscard]] bool interrupted() const override { return observer_.interrupted(); }
  void on_progress(std::size_t done, std::optional<std::size_t> total, std::size_t lost) override {
    observer_.on_progress(done, total, lost);
  }

 private:
  Observer& observer_;
};

// To two significant digits, so that the size that is tried is the one that is printed.
double rounded_up(double value) {
  const double scale = std::pow(10, 1 - std::floor(std::log10(value)));
  return std::ceil(value * scale - 1e-9) / scale;
}

std::optional<double> truncation_for(const Run& run, double voxel_size) {
  if (!run.options.volume.truncation) return std::nullopt;
  return rounded_up(*run.options.volume.truncation * voxel_size / run.volume.voxel_size);
}

std::size_t frames_that_fit(const Run& run, const OpenSource& open, Observer& observer,
                            double voxel_size) {
  ScanOptions reading = run.options.scan;
  reading.strict = false;
  reading.frames.stop =
      std::min(reading.frames.stop.value_or(std::numeric_limits<std::size_t>::max()),
               reading.frames.start + kFramesTried * reading.frames.step);
  VolumeOptions options = run.volume;
  options.voxel_size = voxel_size;
  options.truncation = truncation_for(run, voxel_size);

  Volume volume(options);
  TrialObserver trial(observer);
  const FusionLog log = fuse_frames(*open(reading), volume,
                                    {.track = run.plan.track, .carve = run.plan.carve}, trial);
  return log.path.size();
}

std::optional<double> fitting_voxel_size(const Run& run, const OpenSource& open,
                                         Observer& observer) {
  const std::size_t total = *run.length;
  const auto growth_needed = [total](std::size_t done) {
    return std::sqrt(static_cast<double>(total) /
                     static_cast<double>(std::max<std::size_t>(done, 1)));
  };
  double voxel_size = run.volume.voxel_size;
  std::size_t done = run.log.path.size();
  if (done >= kFramesTried)
    return rounded_up(voxel_size * std::max(growth_needed(done), kLeastGrowth));
  for (int trial = 0; trial < kMaxTrials && !observer.interrupted(); ++trial) {
    voxel_size =
        rounded_up(voxel_size * std::clamp(growth_needed(done), kLeastGrowth, kMostGrowth));
    done = frames_that_fit(run, open, observer, voxel_size);
    if (done >= std::min(total, kFramesTried)) return rounded_up(voxel_size * growth_needed(done));
  }
  return std::nullopt;
}

}  // namespace

void advise_voxel_size(Run& run, const OpenSource& open, Observer& observer) {
  observer.on_voxel_search();
  try {
    run.fitting_voxel_size = fitting_voxel_size(run, open, observer);
  } catch (const std::exception& error) {
    run.outputs.warn(compose("the search for a voxel size failed: {}", message_of(error)));
  }
  const Message more_room = run.volume.max_memory > 0 ? compose("raise {}", option::kMaxMemory)
                                                      : compose("fuse it in parts, with {} and {}",
                                                                option::kFrames, option::kSaveMap);
  if (!run.fitting_voxel_size) {
    run.outputs.fail(compose("the scan does not fit, and no {} was found at which it does; {}",
                             option::kVoxelSize, more_room));
    return;
  }
  const std::optional<double> truncation = truncation_for(run, *run.fitting_voxel_size);
  run.outputs.fail(compose(
      "the scan would fit{} with {} {:g}{}; or {}",
      run.options.load_map.empty() ? "" : ", in a map of its own,", option::kVoxelSize,
      *run.fitting_voxel_size,
      truncation ? compose(" {} {:g}", option::kTruncation, *truncation) : Message(), more_room));
}

}  // namespace voxweld::job
