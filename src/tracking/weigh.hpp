// Decides which pairs count, and for how much.
#pragma once

#include "tracking/associate.hpp"
#include "tracking/fit.hpp"

namespace voxweld {

/// Where the solver stands.
struct Estimate {
  Affine3f view_from_frame;
  int level;
  /// Take the frame's intensities to the map's exposure.
  float gain, bias;
  /// The inverse variance of the intensity differences; 0 while the exposure is unknown.
  float intensity_weight;
  /// What those differences alone would give a gradient, per pixel.
  float gradient_variance;
  /// What colour counts for beside depth, at equal errors.
  float color_weight;
  /// The distance, in sigmas, at which a pair's weight halves.
  float cauchy_scale;
  /// Surface that the map is less sure of than this counts for next to nothing.
  float wanted_confidence;
};

/// How a pair compares with the noise, and with what the map knows.
template <class Lanes>
struct Assessment {
  typename Lanes::Float sigma;
  /// 1 for surface that has the wanted confidence, and falling steeply below it.
  typename Lanes::Float maturity;
  /// What the pair counts for as evidence, from 0 to 1. It is 0 off the map's surface.
  typename Lanes::Float reliability;
  typename Lanes::Int inlier, occluder, seen_through;
  /// Near and alike enough to enter the cost.
  typename Lanes::Int accepted;
};

template <class Lanes>
VOXWELD_INLINE Assessment<Lanes> assess(const Correspondence<Lanes>& pair, const Estimate& estimate,
                                        const DepthNoise& noise) {
  using Float = typename Lanes::Float;
  using Int = typename Lanes::Int;
  const Float confidence = pair.match.confidence;
  auto maturity = splat<Float>(1.0F);
  if (const Int unsure = confidence < estimate.wanted_confidence; Lanes::any(unsure)) {
    const Float share = quick_divide(confidence, splat<Float>(estimate.wanted_confidence));
    maturity = unsure ? squared(squared(share)) : maturity;
  }
  const Float sigma = noise.sigma(pair.own.depth);
  const Float tolerance = Thresholds::kInlierSigmas * sigma;
  const Float reach = static_cast<float>(1 << estimate.level) *
                      (Thresholds::kReachPerMetre * pair.own.depth + tolerance);
  return {sigma,
          maturity,
          only(pair.overlaps, maturity * confidence),
          (magnitude(pair.distance) < tolerance) & (pair.facing > Thresholds::kMinFacing),
          pair.distance > Thresholds::kOccluderSigmas * sigma,
          pair.distance < -Thresholds::kOccluderSigmas * sigma,
          pair.overlaps & (pair.facing >= Thresholds::kMinFacing) &
              (magnitude(pair.depth_gap) <= reach)};
}

template <class Float>
struct PairWeights {
  /// Of the distance from the plane, per square metre. It is 0 unless the pair was accepted.
  Float plane;
  /// From 0 to 1: how surely the two intensities are of one point.
  Float same_point;
};

template <class Lanes>
VOXWELD_INLINE auto weigh(const Correspondence<Lanes>& pair, const Assessment<Lanes>& assessed,
                          const Estimate& estimate) {
  using Float = typename Lanes::Float;
  constexpr float kLeast = Thresholds::kLeastReliability;
  const Float sigma = assessed.sigma;
  const Float cauchy = quick_divide(
      splat<Float>(1.0F),
      sigma * sigma + squared(quick_divide(pair.distance, splat<Float>(estimate.cauchy_scale))));
  // Depth errs along the ray, which matters less to a surface seen at a slant.
  const Float slant = 0.2F + magnitude(dot(pair.match.normal, normalized<Lanes>(pair.point)));
  const Float reliability =
      greater(assessed.maturity, splat<Float>(0.1F)) * kLeast + (1 - kLeast) * assessed.reliability;
  return PairWeights<Float>{
      only(assessed.accepted, quick_divide(cauchy * reliability, slant * slant)),
      cauchy * sigma * sigma * assessed.reliability};
}

/// The weight of an intensity difference.
template <class Lanes, class Float>
VOXWELD_INLINE Float weigh_intensity(const Correspondence<Lanes>& pair, Float same_point,
                                     Float residual, const Estimate& estimate) {
  // Noise has gradients too, but the frame's and the map's do not agree.
  const SurfelOf<Float>& match = pair.match;
  const Float own_x = estimate.gain * pair.own.gradient_x;
  const Float own_y = estimate.gain * pair.own.gradient_y;
  const Float coherence =
      quick_divide(greater(own_x * match.gradient_x + own_y * match.gradient_y, Float{}),
                   0.5F * (squared(own_x) + squared(own_y) + squared(match.gradient_x) +
                           squared(match.gradient_y)) +
                       estimate.gradient_variance);
  // Cauchy's weight, which halves at two sigmas.
  return quick_divide(
      estimate.color_weight * same_point * squared(coherence) * estimate.intensity_weight,
      1.0F + 0.25F * residual * residual * estimate.intensity_weight);
}

}  // namespace voxweld
