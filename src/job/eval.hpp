#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string_view>
#include <variant>

#include "io/eval/path_error.hpp"
#include "io/eval/surface_error.hpp"
#include "job/observer.hpp"

// Measures a camera path or a surface against a reference.
namespace voxweld::job {

inline constexpr std::size_t kDefaultSpan = 30;
inline constexpr double kDefaultThreshold = 0.02;

struct EvalOptions {
  std::filesystem::path input;
  std::filesystem::path reference;
  /// For paths, in frames.
  std::optional<std::size_t> span;
  /// For surfaces, in metres.
  std::optional<double> threshold;
  /// Empty if none was asked for.
  std::filesystem::path report;
};

struct PathScore {
  /// The usable ones of each.
  std::size_t poses = 0;
  std::size_t reference_poses = 0;
  std::string_view paired_by;
  eval::AbsoluteError absolute;
  std::size_t span = 0;
  std::optional<eval::RelativeError> relative;
};

struct SurfaceSize {
  std::size_t vertices = 0;
  std::size_t triangles = 0;
};

struct SurfaceScore {
  SurfaceSize size;
  SurfaceSize reference_size;
  double threshold = 0;
  /// From the input to the reference.
  eval::Distances accuracy;
  /// From the reference to the input.
  eval::Distances completeness;
  double f_score = 0;
};

struct Evaluation {
  std::variant<PathScore, SurfaceScore> score;
  std::vector<Message> warnings;
};

/// Checks that the report can be written, and measures. The files' extensions say what they hold.
Evaluation evaluate(const EvalOptions& options, Observer& observer);

/// Does nothing if no report was asked for.
void write_report(const Evaluation& evaluation, const EvalOptions& options, Observer& observer);

}  // namespace voxweld::job
