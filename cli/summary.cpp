#include <fmt/format.h>

#include <string>
#include <vector>

#include "cli/console.hpp"
#include "cli/fuse_run.hpp"
#include "cli/spelling.hpp"

namespace voxweld::cli {
namespace {

constexpr std::size_t kStretchesPrinted = 20;

std::string describe(const std::vector<LostStretch>& stretches) {
  std::vector<std::string> parts;
  for (const LostStretch& stretch : stretches) {
    if (parts.size() == kStretchesPrinted) {
      parts.push_back(
          fmt::format("and {} more, which --report lists", stretches.size() - parts.size()));
      break;
    }
    parts.push_back(stretch.frames == 1 ? fmt::to_string(stretch.first)
                                        : fmt::format("{} to {}", stretch.first, stretch.last));
  }
  return fmt::format("frames {}", fmt::join(parts, ", "));
}

std::string dropped_readings_advice(const FuseRun& run) {
  return fmt::format(
      "{:.1f}% of the depth readings lie outside {:g} to {:g} m, and were dropped. At {:g} units a "
      "metre, the first frame's median depth is {:.3g} m. If that is wrong, set --depth-scale; if "
      "it "
      "is right, set --min-depth or --max-depth",
      100 * run.log.readings.dropped_share(), run.volume.min_depth, run.volume.max_depth,
      run.scan.depth_scale, run.scan.median_depth);
}

std::string lost_frames_advice(const FuseRun& run) {
  std::string advice = fmt::format("the tracker lost {} of {}. What to try:", run.log.lost,
                                   counted(run.log.frames(), "frame"));
  const auto add = [&advice](bool applies, std::string_view step) {
    if (applies) advice += fmt::format("\n  - {}", step);
  };
  add(!run.arguments.load_map.empty(), "begin the scan at a place that the loaded map holds");
  add(run.scan.has_poses(), "use the scan's own poses, with --poses given");
  add(run.arguments.scan.frames.step > 1, "use every frame: leave the STEP out of --frames");
  add(!run.arguments.scan.color, "let colour help: leave out --no-color");
  add(true,
      "check the intrinsics and the depth scale, and set --intrinsics or --depth-scale if wrong");
  add(true, "for a large or distant scene, raise --voxel and --max-depth");
  add(true, "scan again more slowly, and after a loss go back to a place that was seen");
  return advice;
}

std::string why_nothing_was_fused(const FuseRun& run) {
  const FusionLog& log = run.log;
  if (log.interrupted) return "Ctrl-C came first";
  if (log.frames() == 0) return "every frame was skipped";
  if (log.readings.readings == 0) return "the depth images hold no reading";
  if (log.readings.dropped_share() > 0.5) return dropped_readings_advice(run);
  return lost_frames_advice(run);
}

void print_counts(const FuseRun& run) {
  const FusionLog& log = run.log;
  print_row("Frames", fmt::format("{} fused, {} lost, {} skipped; {:.2f} ms a frame in the engine",
                                  log.path.size(), log.lost, log.skipped, log.ms_per_frame()));
  if (log.lost > 0) print_row("Lost", describe(log.lost_stretches));
  if (log.degenerate > 0) {
    print_row("Degenerate",
              counted(log.degenerate, "frame") + " left a direction to the motion prior");
  }
  print_row("Readings", fmt::format("{:.1f}% dropped as outside {:g} to {:g} m",
                                    100 * log.readings.dropped_share(), run.volume.min_depth,
                                    run.volume.max_depth));
  if (log.trajectory_error) {
    print_row("ATE", fmt::format("{:.2f} cm, against {}", 100 * *log.trajectory_error,
                                 with_flags(run.scan.poses_source)));
  }
}

}  // namespace

void summarize_fusion(FuseRun& run) {
  const FusionLog& log = run.log;
  print_counts(run);
  const std::string progress = fmt::format("{} of {}", log.frames() + log.skipped,
                                           counted(run.scan.selected_frames, "frame"));
  if (log.out_of_memory) {
    run.outputs.fail(
        fmt::format("stopped after {}: {}. {}", progress, *log.out_of_memory,
                    log.fused_anything() ? "Writing what was fused" : "Nothing was fused"));
    return;
  }
  if (!log.fused_anything()) {
    run.outputs.fail("nothing was fused: " + why_nothing_was_fused(run));
    return;
  }
  if (log.interrupted) {
    run.outputs.warn(fmt::format(
        "interrupted after {}. Writing what was fused; another Ctrl-C abandons that", progress));
  }
  if (log.readings.dropped_share() > 0.5) run.outputs.warn(dropped_readings_advice(run));
  if (2 * log.lost > log.frames()) run.outputs.warn(lost_frames_advice(run));
}

}  // namespace voxweld::cli
