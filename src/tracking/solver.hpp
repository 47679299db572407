// Coarse-to-fine Gauss-Newton. It runs wherever the sums are, so a GPU never waits for the host.
#pragma once

#include "tracking/cholesky.hpp"
#include "tracking/residuals.hpp"

namespace voxweld {

/// How a frame fits the map, at the end of one alignment.
struct Fit {
  Affine3d world_from_camera;
  float usable_share;    ///< Of the frame's pixels, those with a normal.
  float overlap_share;   ///< Of those, the ones that fall on the map's surface.
  float inlier_share;    ///< Of those, the ones that agree with it,
  float occluder_share;  ///< and the ones well in front of it.
  /// Inliers, of the overlap without the occluders: those are no evidence against the pose.
  float agreement;
  float residual;
  /// Of the intensities; 1 where either side is too plain to tell.
  float correlation;
  /// How far the scene moved from where the guess had it, over its depth.
  float correction;
  float last_step;
  /// The intensity contrast on the frame's depth edges and beside them, over its pixels.
  float on_outlines, off_outlines;
  int iterations;
  bool degenerate;

  /// Good enough to fuse without a second look.
  VOXWELD_INLINE bool confident() const {
    return usable_share >= kMinUsableShare && overlap_share > 0.4F && agreement > 0.8F &&
           inlier_share > 0.65F && correlation > 0.5F && correction < 0.1F && last_step < 3e-3F;
  }

  static constexpr float kMinUsableShare = 0.02F;
};

/// A depth camera's errors bend whole regions alike, so more pixels do not average them out, and
/// registered colour holds a pose better than its noise suggests. Colour that comes through a
/// calibration may have such errors itself: it only holds the directions that depth leaves weak.
enum class ColorRole { leading, supporting };

/// What the frames so far have shown about how to weigh the next.
struct Policy {
  ColorRole color_role;
  /// Something has been moving, so surface that is younger than the rest may well be that.
  bool wary;
};

class Solver {
 public:
  VOXWELD_INLINE void start(const Policy& policy) {
    estimate.view_from_frame = Affine3f::identity();
    estimate.level = kLevels - 1;
    estimate.gain = 1;
    estimate.bias = 0;
    estimate.intensity_weight = 0;
    estimate.color_weight =
        policy.color_role == ColorRole::leading ? kLeadingColor : kSupportingColor;
    estimate.spread = kSpread;
    estimate.wanted_confidence = 0;
    wary_ = policy.wary;
    turn_ = {0, 0, 0};
    turn_w_ = 1;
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
    if (wary_ && steps_ == 1) {
      // The first sums only show what confidence to want.
      settled = false;
    } else if (sums[kOverlap] >= kMinPairs && sums[kWeight] > 0) {
      const bool color_grew = !exposure_was_unknown && lean_on_color_if_weak(sums);
      step(sums);
      settled = !color_grew &&
                last_step_ < kSettledStep * static_cast<float>(1 << 2 * estimate.level) &&
                !(exposure_was_unknown && estimate.intensity_weight > 0);
    }
    // While most pixels disagree the pose is far off, and distant pairs must pull. Once most
    // agree, the rest are likelier to be something that moves.
    const float doubt = clamped((0.7F - agreement(sums)) * 2.5F, 0.0F, 1.0F);
    estimate.spread = kSpread * (1 + doubt * static_cast<float>((1 << 2 * estimate.level) - 1));
    const float mean_confidence = quick_divide(sums[kConfidence], greater(sums[kOverlap], 1.0F));
    if (wary_) estimate.wanted_confidence = mean_confidence;
    const int max_steps = estimate.level == kLevels - 1 ? 12 : 6;
    if (!settled && level_steps_ < max_steps) return;
    level_steps_ = 0;
    finished = estimate.level == 0;
    if (!finished) --estimate.level;
  }

  /// From the last sums. The view was rendered at `guess`.
  VOXWELD_INLINE Fit fit(const Sums& sums, const Affine3d& guess, int pixels) const {
    // Two steps of Newton's method bring the quaternion's length to 1 in double precision.
    Vec3d turn = turn_.as<double>();
    double turn_w = turn_w_;
    for (int i = 0; i < 2; ++i) {
      const double scale = 1.5 - 0.5 * (dot(turn, turn) + turn_w * turn_w);
      turn = turn * scale;
      turn_w *= scale;
    }
    const Vec3f& shift = estimate.view_from_frame.origin;
    const auto share = [](float part, float whole) { return part / greater(whole, 1e-6F); };
    Fit fit{};
    fit.world_from_camera = guess * Affine3d::rigid(turn, turn_w, shift.as<double>());
    fit.usable_share = share(sums[kUsable], static_cast<float>(pixels));
    fit.overlap_share = share(sums[kOverlap], sums[kUsable]);
    fit.inlier_share = share(sums[kInliers], sums[kEvidence]);
    fit.occluder_share = share(sums[kOccluders], sums[kEvidence]);
    fit.agreement = agreement(sums);
    fit.residual = sqrtf(share(sums[kSquaredError], sums[kInliers]));
    fit.correlation = Moments(sums).correlation();
    fit.last_step = last_step_;
    fit.on_outlines = share(sums[kOnOutlines], static_cast<float>(pixels));
    fit.off_outlines = share(sums[kOffOutlines], static_cast<float>(pixels));
    fit.iterations = steps_;
    fit.degenerate = true;
    if (sums[kWeight] > 0) {
      const System system(sums);
      fit.correction = sqrtf(4 * dot(turn_, turn_) + dot(shift, shift) / squared(system.depth));
      fit.degenerate = !Cholesky6(system.hessian, -kDegenerateShare).positive();
    }
    return fit;
  }

