// What one frame pixel adds to the normal equations: its distance from the map's plane, and its
// difference from the map's intensity. The unknown is a small rotation and a translation in the
// frame of the map's view.
#pragma once

#include "frame/pyramid.hpp"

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
  kEvidence,      ///< The same pixels, each counted by its credit, as the next three are.
  kInliers,       ///< Those that agree with it.
  kOccluders,     ///< Those well in front of it, as a passer-by is.
  kSquaredError,  ///< Of the inliers.
  kColored,       ///< Pairs of intensities, then their moments about mid-grey.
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
  Float weight;

  VOXWELD_INLINE void add_to(SumsOf<Float>& sums) const {
    const Vec3<Float> turn = cross(point, direction);
    const Float jacobian[6] = {turn.x, turn.y, turn.z, direction.x, direction.y, direction.z};
    VOXWELD_UNROLL
    for (int i = 0; i < 6; ++i) {
      const Float weighted = weight * jacobian[i];
      VOXWELD_UNROLL
      for (int j = 0; j <= i; ++j) {
        Float& entry = sums[kHessian + i * (i + 1) / 2 + j];
        entry = quick_multiply_add(weighted, jacobian[j], entry);
      }
      sums[kGradient + i] = quick_multiply_add(weighted, residual, sums[kGradient + i]);
    }
  }
};

/// Where the solver stands.
struct Estimate {
  Affine3f view_from_frame;
  int level;
  /// Take the frame's intensities, about mid-grey, to the map's exposure.
  float gain, bias;
  /// The inverse variance of the intensity differences; 0 while the exposure is unknown.
  float intensity_weight;
  /// What colour counts for beside depth, at equal errors.
  float color_weight;
  /// The distance, in sigmas, at which a pair's weight halves.
  float spread;
  /// Surface that the map is less sure of than this counts for next to nothing.
  float wanted_confidence;
};

/// A depth camera's error at a depth, plus the map's own.
template <class Float>
VOXWELD_INLINE Float depth_sigma(Float depth, float voxel_size) {
  return 0.4F * greater(voxel_size, 0.01F) + 0.003F * depth * depth;
}

template <class Lanes>
class PixelResiduals {
  using Float = typename Lanes::Float;
  using Int = typename Lanes::Int;

 public:
  VOXWELD_INLINE PixelResiduals(const Level& frame, const Level& view, const Estimate& estimate,
                                float voxel_size)
      : frame_(frame), view_(view), estimate_(estimate), voxel_size_(voxel_size) {}

  /// Adds the pixels of a row from `left` on, one to each lane of the sums.
  VOXWELD_INLINE void add(int left, int y, SumsOf<Float>& sums) const {
    const Int x = columns_from<Lanes>(left, frame_.surfels.cols);
    const auto own = Lanes::read(frame_.surfels, x, splat<Int>(y));
    const Int usable = (own.depth > 0.0F) & (x == Lanes::iota() + left);
    if (!Lanes::any(usable)) return;
    sums[kUsable] += only(usable, one());
    sums[kDepth] += only(usable, own.depth);

    const Vec3<Float> ray = frame_.camera.pixel_ray<Lanes>(x, splat<Int>(y));
    const Vec3<Float> point = estimate_.view_from_frame * (ray * own.depth);
    const Pinhole& camera = view_.camera;
    const Float inverse_z = quick_divide(one(), point.z);
    const Float u = point.x * inverse_z * camera.fx + camera.cx;
    const Float v = point.y * inverse_z * camera.fy + camera.cy;
    const Int inside = usable & (point.z > 0.0F) & (u >= 0.0F) & (v >= 0.0F) &
                       (u < static_cast<float>(view_.surfels.cols)) &
                       (v < static_cast<float>(view_.surfels.rows));
    if (!Lanes::any(inside)) return;
    const Int column = Lanes::to_int(only(inside, u));
    const Int row = Lanes::to_int(only(inside, v));
    const auto match = Lanes::read(view_.surfels, column, row);
    const Int overlaps = inside & (match.depth > 0.0F);
    if (!Lanes::any(overlaps)) return;
    sums[kOverlap] += only(overlaps, one());
    sums[kConfidence] += only(overlaps, match.confidence);
    const Float standing = standing_of(match.confidence);
    const Float credit = only(overlaps, standing * match.confidence);

    const Vec3<Float> offset = point - camera.pixel_ray<Lanes>(column, row) * match.depth;
    const Float distance = dot(match.normal, offset);
    const Float sigma = depth_sigma(own.depth, voxel_size_);
    const auto coarseness = static_cast<float>(1 << estimate_.level);
    const Float facing = dot(match.normal, estimate_.view_from_frame.linear(own.normal));
    const Int inlier = (magnitude(distance) < kInlierSigmas * sigma) & (facing > kMinFacing);
    sums[kEvidence] += credit;
    sums[kInliers] += only(inlier, credit);
    sums[kSquaredError] += only(inlier, credit * distance * distance);
    sums[kOccluders] += only(distance > kOccluderSigmas * sigma, credit);
    const Float reach = coarseness * (kReachPerMetre * own.depth + kInlierSigmas * sigma);
    const Int paired = overlaps & (facing >= kMinFacing) & (magnitude(offset.z) <= reach);
    if (!Lanes::any(paired)) return;

    // Cauchy's weight.
    const Float weight = quick_divide(
        one(), sigma * sigma + squared(quick_divide(distance, splat<Float>(estimate_.spread))));
    // Depth errs along the ray, which matters less to a surface seen at a slant.
    const Float slant = 0.2F + magnitude(dot(match.normal, normalized<Lanes>(point)));
    const Float trust =
        greater(standing, splat<Float>(0.1F)) * kLeastTrust + (1 - kLeastTrust) * credit;
    const Float plane_weight = only(paired, quick_divide(weight * trust, slant * slant));
    const Vec3<Float> held = each(point, [&](Float value) { return only(paired, value); });
    Term<Float>{held, match.normal, only(paired, distance), plane_weight}.add_to(sums);
    sums[kWeight] += plane_weight;
    const Int colored = paired & (own.intensity >= 0.0F) & (match.intensity >= 0.0F);
    if (Lanes::any(colored)) {
      add_intensity(colored, own, match, held, u, v, weight * sigma * sigma * credit, sums);
    }
  }

