// The steps of coarse-to-fine Gauss-Newton. It runs wherever the sums are, so a GPU never waits for
// the host.
#pragma once

#include "tracking/accumulate.hpp"
#include "tracking/cholesky.hpp"
#include "tracking/fit.hpp"

namespace voxweld {

class Solver {
 public:
  /// `from` is the guess at view_from_frame. It is the identity for a view that was rendered there.
  VOXWELD_INLINE void start(const AlignOptions& options,
                            const Affine3f& from = Affine3f::identity()) {
    estimate.view_from_frame = start_ = from;
    shift_ = {0, 0, 0};
    estimate.level = kLevels - 1;
    estimate.gain = 1;
    estimate.bias = 0;
    estimate.intensity_weight = 0;
    estimate.gradient_variance = 1;
    estimate.color_weight = options.color_scale * (options.color_role == ColorRole::leading
                                                       ? Thresholds::kLeadingColor
                                                       : Thresholds::kSupportingColor);
    estimate.cauchy_scale = Thresholds::kCauchyScale;
    estimate.wanted_confidence = 0;
    dynamic_scene_ = options.dynamic_scene;
    position_prior_ = options.position_prior;
    rotation_ = {0, 0, 0};
    rotation_w_ = 1;
    level_steps_ = 0;
    steps_ = 0;
    last_step_ = 0;
    finished = false;
  }

  /// Takes one step from the sums at `estimate`.
  VOXWELD_INLINE void advance(const Sums& sums) {
    ++steps_;
    ++level_steps_;
    const bool exposure_was_unknown = estimate.intensity_weight == 0;
    match_exposure(sums);
    bool settled = true;
    if (dynamic_scene_ && steps_ == 1) {
      // The first sums only show what confidence to want.
      settled = false;
    } else if (sums[kOverlap] >= Thresholds::kMinPairs && sums[kWeight] > 0) {
      const bool color_grew = !exposure_was_unknown && lean_on_color_if_weak(sums);
      step(sums);
      settled =
          !color_grew &&
          last_step_ < Thresholds::kSettledStep * static_cast<float>(1 << 2 * estimate.level) &&
          !(exposure_was_unknown && estimate.intensity_weight > 0);
    }
    // While most pixels disagree the pose is far off, and distant pairs must pull. Once most
    // agree, the rest are likelier to be something that moves.
    const float far_off =
        clamped((Thresholds::kFarOffAgreement - agreement(sums)) * 2.5F, 0.0F, 1.0F);
    estimate.cauchy_scale = Thresholds::kCauchyScale *
                            (1 + far_off * static_cast<float>((1 << 2 * estimate.level) - 1));
    const float mean_confidence = quick_divide(sums[kConfidence], greater(sums[kOverlap], 1.0F));
    if (dynamic_scene_) estimate.wanted_confidence = mean_confidence;
    const int max_steps =
        estimate.level == kLevels - 1 ? Thresholds::kMaxCoarseSteps : Thresholds::kMaxFineSteps;
    if (!settled && level_steps_ < max_steps) return;
    level_steps_ = 0;
    finished = estimate.level == 0;
    if (!finished) --estimate.level;
  }

