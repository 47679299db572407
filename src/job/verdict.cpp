#include <string>

#include "io/message.hpp"
#include "job/steps.hpp"

namespace voxweld::job {
namespace {

Message dropped_readings_advice(const Run& run) {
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
  add(!run.options.load_map.empty(), "begin the scan at a place that the loaded map holds");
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

Message why_nothing_was_fused(const Run& run) {
  const FusionLog& log = run.log;
  if (log.interrupted) return compose("{} came first", option::kInterrupt);
  if (log.readings.dropped_share() > 0.5) return dropped_readings_advice(run);
  if (log.frames() == 0) return "every frame was skipped";
  if (log.readings.readings == 0) return "the depth images hold no reading";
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
  if (2 * log.lost > log.frames()) run.outputs.warn(lost_frames_advice(run));
}

}  // namespace voxweld::job