 private:
  static constexpr float kInlierSigmas = 3;
  static constexpr float kOccluderSigmas = 9;
  /// The cosine between the normals of a pair.
  static constexpr float kMinFacing = 0.5F;
  /// How far apart in depth a pair may be, beyond its noise.
  static constexpr float kReachPerMetre = 0.03F;
  /// In surface that the map has only just seen, which may be a passer-by.
  static constexpr float kLeastTrust = 0.05F;
  /// In intensity per pixel.
  static constexpr float kGradientNoise = 0.006F;

  VOXWELD_INLINE static Float one() { return splat<Float>(1.0F); }

  /// Lanes that have dropped out may hold anything, even NaN, so they are not just weighted by 0.
  VOXWELD_INLINE static Float only(Int wanted, Float value) { return wanted ? value : Float{}; }

  /// 1 for surface that has the wanted confidence, and falling steeply below it.
  VOXWELD_INLINE Float standing_of(Float confidence) const {
    const Int unsure = confidence < estimate_.wanted_confidence;
    if (!Lanes::any(unsure)) return one();
    const Float share = quick_divide(confidence, splat<Float>(estimate_.wanted_confidence));
    return unsure ? squared(squared(share)) : one();
  }

  VOXWELD_INLINE void add_intensity(Int colored, const SurfelOf<Float>& own,
                                    const SurfelOf<Float>& match, const Vec3<Float>& point, Float u,
                                    Float v, Float trust, SumsOf<Float>& sums) const {
    // The match has a gradient, so it is not on the border and these four pixels exist.
    const Float from_left = only(colored, u - 0.5F);
    const Float from_top = only(colored, v - 0.5F);
    const Int left = Lanes::to_int(from_left);
    const Int top = Lanes::to_int(from_top);
    const Float a = Lanes::read(view_.samples, left, top).intensity;
    const Float b = Lanes::read(view_.samples, left + 1, top).intensity;
    const Float c = Lanes::read(view_.samples, left, top + 1).intensity;
    const Float d = Lanes::read(view_.samples, left + 1, top + 1).intensity;
    colored &= lesser(lesser(a, b), lesser(c, d)) >= 0.0F;
    if (!Lanes::any(colored)) return;
    trust = only(colored, trust);
    const Float right_share = from_left - Lanes::to_float(left);
    const Float upper = a + (b - a) * right_share;
    const Float lower = c + (d - c) * right_share;
    const Float mapped = upper + (lower - upper) * (from_top - Lanes::to_float(top)) - 0.5F;
    const Float seen = own.intensity - 0.5F;
    sums[kColored] += trust;
    sums[kMapMean] += trust * mapped;
    sums[kFrameMean] += trust * seen;
    sums[kMapSquare] += trust * mapped * mapped;
    sums[kFrameSquare] += trust * seen * seen;
    sums[kProduct] += trust * mapped * seen;

    // Noise has gradients too, but the frame's and the map's do not agree.
    const Float own_x = estimate_.gain * own.gradient_x;
    const Float own_y = estimate_.gain * own.gradient_y;
    const Float coherence =
        quick_divide(greater(own_x * match.gradient_x + own_y * match.gradient_y, Float{}),
                     0.5F * (squared(own_x) + squared(own_y) + squared(match.gradient_x) +
                             squared(match.gradient_y)) +
                         squared(kGradientNoise));
    const Float residual = mapped - (estimate_.gain * seen + estimate_.bias);
    const Float inverse_z = only(colored, quick_divide(one(), point.z));
    const Float along_x = match.gradient_x * view_.camera.fx * inverse_z;
    const Float along_y = match.gradient_y * view_.camera.fy * inverse_z;
    const Vec3<Float> direction{along_x, along_y,
                                -(along_x * point.x + along_y * point.y) * inverse_z};
    const Float weight = quick_divide(
        estimate_.color_weight * trust * squared(coherence) * estimate_.intensity_weight,
        1.0F + 0.25F * residual * residual * estimate_.intensity_weight);
    Term<Float>{point, direction, residual, weight}.add_to(sums);
  }

  const Level& frame_;
  const Level& view_;
  const Estimate& estimate_;
  float voxel_size_;
};

}  // namespace voxweld
