// What an alignment takes and gives, and the verdicts on it.
#pragma once

#include "core/vector.hpp"
#include "tracking/thresholds.hpp"

namespace voxweld {

/// A depth camera's errors bend whole regions alike, so more pixels do not average them out, and
/// registered colour holds a pose better than its noise suggests. Colour that comes through a
/// calibration may have such errors itself: it only holds the directions that depth leaves weak.
enum class ColorRole { leading, supporting };

/// What the frames so far have shown about how to weigh the next.
struct AlignOptions {
  ColorRole color_role = ColorRole::supporting;
  /// Something has been moving, so surface that is younger than the rest may well be that.
  bool dynamic_scene = false;
};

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

  VOXWELD_INLINE bool has_depth() const { return usable_share >= Thresholds::kMinUsableShare; }

  VOXWELD_INLINE bool confident() const {
    using Limit = Thresholds::Confident;
    return has_depth() && overlap_share > Limit::kOverlap && agreement > Limit::kAgreement &&
           inlier_share > Limit::kInliers && correlation > Limit::kCorrelation &&
           correction < Limit::kCorrection && last_step < Limit::kLastStep;
  }

  [[nodiscard]] bool promising() const {
    using Limit = Thresholds::Promising;
    return overlap_share > Limit::kOverlap && agreement > Limit::kAgreement;
  }

  [[nodiscard]] bool holds_nearby() const {
    using Limit = Thresholds::Nearby;
    return overlap_share > Limit::kOverlap && agreement > Limit::kAgreement &&
           correlation > Limit::kCorrelation;
  }

  [[nodiscard]] bool holds_anywhere() const {
    using Limit = Thresholds::Anywhere;
    return overlap_share > Limit::kOverlap && inlier_share > Limit::kInliers &&
           correlation > Limit::kCorrelation && !degenerate;
  }
};

}  // namespace voxweld
