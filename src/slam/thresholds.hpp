#pragma once

#include <cstddef>

#include "tracking/fit.hpp"

namespace voxweld::slam {

/// Every figure by which loops are closed. Distances between poses are separations, and *travel* is
/// their sum along a path: docs/tracking.md defines them.
struct Limits {
  // The front end.

  /// The tracking map forgets what it last saw this much travel ago, so that a return to a place
  /// is measured as a loop, and not dragged onto the old surface. Keyframes farther apart than this
  /// make a loop.
  static constexpr double kMapTravel = 3;
  /// It does so at this interval.
  static constexpr double kForgetTravel = 1;
  /// After this many lost frames, which is more than a place takes to hold, a new segment begins.
  static constexpr std::size_t kLostFrames = 4;
  /// About five degrees, so that each keyframe overlaps several others.
  static constexpr double kKeyframeSpacing = 0.08;
  /// A part with fewer frames is a hand over the lens or a blur, and no scan.
  static constexpr std::size_t kLeastSegmentFrames = 10;

  // The shutter.

  /// Frames are compared with the one so many before: a hand's velocity has changed by then.
  static constexpr std::size_t kShutterFrames = 4;
  /// Less than this, as a separation for each frame, shears a thumbnail too little to see.
  static constexpr float kLeastVelocityChange = 0.005F;
  /// A pair counts if so many pixels give the readout with this inverse variance.
  static constexpr std::size_t kLeastShutterPixels = 200;
  static constexpr double kLeastShutterCertainty = 1;
  /// The readout is taken from the first count of them on, and is final with the second.
  static constexpr std::size_t kLeastShutterMeasurements = 12;
  static constexpr std::size_t kShutterMeasurements = 200;
  /// It must be this long, and this many standard errors, or else the shutter counts as global.
  static constexpr double kLeastReadout = 0.25;
  static constexpr double kShutterSigmas = 3;

  // Pairs of keyframes.

  /// Farther apart, they share too little.
  static constexpr double kPairReach = 0.6;
  /// Each keyframe is aligned with the one before it, and with this many others.
  static constexpr std::size_t kPairs = 3;
  /// What a pair must show where the path vouches for it.
  static constexpr float kPairOverlap = 0.25F;
  static constexpr float kPairAgreement = 0.85F;
  static constexpr float kPairCorrelation = 0.5F;
  /// Where colour has given way to good depth further than this, it has nothing to add.
  static constexpr float kLeastColorScale = 0.01F;
  /// A keyframe that took the noise for this many times the scan's least is aligned again.
  static constexpr float kOverratedNoise = 1.5F;
  /// The two directions must agree this closely, and end this near to where the path has them.
  static constexpr double kMostAsymmetry = 0.015;
  static constexpr double kMostCorrection = 0.1;
  /// A calibration's errors grow with the way between two views. At this one, they halve the
  /// weight.
  static constexpr double kShortBaseline = 0.1;
  /// An edge that is this far off in the end is dropped.
  static constexpr double kEdgeTolerance = 0.01;
  /// What the tracker's step counts for beside the pair's own alignment.
  static constexpr double kOdometryWeight = 1.5;
  /// In every direction it counts at least like this share of a frame's pixels, unless it coasted.
  static constexpr double kLeastOdometry = 0.001;
  static constexpr double kCoastedOdometry = 1e-5;

  // Loops that the path does not foresee.

  /// Of the keyframes with the nearest gist so many are slid over, and the best few aligned.
  static constexpr std::size_t kSlidKeyframes = 24;
  static constexpr float kLeastLikeness = 0.3F;
  static constexpr std::size_t kLoopTries = 2;
  /// What a pair must show with nothing to vouch for it.
  static constexpr float kLoopOverlap = 0.4F;
  static constexpr float kLoopCorrelation = 0.7F;
  /// The share of either frame that may lie well off the other's surface.
  static constexpr float kLoopOutliers = 0.05F;
  /// A loop may correct this share of the shortest travel round it. A twin room asks for far more.
  static constexpr double kMostDrift = 0.05;
  /// So many other keyframes must fit where a loop puts them.
  static constexpr std::size_t kLoopWitnesses = 2;

  // The cost of a long scan.

  /// A keyframe that fits an old one this near is a repeat, and only its pose is kept.
  static constexpr double kRepeatReach = 0.2;
  /// Repeats are linked with each other in runs of so many.
  static constexpr std::size_t kSubmapKeyframes = 32;
  /// A loop that moves its keyframe by this much asks for all poses to be solved again,
  static constexpr double kStrain = 0.015;
  /// but only so often, which keeps the cost of all solutions in step with the keyframes.
  static constexpr std::size_t kLeastSolutionGap = 32;
  static constexpr std::size_t kSolutionsPerDoubling = 4;

  // The live map.

  /// The graph has the time of so many frames for each answer.
  static constexpr std::size_t kGraphLag = 30;
  /// With each frame, the poses of so many others are compared with where they were fused.
  static constexpr std::size_t kExaminedFrames = 16;
  /// One whose surface is farther off than this is moved.
  static constexpr double kMisplacedVoxels = 1;
};

inline bool holds_near_path(const Fit& fit) {
  return fit.overlap_share > Limits::kPairOverlap && fit.agreement > Limits::kPairAgreement &&
         fit.correlation > Limits::kPairCorrelation;
}

}  // namespace voxweld::slam
