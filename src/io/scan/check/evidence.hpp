#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "io/scan/check/pairs.hpp"
#include "io/scan/check/warp.hpp"
#include "voxweld/scan.hpp"

namespace voxweld::scan_io {

/// One way to read a scan.
struct Hypothesis {
  PoseConvention convention = {};
  /// Multiplies the poses' positions or, which fits as well, the depth's units a metre.
  double scale = 1;
  LensChange lens = {};
  /// Frame i takes pose i + shift.
  int shift = 0;
};

/// The typical gap of the roughest poses that still give a usable mesh.
inline constexpr double kRoughGap = 0.015;

/// The gap between the frames of each pair, where they overlap.
using Fit = std::vector<std::optional<Gap>>;

/// The sum of the weights: how many pairs overlap.
double overlap(const Fit& fit);
/// The geometric mean over the pairs that overlap, if any do.
std::optional<double> typical_gap(const Fit& fit);

/// What a hypothesis is tested on.
struct Evidence {
  /// As stored, for every frame.
  std::span<const std::optional<Pose>> poses;
  /// By position, for both frames of every pair.
  std::map<std::size_t, DepthSample> samples;
  std::vector<FramePair> pairs;

  [[nodiscard]] Fit fit(const Hypothesis& hypothesis, std::size_t points = kSamplePoints) const;
  /// The fit of a camera that never moves.
  [[nodiscard]] Fit fit_at_rest(std::size_t points) const;
  /// Whether the depth shows that the camera moved otherwise, by more than rough poses are off.
  [[nodiscard]] bool contradicts(const Hypothesis& hypothesis, const Fit& its_fit) const;
  /// Whether the frames agree about as well as any poses could make them.
  [[nodiscard]] bool bears_out(const Hypothesis& hypothesis, const Fit& its_fit) const;
  /// Whether both put the sampled frames in the same places in the world.
  [[nodiscard]] bool places_alike(const Hypothesis& one, const Hypothesis& other) const;
};

}  // namespace voxweld::scan_io
