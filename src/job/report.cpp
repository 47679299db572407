#include <nlohmann/json.hpp>

#include "io/scan/pose_convention.hpp"
#include "job/steps.hpp"

namespace voxweld::job {
namespace {

using Json = nlohmann::ordered_json;

Json number_or_null(const std::optional<double>& value, double factor = 1) {
  return value ? Json(*value * factor) : Json();
}

Json why_stopped(const FusionLog& log) {
  if (log.out_of_memory) return "memory";
  return log.interrupted ? Json("interrupt") : Json();
}

}  // namespace

std::string report_json(const Run& run, const Observer& observer) {
  const auto spelled = [&observer](const std::vector<Message>& messages) {
    Json texts = Json::array();
    for (const Message& message : messages) texts.push_back(observer.spell(message));
    return texts;
  };
  const FusionLog& log = run.log;
  Json stretches = Json::array();
  for (const LostStretch& stretch : log.lost_stretches) {
    stretches.push_back(
        {{"first", stretch.first}, {"last", stretch.last}, {"frames", stretch.frames}});
  }
  Json loops = Json::array();
  for (const auto& [earlier, later] : log.loops)
    loops.push_back({{"from", earlier}, {"to", later}});
  Json segments = Json::array();
  for (const auto& [number, segment] : log.segments) {
    segments.push_back({{"number", number},
                        {"first", segment.path.front().position},
                        {"last", segment.path.back().position},
                        {"frames", segment.path.size()}});
  }
  Json problems = Json::array();
  for (const FrameProblem& problem : log.problems) {
    problems.push_back({{"frame", problem.position},
                        {"name", problem.name},
                        {"cause", observer.spell(problem.cause)},
                        {"skipped", problem.skipped}});
  }
  Json tracking = Json::array();
  for (const FrameFit& fit : log.fits) {
    tracking.push_back({{"frame", fit.position},
                        {"status", to_string(fit.status)},
                        {"inlier_share", fit.inlier_share},
                        {"residual", fit.residual},
                        {"moving_share", fit.moving_share}});
  }
  const Intrinsics& camera = run.scan.intrinsics;
  const Json report = {
      {"version", version()},
      {"input", run.options.input.string()},
      {"layout", run.scan.layout},
      {"intrinsics", {camera.fx, camera.fy, camera.cx, camera.cy}},
      {"depth_scale", run.scan.depth_scale},
      {"poses", run.plan.refine                                                 ? "refine"
                : run.plan.track || run.scan.poses_source == io::kLidarOdometry ? "track"
                                                                                : "given"},
      {"pose_convention",
       run.scan.has_poses() ? Json(scan_io::to_text(run.scan.pose_convention)) : Json()},
      {"disagreement", number_or_null(run.scan.disagreement)},
      {"corrections", run.scan.corrections},
      {"carve", run.plan.carve},
      {"device", run.volume.device},
      {"device_note", run.device_note},
      {"voxel_size", run.volume.voxel_size},
      {"truncation", number_or_null(run.volume.truncation)},
      {"free_space", run.volume.free_space},
      {"origin", run.volume.origin},
      {"frames", log.frames()},
      {"fused", log.fused},
      {"lost", log.lost},
      {"skipped", log.skipped},
      {"dropped_frames", log.dropped_frames.value_or(0)},
      {"degenerate", log.degenerate},
      {"relocalized", log.relocalized},
      {"dropped_share", log.readings.dropped_share()},
      {"ate_cm", number_or_null(log.trajectory_error, 100)},
      {"vertices", run.vertices},
      {"triangles", run.triangles},
      {"map_bytes", run.map_bytes},
      {"ms_per_frame", log.ms_per_frame()},
      {"startup_seconds", run.startup_seconds},
      {"seconds", run.seconds},
      {"stopped", why_stopped(log)},
      {"fitting_voxel_size", number_or_null(run.fitting_voxel_size)},
      {"lost_stretches", stretches},
      {"loops", loops},
      {"segments", segments},
      {"problems", problems},
      {"warnings", spelled(run.outputs.warnings())},
      {"errors", spelled(run.outputs.errors())},
      {"tracking", tracking},
  };
  // A file's name need not be UTF-8.
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace voxweld::job
