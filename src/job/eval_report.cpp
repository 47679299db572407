#include <nlohmann/json.hpp>
#include <numbers>

#include "io/options.hpp"
#include "io/output/whole_file.hpp"
#include "job/eval.hpp"
#include "voxweld/volume.hpp"

namespace voxweld::job {
namespace {

using Json = nlohmann::ordered_json;

Json figures(const PathScore& score) {
  const std::optional<eval::RelativeError>& relative = score.relative;
  return {
      {"kind", "path"},
      {"poses", score.poses},
      {"reference_poses", score.reference_poses},
      {"pairs", score.absolute.pairs},
      {"paired_by", score.paired_by},
      {"ate_cm", 100 * *score.absolute.rms},
      {"span", score.span},
      {"spans", relative ? relative->spans : 0},
      {"rpe_cm", relative ? Json(100 * relative->translation_rms) : Json()},
      {"rpe_degrees", relative ? Json(180 / std::numbers::pi * relative->rotation_rms) : Json()},
  };
}

Json figures(const SurfaceScore& score) {
  return {
      {"kind", "surface"},
      {"vertices", score.size.vertices},
      {"triangles", score.size.triangles},
      {"samples", score.accuracy.samples},
      {"reference_vertices", score.reference_size.vertices},
      {"reference_triangles", score.reference_size.triangles},
      {"reference_samples", score.completeness.samples},
      {"accuracy_cm", 100 * score.accuracy.mean},
      {"accuracy_median_cm", 100 * score.accuracy.median},
      {"completeness_cm", 100 * score.completeness.mean},
      {"completeness_median_cm", 100 * score.completeness.median},
      {"threshold", score.threshold},
      {"precision", score.accuracy.share_within},
      {"recall", score.completeness.share_within},
      {"f_score", score.f_score},
  };
}

}  // namespace

void write_report(const Evaluation& evaluation, const EvalOptions& options, Observer& observer) {
  if (options.report.empty()) return;
  Json report = {{"version", version()},
                 {"input", options.input.string()},
                 {"reference", options.reference.string()}};
  report.update(std::visit([](const auto& score) { return figures(score); }, evaluation.score));
  report["warnings"] = Json::array();
  for (const Message& warning : evaluation.warnings) {
    report["warnings"].push_back(observer.spell(warning));
  }
  // A file's name need not be UTF-8.
  io::write_whole_file(options.report,
                       report.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
  observer.on_written(option::kReport, options.report);
}

}  // namespace voxweld::job
