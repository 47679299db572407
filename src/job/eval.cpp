#include "job/eval.hpp"

#include <algorithm>

#include "io/eval/pairing.hpp"
#include "io/eval/ply_reader.hpp"
#include "io/message.hpp"
#include "io/output/surface_file.hpp"
#include "job/outputs.hpp"
#include "job/reference.hpp"

namespace voxweld::job {
namespace {

namespace fs = std::filesystem;

bool holds_surface(const fs::path& file) {
  std::error_code ignored;
  if (fs::is_directory(file, ignored)) return false;
  const std::string extension = io::extension_of(file);
  if (extension == ".ply") return true;
  if (extension == ".vxw") {
    throw InvalidOption(compose("{} is a map; run {} on it, and give the .ply", file.string(),
                                option::kExtractMesh));
  }
  constexpr std::string_view kOthers[] = {".3mf", ".dae", ".e57", ".fbx",  ".gltf", ".las", ".laz",
                                          ".off", ".pcd", ".pts", ".usdz", ".vtk",  ".xyz"};
  if (io::has_mesh_extension(file) || std::ranges::count(kOthers, extension) > 0) {
    throw InvalidOption(
        compose("{}: meshes and clouds are read only from PLY; save it as .ply", file.string()));
  }
  return false;
}

std::size_t usable(const eval::PathPoses& poses) {
  return std::ranges::count_if(poses, [](const auto& pose) { return pose.has_value(); });
}

void protect(const eval::CameraPath& path, const Option& argument, const fs::path& report) {
  std::vector<NamedFile> inputs;
  inputs.reserve(path.files.size());
  for (const std::string& file : path.files) inputs.push_back({argument, file});
  check_outputs({{option::kReport, report}}, inputs);
}

PathScore score_path(const EvalOptions& options, std::vector<Message>& warnings) {
  if (options.threshold) {
    throw InvalidOption(compose("{} is for surfaces, not for camera paths", option::kThreshold));
  }
  const eval::CameraPath path = eval::read_camera_path(options.input.string(), warnings);
  const eval::CameraPath reference = eval::read_camera_path(options.reference.string(), warnings);
  protect(path, option::kEvalInput, options.report);
  protect(reference, option::kEvalReference, options.report);
  const eval::Pairing pairing = eval::pair_paths(path, reference, warnings);
  const std::size_t span = options.span.value_or(kDefaultSpan);
  const PathScore score{.poses = usable(path.poses),
                        .reference_poses = usable(reference.poses),
                        .paired_by = pairing.by,
                        .absolute = eval::absolute_error(path.poses, pairing.reference),
                        .span = span,
                        .relative = eval::relative_error(path.poses, pairing.reference, span)};
  const std::size_t pairs = score.absolute.pairs;
  const std::string count =
      fmt::format("only {} of {} in {} could be paired with {}, by {}", pairs,
                  counted(score.poses, "pose"), path.name, reference.name, pairing.by);
  if (!score.absolute.rms) throw Error(fmt::format("{}; it takes {}", count, eval::kLeastPairs));
  if (2 * pairs < std::min(score.poses, score.reference_poses)) {
    warnings.emplace_back(count + "; check that the two share a clock");
  }
  if (path.y_up != reference.y_up && eval::fits_better_mirrored(path.poses, pairing.reference)) {
    warnings.push_back(mirror_warning(path.y_up ? reference.name : path.name));
  }
  return score;
}

SurfaceScore score_surface(const EvalOptions& options, std::vector<Message>& warnings) {
  if (options.span) {
    throw InvalidOption(compose("{} is for camera paths, not for surfaces", option::kSpan));
  }
  const eval::Surface surface = eval::read_ply(options.input.string());
  const eval::Surface reference = eval::read_ply(options.reference.string());
  const auto sample = [](const fs::path& file, const eval::Surface& content) {
    return scan_io::with_context(
        file.string(), [&] { return eval::sample_surface(content, eval::kSurfaceSamples); });
  };
  const std::vector<eval::Position> ours = sample(options.input, surface);
  const std::vector<eval::Position> theirs = sample(options.reference, reference);
  SurfaceScore score;
  score.size = {surface.vertices.size(), surface.triangles.size()};
  score.reference_size = {reference.vertices.size(), reference.triangles.size()};
  score.threshold = options.threshold.value_or(kDefaultThreshold);
  score.accuracy = eval::distances_to(reference, ours, score.threshold);
  score.completeness = eval::distances_to(surface, theirs, score.threshold);
  score.f_score = eval::f_score(score.accuracy.share_within, score.completeness.share_within);
  // Where one is a part of the other, one of the two is still small.
  if (std::min(score.accuracy.median, score.completeness.median) > 5 * score.threshold) {
    warnings.emplace_back(
        "the surfaces lie far apart. They are compared where they are, so both must be in metres "
        "and in one world frame");
  }
  return score;
}

}  // namespace

Evaluation evaluate(const EvalOptions& options, Observer& observer) {
  const bool is_surface = holds_surface(options.input);
  if (is_surface != holds_surface(options.reference)) {
    throw InvalidOption(
        compose("{} is a surface, but {} is not; give two .ply files, or two camera paths",
                (is_surface ? options.input : options.reference).string(),
                (is_surface ? options.reference : options.input).string()));
  }
  check_outputs({{option::kReport, options.report}},
                {{option::kEvalInput, options.input}, {option::kEvalReference, options.reference}});
  Evaluation evaluation;
  const auto tell = [&] {
    for (const Message& warning : evaluation.warnings) observer.on_warning(warning);
  };
  try {
    if (is_surface) {
      evaluation.score = score_surface(options, evaluation.warnings);
    } else {
      evaluation.score = score_path(options, evaluation.warnings);
    }
  } catch (const Error&) {
    tell();  // Rows that were left out may be why too few poses pair.
    throw;
  }
  tell();
  return evaluation;
}

}  // namespace voxweld::job