  /// From the last sums. Its pose is `guess` times the way from the start.
  VOXWELD_INLINE Fit fit(const Sums& sums, const Affine3d& guess, int pixels) const {
    // Two steps of Newton's method bring the quaternion's length to 1 in double precision.
    Vec3d rotation = rotation_.as<double>();
    double rotation_w = rotation_w_;
    for (int i = 0; i < 2; ++i) {
      const double scale = 1.5 - 0.5 * (dot(rotation, rotation) + rotation_w * rotation_w);
      rotation = rotation * scale;
      rotation_w *= scale;
    }
    const auto share = [](float part, float whole) { return part / greater(whole, 1e-6F); };
    Fit fit{};
    fit.world_from_camera = guess * Affine3d::rigid(rotation, rotation_w, shift_.as<double>());
    fit.usable_share = share(sums[kUsable], static_cast<float>(pixels));
    fit.overlap_share = share(sums[kOverlap], sums[kUsable]);
    fit.inlier_share = share(sums[kInliers], sums[kEvidence]);
    fit.occluder_share = share(sums[kOccluders], sums[kEvidence]);
    fit.seen_through_share = share(sums[kSeenThrough], sums[kEvidence]);
    fit.depth = share(sums[kDepth], sums[kUsable]);
    fit.mean_error = share(sums[kAbsoluteError], sums[kInliers]);
    fit.mean_squared_depth = share(sums[kSquaredDepth], sums[kInliers]);
    fit.agreement = agreement(sums);
    fit.residual = sqrtf(share(sums[kSquaredError], sums[kInliers]));
    fit.correlation = Moments(sums).correlation();
    fit.last_step = last_step_;
    fit.on_outlines = share(sums[kOnOutlines], static_cast<float>(pixels));
    fit.off_outlines = share(sums[kOffOutlines], static_cast<float>(pixels));
    fit.iterations = steps_;
    fit.degenerate = fit.coasts = true;
    if (sums[kWeight] > 0) {
      const System system(sums);
      fit.correction =
          sqrtf(4 * dot(rotation_, rotation_) + dot(shift_, shift_) / squared(system.depth));
      fit.degenerate = !Cholesky6(system.hessian, -Thresholds::kDegenerateShare).positive();
      fit.coasts =
          fit.degenerate && !Cholesky6(system.hessian, -Thresholds::kCoastShare).positive();
    }
    return fit;
  }

  Estimate estimate;
  bool finished;

 private:
  /// The normal equations over the total weight, with translations in units of the mean depth.
  /// An eigenvalue is then about the share of the pixels that hold its direction.
  struct System {
    float depth;
    float hessian[21];
    float gradient[6];

    VOXWELD_INLINE explicit System(const Sums& sums)
        : depth(quick_divide(sums[kDepth], sums[kUsable])) {
      const float inverse_depth = quick_divide(1, depth);
      const float inverse_weight = quick_divide(1, sums[kWeight]);
      VOXWELD_UNROLL
      for (int i = 0; i < 6; ++i) {
        const float row_scale = i < 3 ? inverse_weight * inverse_depth : inverse_weight;
        VOXWELD_UNROLL
        for (int j = 0; j <= i; ++j) {
          const int index = Cholesky6::index(i, j);
          hessian[index] = sums[kHessian + index] * (j < 3 ? row_scale * inverse_depth : row_scale);
        }
        gradient[i] = sums[kGradient + i] * (row_scale * inverse_depth);
      }
    }

    /// Adds the cost of `offset`, the way from the guess.
    VOXWELD_INLINE void hold(const float* offset, float weight) {
      VOXWELD_UNROLL
      for (int i = 0; i < 6; ++i) {
        const float own = i < 3 ? Thresholds::kRotationPrior * weight : weight;
        hessian[Cholesky6::index(i, i)] += own;
        gradient[i] += own * offset[i];
      }
    }
  };

  struct Moments {
    float map_mean, frame_mean, map_variance, frame_variance, covariance;

    VOXWELD_INLINE explicit Moments(const Sums& sums) {
      const float inverse = quick_divide(1, greater(sums[kColored], 1e-6F));
      map_mean = sums[kMapMean] * inverse;
      frame_mean = sums[kFrameMean] * inverse;
      map_variance = greater(sums[kMapSquare] * inverse - squared(map_mean), 0.0F);
      frame_variance = greater(sums[kFrameSquare] * inverse - squared(frame_mean), 0.0F);
      covariance = sums[kProduct] * inverse - map_mean * frame_mean;
    }

    VOXWELD_INLINE float correlation() const {
      if (lesser(map_variance, frame_variance) < squared(Thresholds::kPlainDeviation)) return 1;
      return covariance * quick_inverse_root(map_variance * frame_variance);
    }
  };

