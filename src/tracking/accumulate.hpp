// Adds pairs to the normal equations, and to the statistics by which a fit is judged.
#pragma once

#include "tracking/weigh.hpp"

namespace voxweld {

/// Indices of the sums over a level's pixels.
enum Sum : int {
  kHessian = 0,  ///< The lower triangle, by rows.
  kGradient = 21,
  kWeight = 27,   ///< Of the geometric terms.
  kUsable,        ///< Frame pixels with a normal.
  kDepth,         ///< Their depths.
  kOverlap,       ///< Those that fall on the map's surface.
  kConfidence,    ///< The map's, at those.
  kEvidence,      ///< The same pixels, each counted by its reliability, as the next six are.
  kInliers,       ///< Those that agree with it.
  kOccluders,     ///< Those well in front of it, as a passer-by is.
  kSeenThrough,   ///< Those well behind it, which nothing in front explains.
  kSquaredError,  ///< Of the inliers, as the next two are.
  kAbsoluteError,
  kSquaredDepth,
  kColored,  ///< Pairs of intensities, then their moments.
  kMapMean,
  kFrameMean,
  kMapSquare,
  kFrameSquare,
  kProduct,
  kOnOutlines,   ///< The frame's intensity contrast across its depth edges,
  kOffOutlines,  ///< and beside them.
  kSumCount,
};

template <class Float>
struct SumsOf {
  Float values[kSumCount];

  VOXWELD_INLINE Float& operator[](int index) { return values[index]; }
  VOXWELD_INLINE Float operator[](int index) const { return values[index]; }
};
using Sums = SumsOf<float>;

/// A residual that grows along `direction` as `point` moves, or a SIMD pack of them.
template <class Float>
struct Term {
  Vec3<Float> point;
  Vec3<Float> direction;
  Float residual;

  /// By a step's rotation, then by its translation.
  struct Jacobian {
    Float values[6];
  };

  VOXWELD_INLINE Jacobian jacobian() const {
    const Vec3<Float> moment = cross(point, direction);
    return {{moment.x, moment.y, moment.z, direction.x, direction.y, direction.z}};
  }
};

template <class Float>
VOXWELD_INLINE void accumulate(const Term<Float>& term, Float weight, SumsOf<Float>& sums) {
  const auto jacobian = term.jacobian();
  VOXWELD_UNROLL
  for (int i = 0; i < 6; ++i) {
    const Float weighted = weight * jacobian.values[i];
    VOXWELD_UNROLL
    for (int j = 0; j <= i; ++j) {
      Float& entry = sums[kHessian + i * (i + 1) / 2 + j];
      entry = quick_multiply_add(weighted, jacobian.values[j], entry);
    }
    sums[kGradient + i] = quick_multiply_add(weighted, term.residual, sums[kGradient + i]);
  }
}

template <class Lanes, class Float>
VOXWELD_INLINE void accumulate_coverage(const Correspondence<Lanes>& pair, SumsOf<Float>& sums) {
  sums[kUsable] += only(pair.usable, splat<Float>(1.0F));
  sums[kDepth] += only(pair.usable, pair.own.depth);
}

template <class Lanes, class Float>
VOXWELD_INLINE void accumulate_evidence(const Correspondence<Lanes>& pair,
                                        const Assessment<Lanes>& assessed, SumsOf<Float>& sums) {
  const Float reliability = assessed.reliability;
  sums[kOverlap] += only(pair.overlaps, splat<Float>(1.0F));
  sums[kConfidence] += only(pair.overlaps, pair.match.confidence);
  sums[kEvidence] += reliability;
  sums[kInliers] += only(assessed.inlier, reliability);
  sums[kSquaredError] += only(assessed.inlier, reliability * pair.distance * pair.distance);
  sums[kAbsoluteError] += only(assessed.inlier, reliability * magnitude(pair.distance));
  sums[kSquaredDepth] += only(assessed.inlier, reliability * squared(pair.own.depth));
  sums[kSeenThrough] += only(assessed.seen_through, reliability);
  sums[kOccluders] += only(assessed.occluder, reliability);
}

template <class Lanes, class Float>
VOXWELD_INLINE void accumulate_moments(const IntensityPair<Lanes>& pair, Float weight,
                                       SumsOf<Float>& sums) {
  sums[kColored] += weight;
  sums[kMapMean] += weight * pair.mapped;
  sums[kFrameMean] += weight * pair.seen;
  sums[kMapSquare] += weight * pair.mapped * pair.mapped;
  sums[kFrameSquare] += weight * pair.seen * pair.seen;
  sums[kProduct] += weight * pair.mapped * pair.seen;
}

}  // namespace voxweld
