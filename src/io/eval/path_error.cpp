#include "io/eval/path_error.hpp"

#include <cmath>
#include <vector>

#include "io/eval/pairing.hpp"
#include "io/output/trajectory.hpp"

namespace voxweld::eval {
namespace {

double squared_length(const std::array<double, 3>& v) {
  return v[0] * v[0] + v[1] * v[1] + v[2] * v[2];
}

}  // namespace

AbsoluteError absolute_error(const PathPoses& path, const PathPoses& reference) {
  std::vector<Pose> ours;
  std::vector<Pose> theirs;
  for (std::size_t i = 0; i < path.size(); ++i) {
    if (!path[i] || !reference[i]) continue;
    ours.push_back(*path[i]);
    theirs.push_back(*reference[i]);
  }
  if (ours.size() < kLeastPairs) return {ours.size(), std::nullopt};
  return {ours.size(), io::absolute_trajectory_error(ours, theirs)};
}

std::optional<RelativeError> relative_error(const PathPoses& path, const PathPoses& reference,
                                            std::size_t span) {
  std::size_t spans = 0;
  double translations = 0;
  double rotations = 0;
  for (std::size_t to = span; to < path.size(); ++to) {
    const std::size_t from = to - span;
    if (!path[from] || !path[to] || !reference[from] || !reference[to]) continue;
    const Pose ours = path[from]->inverse() * *path[to];
    const Pose theirs = reference[from]->inverse() * *reference[to];
    const Pose error = theirs.inverse() * ours;
    translations += squared_length(error.translation());
    rotations += squared_length(error.rotation_vector());
    ++spans;
  }
  if (spans == 0) return std::nullopt;
  const auto count = static_cast<double>(spans);
  return RelativeError{spans, std::sqrt(translations / count), std::sqrt(rotations / count)};
}

bool fits_better_mirrored(const PathPoses& path, const PathPoses& reference) {
  // A flat path fits both ways, to within rounding.
  constexpr double kRoundingMetres = 1e-5;
  const std::optional<double> as_is = absolute_error(path, reference).rms;
  return as_is && *as_is > 2 * *absolute_error(mirrored(path), reference).rms + kRoundingMetres;
}

}  // namespace voxweld::eval
