// What an alignment takes and gives, and the verdicts on it.
#pragma once

#include "core/vector.hpp"
#include "tracking/thresholds.hpp"

namespace voxweld {

/// A depth camera's errors bend whole regions alike, so more pixels do not average them out, and
/// registered colour holds a pose better than its noise suggests. Colour that comes through a
/// calibration may have such errors itself: it only holds the directions that depth leaves weak.
enum class ColorRole { leading, supporting };

/// The standard deviation of a pixel's distance from the map.
struct DepthNoise {
  /// The map's own.
  float floor = 0;
  /// A triangulating sensor's error grows with the square of depth.
  float growth = 0;

  template <class Float>
  VOXWELD_INLINE Float sigma(Float depth) const {
    return floor + growth * depth * depth;
  }
};

/// What the frames so far have shown about how to weigh the next.
struct AlignOptions {
  DepthNoise noise;
  /// Below 1 where depth has proved so good that colour must give way to it.
  float color_scale = 1;
  ColorRole color_role = ColorRole::supporting;
  /// Something has been moving, so surface that is younger than the rest may well be that.
  bool dynamic_scene = false;
  /// How firmly the guess holds the camera's position, as a share of the pixels would.
  float position_prior = 0;
};

/// How a frame fits the map, at the end of one alignment.
struct Fit {
  Affine3d world_from_camera;
  float usable_share;        ///< Of the frame's pixels, those with a normal.
  float overlap_share;       ///< Of those, the ones that fall on the map's surface.
  float inlier_share;        ///< Of those, the ones that agree with it,
  float occluder_share;      ///< the ones well in front of it,
  float seen_through_share;  ///< and the ones well behind it.
  /// Inliers, of the overlap without the occluders: those are no evidence against the pose.
  float agreement;
  /// Over the inliers: their RMS and their mean distance from the map, and their depth squared.
  float residual, mean_error, mean_squared_depth;
  /// The mean of the frame's.
  float depth;
  /// Of the intensities; 1 where either side is too plain to tell.
  float correlation;
  /// How far the scene moved from where the guess had it, over its depth.
  float correction;
  float last_step;
  /// The intensity contrast on the frame's depth edges and beside them, over its pixels.
  float on_outlines, off_outlines;
  int iterations;
  /// A direction is held only weakly, or so little that it followed the guess.
  bool degenerate, coasts;

  VOXWELD_INLINE bool has_depth() const { return usable_share >= Thresholds::kMinUsableShare; }

  VOXWELD_INLINE bool confident() const {
    using Limit = Thresholds::Confident;
    return has_depth() && overlap_share > Limit::kOverlap && agreement > Limit::kAgreement &&
           inlier_share > Limit::kInliers && correlation > Limit::kCorrelation &&
           correction < Limit::kCorrection && last_step < Limit::kLastStep;
  }

  VOXWELD_INLINE bool needs_no_second_look() const {
    return confident() && occluder_share <= Thresholds::kFewOccluders;
  }

  /// Whether all that is wrong with it could be things in front of the map.
  [[nodiscard]] bool sound_but_for_occluders() const {
    return inlier_share > Thresholds::kSoundShare * (1 - occluder_share) &&
           inlier_share > Thresholds::kLeastInliers &&
           correction < Thresholds::Confident::kCorrection;
  }

  [[nodiscard]] bool stands_out_from(const Fit& rival) const {
    return 1 - rival.inlier_share >
           Thresholds::kRivalMisfit * (1 - inlier_share) + Thresholds::kRivalMargin;
  }

  [[nodiscard]] bool meets_all_that_shows() const {
    using Limit = Thresholds::Sparse;
    return overlap_share > Limit::kOverlap && inlier_share > Limit::kInliers &&
           correlation > Thresholds::Confident::kCorrelation &&
           correction < Thresholds::kSteadyGuess && last_step < Thresholds::Confident::kLastStep;
  }

  [[nodiscard]] bool promising() const {
    using Limit = Thresholds::Promising;
    return overlap_share > Limit::kOverlap && agreement > Limit::kAgreement;
  }

  [[nodiscard]] bool worth_following() const {
    using Limit = Thresholds::Nearby;
    return promising() && correlation > Limit::kCorrelation &&
           seen_through_share < Limit::kSeenThrough;
  }

  /// Whether what is wrong with it could all be noise, if that were larger than was thought.
  [[nodiscard]] bool may_be_noise() const {
    return overlap_share > Thresholds::Confident::kOverlap &&
           occluder_share + seen_through_share < Thresholds::kStaticOccluderShare;
  }

  [[nodiscard]] bool holds_nearby() const {
    using Limit = Thresholds::Nearby;
    return worth_following() && overlap_share > Limit::kOverlap && agreement > Limit::kAgreement;
  }

  [[nodiscard]] bool holds_anywhere() const {
    using Limit = Thresholds::Anywhere;
    return overlap_share > Limit::kOverlap && occluder_share < Limit::kOccluders &&
           agreement > Limit::kAgreement && correlation > Limit::kCorrelation &&
           seen_through_share < Limit::kSeenThrough && correction < Limit::kCorrection &&
           last_step < Thresholds::Confident::kLastStep && !coasts;
  }
};

}  // namespace voxweld
