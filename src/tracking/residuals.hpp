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

struct Sums {
  float values[kSumCount];

  VOXWELD_INLINE float& operator[](int index) { return values[index]; }
  VOXWELD_INLINE float operator[](int index) const { return values[index]; }
};

/// How many of the sums, from the first, are the Hessian and the gradient.
inline constexpr int kTermSums = kWeight;

/// A residual that grows along `direction` as `point` moves, or a SIMD pack of them.
template <class Float>
struct Term {
  Vec3<Float> point;
  Vec3<Float> direction;
  Float residual;
  Float weight;

  VOXWELD_INLINE void add_to(Float* sums) const {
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
VOXWELD_INLINE float depth_sigma(float depth, float voxel_size) {
  return 0.4F * greater(voxel_size, 0.01F) + 0.003F * depth * depth;
}

class PixelResiduals {
 public:
  VOXWELD_INLINE PixelResiduals(const Level& frame, const Level& view, const Estimate& estimate,
                                float voxel_size)
      : frame_(frame), view_(view), estimate_(estimate), voxel_size_(voxel_size) {}

  /// Hands the pixel's Terms to `add_term`, and adds to the other sums itself.
  template <class AddTerm>
  VOXWELD_INLINE void add(int x, int y, Sums& sums, AddTerm& add_term) const {
    const Surfel own = at(frame_.surfels, x, y);
    if (own.depth <= 0) {
      if (estimate_.level == 0) add_outline(x, y, sums);
      return;
    }
    sums[kUsable] += 1;
    sums[kDepth] += own.depth;

    const Vec3f ray = frame_.camera.pixel_ray(x, y);
    const Vec3f point = estimate_.view_from_frame * (ray * own.depth);
    const Pinhole& camera = view_.camera;
    const float inverse_z = quick_divide(1, point.z);
    const float u = point.x * inverse_z * camera.fx + camera.cx;
    const float v = point.y * inverse_z * camera.fy + camera.cy;
    if (!(point.z > 0 && u >= 0 && v >= 0 && u < static_cast<float>(view_.surfels.cols) &&
          v < static_cast<float>(view_.surfels.rows))) {
      return;
    }
    const auto column = static_cast<int>(u);
    const auto row = static_cast<int>(v);
    const Surfel match = at(view_.surfels, column, row);
    if (match.depth <= 0) return;
    sums[kOverlap] += 1;
    sums[kConfidence] += match.confidence;
    const float standing = standing_of(match.confidence);
    const float credit = standing * match.confidence;

    const Vec3f offset = point - camera.pixel_ray(column, row) * match.depth;
    const float distance = dot(match.normal, offset);
    const float sigma = depth_sigma(own.depth, voxel_size_);
    const auto coarseness = static_cast<float>(1 << estimate_.level);
    const float facing = dot(match.normal, estimate_.view_from_frame.linear(own.normal));
    const bool inlier = fabsf(distance) < kInlierSigmas * sigma && facing > kMinFacing;
    sums[kEvidence] += credit;
    sums[kInliers] += inlier ? credit : 0.0F;
    sums[kSquaredError] += inlier ? credit * distance * distance : 0.0F;
    sums[kOccluders] += distance > kOccluderSigmas * sigma ? credit : 0.0F;
    const float reach = coarseness * (kReachPerMetre * own.depth + kInlierSigmas * sigma);
    if (facing < kMinFacing || fabsf(offset.z) > reach) return;

    // Cauchy's weight.
    const float weight =
        quick_divide(1, sigma * sigma + squared(quick_divide(distance, estimate_.spread)));
    // Depth errs along the ray, which matters less to a surface seen at a slant.
    const float slant = 0.2F + fabsf(dot(match.normal, normalized(point)));
    const float trust = greater(standing, 0.1F) * kLeastTrust + (1 - kLeastTrust) * credit;
    const float plane_weight = quick_divide(weight * trust, slant * slant);
    add_term(Term<float>{point, match.normal, distance, plane_weight});
    sums[kWeight] += plane_weight;
    if (own.intensity >= 0 && match.intensity >= 0) {
      add_intensity(own, match, point, u, v, weight * sigma * sigma * credit, sums, add_term);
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

  /// 1 for surface that has the wanted confidence, and falling steeply below it.
  VOXWELD_INLINE float standing_of(float confidence) const {
    if (confidence >= estimate_.wanted_confidence) return 1;
    return squared(squared(quick_divide(confidence, estimate_.wanted_confidence)));
  }

  /// Things mostly differ in colour from what is behind them. So if the colour is registered, its
  /// contrast peaks where the depth jumps.
  VOXWELD_INLINE void add_outline(int x, int y, Sums& sums) const {
    const Image<Sample>& samples = frame_.samples;
    if (!contains(samples, x - 3, y - 3) || !contains(samples, x + 3, y + 3)) return;
    VOXWELD_UNROLL
    for (int dy = 0; dy < 2; ++dy) {
      const int dx = 1 - dy;
      const Sample before = at(samples, x - dx, y - dy);
      const Sample after = at(samples, x + dx, y + dy);
      const float first = at(samples, x - 3 * dx, y - 3 * dy).intensity;
      const float last = at(samples, x + 3 * dx, y + 3 * dy).intensity;
      if (lesser(lesser(first, last), lesser(before.intensity, after.intensity)) < 0 ||
          fabsf(after.depth - before.depth) <
              2 * surface_tolerance(frame_.camera, 1) * after.depth) {
        continue;
      }
      // A wrong focal length shows only away from the centre.
      const int from_centre = dx * (2 * x - samples.cols) + dy * (2 * y - samples.rows);
      const float weight =
          squared(quick_divide(static_cast<float>(from_centre), static_cast<float>(samples.cols)));
      sums[kOnOutlines] += weight * fabsf(after.intensity - before.intensity);
      sums[kOffOutlines] +=
          0.5F * weight * (fabsf(before.intensity - first) + fabsf(last - after.intensity));
    }
  }

  template <class AddTerm>
  VOXWELD_INLINE void add_intensity(const Surfel& own, const Surfel& match, const Vec3f& point,
                                    float u, float v, float trust, Sums& sums,
                                    AddTerm& add_term) const {
    // The match has a gradient, so it is not on the border and these four pixels exist.
    const auto left = static_cast<int>(u - 0.5F);
    const auto top = static_cast<int>(v - 0.5F);
    const float a = at(view_.samples, left, top).intensity;
    const float b = at(view_.samples, left + 1, top).intensity;
    const float c = at(view_.samples, left, top + 1).intensity;
    const float d = at(view_.samples, left + 1, top + 1).intensity;
    if (lesser(lesser(a, b), lesser(c, d)) < 0) return;
    const float right_share = u - 0.5F - static_cast<float>(left);
    const float upper = a + (b - a) * right_share;
    const float lower = c + (d - c) * right_share;
    const float mapped = upper + (lower - upper) * (v - 0.5F - static_cast<float>(top)) - 0.5F;
    const float seen = own.intensity - 0.5F;
    sums[kColored] += trust;
    sums[kMapMean] += trust * mapped;
    sums[kFrameMean] += trust * seen;
    sums[kMapSquare] += trust * mapped * mapped;
    sums[kFrameSquare] += trust * seen * seen;
    sums[kProduct] += trust * mapped * seen;

    // Noise has gradients too, but the frame's and the map's do not agree.
    const float own_x = estimate_.gain * own.gradient_x;
    const float own_y = estimate_.gain * own.gradient_y;
    const float coherence =
        quick_divide(greater(own_x * match.gradient_x + own_y * match.gradient_y, 0.0F),
                     0.5F * (squared(own_x) + squared(own_y) + squared(match.gradient_x) +
                             squared(match.gradient_y)) +
                         squared(kGradientNoise));
    const float residual = mapped - (estimate_.gain * seen + estimate_.bias);
    const float inverse_z = quick_divide(1, point.z);
    const float along_x = match.gradient_x * view_.camera.fx * inverse_z;
    const float along_y = match.gradient_y * view_.camera.fy * inverse_z;
    const Vec3f direction{along_x, along_y, -(along_x * point.x + along_y * point.y) * inverse_z};
    const float weight = quick_divide(
        estimate_.color_weight * trust * squared(coherence) * estimate_.intensity_weight,
        1 + 0.25F * residual * residual * estimate_.intensity_weight);
    add_term(Term<float>{point, direction, residual, weight});
  }

  const Level& frame_;
  const Level& view_;
  const Estimate& estimate_;
  float voxel_size_;
};

}  // namespace voxweld
