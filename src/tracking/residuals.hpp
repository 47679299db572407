// What one frame pixel adds to the cost
//
//   E(T) = sum  w_plane (n . (T p - q))^2  +  w_intensity (I_map(pi(T p)) - (gain I_frame +
//   bias))^2
//
// T takes the frame's point p into the map's view, pi projects it there, and q and n are the
// surface at that pixel. The first term is Chen and Medioni's (1992), and the second that of
// Steinbruecker, Sturm and Cremers (2011). A step moves T p by (rotation x T p + translation).
#pragma once

#include "tracking/accumulate.hpp"

namespace voxweld {

/// Without its weight. It is all zeros but for the direction where `accepted` is not set.
template <class Lanes, class Int>
VOXWELD_INLINE auto plane_term(const Correspondence<Lanes>& pair, Int accepted) {
  using Float = typename Lanes::Float;
  return Term<Float>{each(pair.point, [&](Float value) { return only(accepted, value); }),
                     pair.match.normal, only(accepted, pair.distance)};
}

/// `point` is the plane term's.
template <class Lanes, class Float>
VOXWELD_INLINE Term<Float> intensity_term(const Correspondence<Lanes>& pair,
                                          const IntensityPair<Lanes>& intensities,
                                          const Vec3<Float>& point, const Pinhole& camera,
                                          const Estimate& estimate) {
  const Float inverse_z = only(intensities.colored, quick_divide(splat<Float>(1.0F), point.z));
  const Float along_x = pair.match.gradient_x * camera.fx * inverse_z;
  const Float along_y = pair.match.gradient_y * camera.fy * inverse_z;
  return {point,
          {along_x, along_y, -(along_x * point.x + along_y * point.y) * inverse_z},
          intensities.mapped - (estimate.gain * intensities.seen + estimate.bias)};
}

/// Adds the pixels of a row from `left` on, one to each lane of the sums.
template <class Lanes, class Float>
VOXWELD_INLINE void add_residuals(const Level& frame, const Level& view, const Estimate& estimate,
                                  const DepthNoise& noise, int left, int y, SumsOf<Float>& sums) {
  const auto pair = associate<Lanes>(frame, view, estimate.view_from_frame, left, y);
  accumulate_coverage(pair, sums);
  if (!Lanes::any(pair.overlaps)) return;
  const auto assessed = assess(pair, estimate, noise);
  accumulate_evidence(pair, assessed, sums);
  if (!Lanes::any(assessed.accepted)) return;

  const PairWeights<Float> weights = weigh(pair, assessed, estimate);
  const Term<Float> plane = plane_term(pair, assessed.accepted);
  accumulate(plane, weights.plane, sums);
  sums[kWeight] += weights.plane;

  const auto intensities = associate_intensity(view, pair, assessed.accepted);
  if (!Lanes::any(intensities.colored)) return;
  const Float same_point = only(intensities.colored, weights.same_point);
  accumulate_moments(intensities, same_point, sums);
  const Term<Float> term = intensity_term(pair, intensities, plane.point, view.camera, estimate);
  accumulate(term, weigh_intensity(pair, same_point, term.residual, estimate), sums);
}

}  // namespace voxweld
