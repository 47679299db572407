#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "io/message.hpp"
#include "job/steps.hpp"

namespace voxweld::job {
namespace {

// Half a second of coasting is a few centimetres at most.
constexpr std::size_t kLongDegenerate = 15;
// Real scans with the right calibration stay above the first, and below the second, a share of the
// depth, in their median frame.
constexpr double kPoorInlierShare = 0.9;
constexpr double kPoorResidual = 0.015;

// Someone who walks into the view covers less of it in their first frame.
constexpr double kSuddenMotion = 0.2;

Message dropped_readings_advice(const Run& run) {
  if (io::is_lidar(run.scan)) {
    return compose(
        "{:.1f}% of the points were dropped as too far or too near. The scans' median range "
        "is {:.3g} m; set {}, {} or {}",
        100 * run.log.readings.dropped_share(), run.scan.median_depth, option::kVoxelSize,
        option::kMinDepth, option::kMaxDepth);
  }
  return compose(
      "{:.1f}% of the depth readings were dropped as too far or too near. At {:g} units a metre, "
      "the first frame's median depth is {:.3g} m. If that is wrong, set {}; if it is right, set "
      "{}, {} or {}",
      100 * run.log.readings.dropped_share(), run.scan.depth_scale, run.scan.median_depth,
      option::kDepthScale, option::kVoxelSize, option::kMinDepth, option::kMaxDepth);
}

Message lost_frames_advice(const Run& run) {
  Message advice = compose("the tracker lost {} of {}. What to try:", run.log.lost,
                           counted(run.log.frames(), "frame"));
  int steps = 0;
  const auto add = [&](bool applies, const Message& step) {
    if (applies) advice = compose("{} ({}) {}", advice, ++steps, step);
  };
  add(!run.options.load_map.empty(), "scan more of what the loaded map holds");
  add(run.scan.has_poses(), compose("use the scan's own poses, with {}", option::kGivenPoses));
  add(run.options.scan.frames.step > 1,
      compose("use every frame: leave the STEP out of {}", option::kFrames));
  add(!run.options.scan.color, compose("let colour help: leave out {}", option::kNoColor));
  add(true, compose("check the intrinsics and the depth scale, and set {} or {} if wrong",
                    option::kIntrinsics, option::kDepthScale));
  add(true, compose("for a large or distant scene, raise {}", option::kVoxelSize));
  add(true, "scan again more slowly, and after a loss go back to a place that was seen");
  return advice;
}

void judge_degenerate_stretches(Run& run) {
  const std::vector<FrameFit>& fits = run.log.fits;
  std::size_t longest = 0;
  std::size_t end = 0;
  for (std::size_t i = 0, length = 0; i < fits.size(); ++i) {
    length = fits[i].status == TrackStatus::degenerate ? length + 1 : 0;
    if (length > longest) std::tie(longest, end) = std::pair(length, i);
  }
  if (longest < kLongDegenerate) return;
  run.outputs.warn(compose(
      "frames {} to {} show too little shape or texture to hold the camera in every direction, so "
      "the path and the model may be wrong from there on. Keep a corner, furniture or a pattern in "
      "view{}",
      fits[end + 1 - longest].position, fits[end].position,
      run.scan.has_poses() ? compose(", or use the scan's own poses, with {}", option::kGivenPoses)
                           : Message()));
}

// What is large when it is first seen to move was in view before, and was taken for the scene.
void judge_late_masks(Run& run) {
  std::optional<double> before;
  for (const FrameFit& fit : run.log.fits) {
    if (fit.status == TrackStatus::lost || fit.status == TrackStatus::no_depth) continue;
    if (std::exchange(before, fit.moving_share) != 0.0 || fit.moving_share < kSuddenMotion)
      continue;
    run.outputs.warn(compose(
        "at frame {}, {:.0f}% of the view was found to be moving all at once. It may have dragged "
        "the camera along before that, and bent the path and the model. Begin on a still scene, as "
        "with {}, or mask what moves",
        fit.position, 100 * fit.moving_share, option::kFrames));
    return;
  }
}

void judge_overall_fit(Run& run) {
  std::vector<double> inlier_shares;
  std::vector<double> residuals;
  for (const FrameFit& fit : run.log.fits) {
    if (fit.status == TrackStatus::started || fit.status == TrackStatus::lost ||
        fit.status == TrackStatus::no_depth)
      continue;
    inlier_shares.push_back(fit.inlier_share);
    residuals.push_back(fit.residual);
  }
  if (residuals.empty()) return;
  const auto median = [](std::vector<double>& values) {
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
  };
  const double inliers = median(inlier_shares);
  const double residual = median(residuals);
  const double depth = run.scan.median_depth;
  if (inliers >= kPoorInlierShare && (depth == 0 || residual <= kPoorResidual * depth)) return;
  run.outputs.warn(
      compose("the frames fit the model poorly, so it may be bent or doubled: in a typical frame "
              "{:.0f}% of the pixels agree with it, to {:.3g} m. Check the camera, set {} if it is "
              "wrong, and save its distortion if the lens bends the images",
              100 * inliers, residual, option::kIntrinsics));
}

Message why_nothing_was_fused(const Run& run) {
  const FusionLog& log = run.log;
  if (log.interrupted) return compose("{} came first", option::kInterrupt);
  if (log.readings.dropped_share() > 0.5) return dropped_readings_advice(run);
  if (log.frames() == 0) return "every frame was skipped";
  if (log.readings.readings == 0) return "the depth images hold no reading";
  if (!run.options.load_map.empty()) {
    return compose(
        "the scan shows no place that {} holds, so the two cannot be aligned. Scan some "
        "of what that map shows too. Without colour, next to nothing there may have changed",
        run.options.load_map.string());
  }
  return lost_frames_advice(run);
}

std::string progress_of(const Run& run) {
  const std::size_t done = run.log.path.size();
  return run.length ? fmt::format("{} of {}", done, counted(*run.length, "frame"))
                    : counted(done, "frame");
}

}  // namespace

void judge_fusion(Run& run) {
  const FusionLog& log = run.log;
  if (log.out_of_memory) {
    run.outputs.fail(compose("stopped after {}: {}. {}", progress_of(run), *log.out_of_memory,
                             log.fused > 0 ? "Writing what was fused" : "Nothing was fused"));
    return;
  }
  if (log.fused == 0) {
    run.outputs.fail(compose("nothing was fused: {}", why_nothing_was_fused(run)));
    return;
  }
  if (log.interrupted) {
    run.outputs.warn(
        compose("interrupted after {}. Writing what was fused; another {} abandons that",
                progress_of(run), option::kInterrupt));
  }
  if (log.readings.dropped_share() > 0.5) {
    const bool as_asked = run.volume.min_depth > 0 || run.volume.max_depth > 0;
    as_asked ? run.outputs.warn(dropped_readings_advice(run))
             : run.outputs.fail(dropped_readings_advice(run));
  }
  if (log.out_of_range > 0) {
    run.outputs.warn(compose("skipped {} with no reading in the depth range; see {} and {}",
                             counted(log.out_of_range, "frame"), option::kMinDepth,
                             option::kMaxDepth));
  }
  if (log.lost > log.lost_to_resume) run.outputs.warn(lost_frames_advice(run));
  judge_degenerate_stretches(run);
  judge_late_masks(run);
  judge_overall_fit(run);
}

}  // namespace voxweld::job
