// The poses that best agree with measurements between them.
#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include "tracking/information.hpp"
#include "voxweld/geometry.hpp"

namespace voxweld {

/// As an edge's `from`, it makes the measurement a camera-to-world pose.
inline constexpr std::size_t kWorld = std::numeric_limits<std::size_t>::max();

struct Edge {
  std::size_t from, to;
  /// The camera of `to`, as seen from that of `from`.
  Pose measured;
  /// For a step of `to`.
  Information information;
  /// The cost at which its weight falls to a quarter. With 0 it always counts in full.
  double tolerance = 0;
};

/// For each of so many poses, the first that is connected with it, or kWorld if that is.
std::vector<std::size_t> connected_parts(std::size_t count, std::span<const Edge> edges);

/// That share of the way from one pose to another.
Pose partway(const Pose& from, const Pose& to, double share);

/// What a turn of one radian costs, about the mean of the three axes.
inline double stiffness_of(const Information& information) {
  return (information[0] + information[7] + information[14]) / 3;
}

/// Holds every direction alike, a turn like a move across `depth`.
Information even_information(double weight, double depth);

/// Gauss-Newton with Geman and McClure's kernel, which is tightened step by step, so that a wrong
/// edge is dropped only once the others have had their say. The first pose of each connected part
/// stays where it is, unless an edge ties the part to the world. Returns each edge's weight, from 0
/// to 1.
std::vector<double> optimise(std::span<Pose> poses, std::span<const Edge> edges);

}  // namespace voxweld