  Estimate estimate;
  bool finished;

 private:
  static constexpr float kMinPairs = 12;
  static constexpr float kSpread = 0.8F;
  static constexpr float kLeadingColor = 50;
  static constexpr float kSupportingColor = 0.1F;
  /// At level 0, in radians, or metres for each metre of depth.
  static constexpr float kSettledStep = 1.5e-4F;
  /// Eigenvalues of the System, below which a direction leans on colour, is reported as
  /// degenerate, and follows the guess.
  static constexpr float kWantsColorShare = 0.006F;
  static constexpr float kDegenerateShare = 0.003F;
  static constexpr float kWeakShare = 0.001F;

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
      constexpr float kPlainVariance = 0.02F * 0.02F;
      if (lesser(map_variance, frame_variance) < kPlainVariance) return 1;
      return covariance * quick_inverse_root(map_variance * frame_variance);
    }
  };

  VOXWELD_INLINE float agreement(const Sums& sums) const {
    // A wrong pose also puts much of a frame in front of the map, so only so much is excused.
    const float least_unhidden = (wary_ ? 0.4F : 0.6F) * sums[kEvidence];
    const float unhidden = greater(sums[kEvidence] - sums[kOccluders], least_unhidden);
    return quick_divide(sums[kInliers], greater(unhidden, 1e-6F));
  }

  /// Gives the frame's intensities the map's mean and contrast. What differs after that sets
  /// their weight, so colour that is badly registered, blurred or differently lit counts little.
  VOXWELD_INLINE void match_exposure(const Sums& sums) {
    constexpr float kNoiseVariance = 0.01F * 0.01F;
    estimate.intensity_weight = 0;
    if (sums[kColored] < kMinPairs) return;
    const Moments m(sums);
    const float gain = quick_inverse_root(
        quick_divide(m.frame_variance + kNoiseVariance, m.map_variance + kNoiseVariance));
    const float variance = m.map_variance + gain * (gain * m.frame_variance - 2 * m.covariance);
    estimate.gain = gain;
    estimate.bias = m.map_mean - gain * m.frame_mean;
    estimate.intensity_weight = quick_divide(1, greater(variance, 0.0F) + kNoiseVariance);
  }

  VOXWELD_INLINE bool lean_on_color_if_weak(const Sums& sums) {
    if (estimate.color_weight >= kLeadingColor ||
        Cholesky6(System(sums).hessian, -kWantsColorShare).positive()) {
      return false;
    }
    estimate.color_weight = lesser(4 * estimate.color_weight, kLeadingColor);
    return true;
  }

  /// With P = w (H + w)^-1, which keeps the directions weaker than w and little else, the step
  /// is the damped Gauss-Newton step minus P^3 times the way from the guess. Weak directions so
  /// return to the guess, and strong ones feel no pull at all.
  VOXWELD_INLINE void step(const Sums& sums) {
    System system(sums);
    const Cholesky6 damped(system.hessian, kWeakShare);
    const Vec3f shift = estimate.view_from_frame.origin * quick_divide(1, system.depth);
    float pull[6] = {2 * turn_.x, 2 * turn_.y, 2 * turn_.z, shift.x, shift.y, shift.z};
    damped.solve(pull);
    damped.solve(pull);
    float* delta = system.gradient;
    VOXWELD_UNROLL
    for (int i = 0; i < 6; ++i)
      delta[i] = -delta[i] - kWeakShare * kWeakShare * kWeakShare * pull[i];
    damped.solve(delta);

    const Vec3f half_turn = Vec3f{delta[0], delta[1], delta[2]} * 0.5F;
    const Vec3f move{delta[3], delta[4], delta[5]};
    const float size = sqrtf(4 * dot(half_turn, half_turn) + dot(move, move));
    last_step_ = size < 1 ? size : 1;
    if (!damped.positive() || !(size < 1)) return;

    const Vec3f turn = turn_ + half_turn * turn_w_ + cross(half_turn, turn_);
    const float turn_w = turn_w_ - dot(half_turn, turn_);
    const float scale = quick_inverse_root(dot(turn, turn) + turn_w * turn_w);
    turn_ = turn * scale;
    turn_w_ = turn_w * scale;
    const Vec3f& origin = estimate.view_from_frame.origin;
    estimate.view_from_frame = Affine3f::rigid(
        turn_, turn_w_, origin + cross(half_turn, origin) * 2 + move * system.depth);
  }

  /// The rotation, as a unit quaternion.
  Vec3f turn_;
  float turn_w_;
  int level_steps_;
  int steps_;
  float last_step_;
  bool wary_;
};

}  // namespace voxweld
