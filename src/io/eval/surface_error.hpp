#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "io/eval/surface.hpp"

namespace voxweld::eval {

/// Enough for a share to be right to about a tenth of a percent.
inline constexpr std::size_t kSurfaceSamples = 250'000;

/// Points spread over a mesh by area, or at most `count` of a cloud's. They are the same on every
/// run and machine. Throws Error for a mesh without area.
std::vector<Position> sample_surface(const Surface& surface, std::size_t count);

/// In metres.
struct Distances {
  std::size_t samples = 0;
  double mean = 0;
  double median = 0;
  /// Of the samples, those no farther than the threshold.
  double share_within = 0;
};

/// From each sample, of which there is at least one, to the nearest point of the surface.
Distances distances_to(const Surface& surface, std::span<const Position> samples, double threshold);

/// The harmonic mean, as in Knapitsch et al. (2017).
inline double f_score(double precision, double recall) {
  return precision + recall > 0 ? 2 * precision * recall / (precision + recall) : 0;
}

}  // namespace voxweld::eval