  VOXWELD_INLINE float agreement(const Sums& sums) const {
    const float least_unhidden =
        (dynamic_scene_ ? Thresholds::kLeastUnhiddenDynamic : Thresholds::kLeastUnhiddenStatic) *
        sums[kEvidence];
    const float unhidden = greater(sums[kEvidence] - sums[kOccluders], least_unhidden);
    return quick_divide(sums[kInliers], greater(unhidden, 1e-6F));
  }

  /// Gives the frame's intensities the map's mean and contrast. What differs after that sets
  /// their weight, so colour that is badly registered, blurred or differently lit counts little.
  VOXWELD_INLINE void match_exposure(const Sums& sums) {
    constexpr float kNoiseVariance = Thresholds::kIntensityNoise * Thresholds::kIntensityNoise;
    estimate.intensity_weight = 0;
    if (sums[kColored] < Thresholds::kMinPairs) return;
    const Moments m(sums);
    const float gain = quick_inverse_root(
        quick_divide(m.frame_variance + kNoiseVariance, m.map_variance + kNoiseVariance));
    const float variance = m.map_variance + gain * (gain * m.frame_variance - 2 * m.covariance);
    estimate.gain = gain;
    estimate.bias = m.map_mean - gain * m.frame_mean;
    const float difference_variance = greater(variance, 0.0F) + kNoiseVariance;
    estimate.intensity_weight = quick_divide(1, difference_variance);
    estimate.gradient_variance = greater(squared(Thresholds::kGradientNoise) * difference_variance,
                                         squared(Thresholds::kLeastGradientNoise));
  }

  VOXWELD_INLINE bool lean_on_color_if_weak(const Sums& sums) {
    if (estimate.color_weight >= Thresholds::kMostColor ||
        Cholesky6(System(sums).hessian, -Thresholds::kWantsColorShare).positive()) {
      return false;
    }
    estimate.color_weight = lesser(4 * estimate.color_weight, Thresholds::kMostColor);
    return true;
  }

  /// With P = w (H + w)^-1, which keeps the directions weaker than w and little else, the step
  /// is the damped Gauss-Newton step minus P^3 times the way from the guess. Weak directions so
  /// return to the guess, and strong ones feel no pull at all.
  VOXWELD_INLINE void step(const Sums& sums) {
    System system(sums);
    constexpr float kDamping = Thresholds::kWeakShare;
    const Vec3f shift = shift_ * quick_divide(1, system.depth);
    float pull[6] = {2 * rotation_.x, 2 * rotation_.y, 2 * rotation_.z, shift.x, shift.y, shift.z};
    system.hold(pull, position_prior_);
    const Cholesky6 damped(system.hessian, kDamping);
    damped.solve(pull);
    damped.solve(pull);
    float* delta = system.gradient;
    VOXWELD_UNROLL
    for (int i = 0; i < 6; ++i) delta[i] = -delta[i] - kDamping * kDamping * kDamping * pull[i];
    damped.solve(delta);

    const Vec3f half_rotation = Vec3f{delta[0], delta[1], delta[2]} * 0.5F;
    const Vec3f move{delta[3], delta[4], delta[5]};
    const float size = sqrtf(4 * dot(half_rotation, half_rotation) + dot(move, move));
    last_step_ = size < 1 ? size : 1;
    if (!damped.positive() || !(size < 1)) return;

    const Vec3f rotation =
        rotation_ + half_rotation * rotation_w_ + cross(half_rotation, rotation_);
    const float rotation_w = rotation_w_ - dot(half_rotation, rotation_);
    const float scale = quick_inverse_root(dot(rotation, rotation) + rotation_w * rotation_w);
    rotation_ = rotation * scale;
    rotation_w_ = rotation_w * scale;
    shift_ = shift_ + cross(half_rotation, shift_) * 2 + move * system.depth;
    estimate.view_from_frame = Affine3f::rigid(rotation_, rotation_w_, shift_) * start_;
  }

  Affine3f start_;
  /// The way from there: a translation, and a rotation as a unit quaternion.
  Vec3f shift_;
  Vec3f rotation_;
  float rotation_w_;
  int level_steps_;
  int steps_;
  float last_step_;
  bool dynamic_scene_;
  float position_prior_;
};

}  // namespace voxweld
