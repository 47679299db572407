#include "cli/scores.hpp"

#include <fmt/core.h>

#include <numbers>
#include <string>

#include "cli/console.hpp"
#include "io/message.hpp"

namespace voxweld::cli {
namespace {

std::string describe(const job::SurfaceSize& size) {
  return size.triangles > 0 ? counted(size.triangles, "triangle") : counted(size.vertices, "point");
}

std::string describe(const eval::Distances& distances) {
  return fmt::format("{:.3f} cm mean, {:.3f} cm median", 100 * distances.mean,
                     100 * distances.median);
}

}  // namespace

void print_score(const job::PathScore& score) {
  print_row("Paired", fmt::format("{} of {}, by {}", score.absolute.pairs,
                                  counted(score.poses, "pose"), score.paired_by));
  print_row("ATE", fmt::format("{:.2f} cm", 100 * *score.absolute.rms));
  const std::string span = counted(score.span, "frame");
  if (const auto& relative = score.relative) {
    print_row("RPE",
              fmt::format("{:.2f} cm and {:.2f} degrees over {}", 100 * relative->translation_rms,
                          180 / std::numbers::pi * relative->rotation_rms, span));
  } else {
    print_row("RPE", fmt::format("none: no two pairs are {} apart; --span sets that", span));
  }
}

void print_score(const job::SurfaceScore& score) {
  print_row("Compared",
            fmt::format("{} with {}", describe(score.size), describe(score.reference_size)));
  print_row("Accuracy", describe(score.accuracy) + ", to the reference");
  print_row("Completeness", describe(score.completeness) + ", from the reference");
  print_row("F-score",
            fmt::format("{:.1f}% within {:g} m: precision {:.1f}%, recall {:.1f}%",
                        100 * score.f_score, score.threshold, 100 * score.accuracy.share_within,
                        100 * score.completeness.share_within));
}

}  // namespace voxweld::cli
