#pragma once

#include <cstddef>

namespace voxweld {

/// Every figure by which the tracker decides. They are compiled in, so that kernels keep them in
/// their instructions. docs/tracking.md defines the terms.
struct Thresholds {
  // The size of the problem.

  /// At level 0: about one for each voxel in view. More only cost time.
  static constexpr int kMaxPixels = 30000;
  /// The map is rendered this much past the frame's depth range, since the guess may be behind.
  static constexpr float kViewRange = 1.1F;
  /// Under this share of pixels with a normal, a frame holds too little to align or to fuse.
  static constexpr float kMinUsableShare = 0.02F;
  /// Twice the unknowns. Fewer pairs give no step, and no exposure.
  static constexpr float kMinPairs = 12;

  // Noise.

  /// The map's own error, in voxels.
  static constexpr float kMapSigmaVoxels = 0.4F;
  /// Until a fit has shown better, the sensor errs by 0.3 voxels at a depth of 100 voxels.
  static constexpr float kFirstGrowth = 3e-5F;
  /// The errors that neighbouring frames share do not show in a fit, so sigma is several times the
  /// inliers' mean distance from the map.
  static constexpr float kSigmasPerError = 6;
  /// The estimate falls faster than it rises, and so follows the best frames. The others also hold
  /// the pull of colour, which a larger sigma would only strengthen.
  static constexpr float kNoiseFall = 0.95F;
  static constexpr float kNoiseRise = 1.001F;
  /// The map is rough at first, so for this many fits it falls freely.
  static constexpr int kFitsToSettle = 6;
  /// Of the depth: about what its rounding leaves.
  static constexpr float kLeastRelativeSigma = 1e-4F;
  /// Of that sigma, the least that grows with depth.
  static constexpr float kLeastGrowthShare = 0.4F;
  /// Of the depth. A worse fit is no noise but a wrong calibration, which must not come to pass.
  static constexpr float kMostRelativeSigma = 0.025F;
  /// An image's least noise, of full intensity. The rest shows in each fit.
  static constexpr float kIntensityNoise = 0.01F;
  /// A gradient's noise, per pixel, as a share of the fit's intensity differences, and at least.
  static constexpr float kGradientNoise = 0.35F;
  static constexpr float kLeastGradientNoise = 0.006F;
  /// An image with less deviation than this is mostly noise, and its correlation means nothing.
  static constexpr float kPlainDeviation = 0.02F;

  // Pairs.

  /// Noise alone puts hardly any pixel farther from the surface.
  static constexpr float kInlierSigmas = 3;
  /// Farther in front of the map than this, a pixel shows something else, not a small error.
  static constexpr float kOccluderSigmas = 9;
  /// The cosine between the normals of a pair. Past 60 degrees they are of different surfaces.
  static constexpr float kMinFacing = 0.5F;
  /// How far apart in depth a pair may be beyond its noise, per metre: a frame's error of guess.
  static constexpr float kReachPerMetre = 0.03F;
  /// Surface that the map has only just seen may be a passer-by, but must still guide a turn.
  static constexpr float kLeastReliability = 0.05F;
  /// Where Cauchy's weight halves, in sigmas, once most pixels agree.
  static constexpr float kCauchyScale = 1.2F;
  /// Under this agreement the pose is far off, so the scale widens to let distant pairs pull.
  static constexpr float kFarOffAgreement = 0.7F;

  // Colour's weight beside depth's: see ColorRole.

  static constexpr float kLeadingColor = 20;
  static constexpr float kSupportingColor = 0.1F;
  /// The most that it grows to where depth leaves a direction weak.
  static constexpr float kMostColor = 50;
  /// The share of the shading that is taken out. In a still scene part of it lies on the surfaces,
  /// and helps. What moves casts shadows, and changes the exposure.
  static constexpr float kShadingWhileStill = 0.25F;
  static constexpr float kShadingAmidMotion = 1;
  /// Two frames from different poses share neither their vignetting nor their exposure.
  static constexpr float kShadingInPairs = 1;
  /// Colour leads in full where depth's sigma is this share of itself, as a consumer camera's does.
  /// Better depth is bent less, and colour gives way to it by the fourth power.
  static constexpr float kBentDepthSigma = 0.002F;
  /// Colour leads once the contrast on depth edges exceeds that beside them by this factor and
  /// this amount, which chance alone does not reach. Registration does not change, so the evidence
  /// fades slowly.
  static constexpr float kMinOutlineRatio = 1.1F;
  static constexpr float kMinOutlineEvidence = 2e-3F;
  static constexpr float kOutlineMemory = 0.999F;

  // Convergence. Steps are in radians, or metres for each metre of depth.

  /// A fiftieth of a pixel at level 0. Each coarser level settles at four times as much.
  static constexpr float kSettledStep = 1.5e-4F;
  /// The coarsest level covers the distance, and its steps cost least.
  static constexpr int kMaxCoarseSteps = 12;
  static constexpr int kMaxFineSteps = 6;
  /// Eigenvalues of the normalised system, each about the share of the pixels that hold a
  /// direction. Below them it leans on colour, is reported as degenerate, coasts, and follows the
  /// guess alone.
  static constexpr float kWantsColorShare = 0.006F;
  static constexpr float kDegenerateShare = 0.003F;
  static constexpr float kCoastShare = 0.002F;
  static constexpr float kWeakShare = 0.001F;

  // Movement in the scene.

  /// Hand-held scans of still rooms show less than this share of occluders.
  static constexpr float kStaticOccluderShare = 0.03F;
  /// That share, like other recent figures, is a mean over about five frames, so that one poor
  /// frame does not count.
  static constexpr float kRecentMemory = 0.8F;
  /// A wrong pose also puts much of a frame in front of the map, so at least this share of the
  /// overlap counts against the pose, in a still scene and in a dynamic one.
  static constexpr float kLeastUnhiddenStatic = 0.6F;
  static constexpr float kLeastUnhiddenDynamic = 0.4F;

  /// Fewer occluders are the outlines of still things, and start no search for what moves.
  static constexpr float kFewOccluders = 0.015F;
  /// That search needs a pose at which this share of the other pixels agrees, and this of all.
  static constexpr float kSoundShare = 0.6F;
  static constexpr float kLeastInliers = 0.2F;
  /// A keyframe saw past a point if it saw this many sigmas farther, and this share of the depth:
  /// more than drift and a coarse pixel explain.
  static constexpr float kFreeSigmas = 4;
  static constexpr float kFreeShare = 0.04F;
  /// Every third fused frame is kept, for the last second or two.
  static constexpr std::size_t kKeyframeInterval = 3;
  static constexpr std::size_t kRecentKeyframes = 16;
  /// What was there so many keyframes ago is still. Against newer ones, a slow body would be too.
  static constexpr std::size_t kStillKeyframes = 8;
  /// Fewer touching thumbnail pixels in free space are an outline, or noise.
  static constexpr std::size_t kLeastSeeds = 4;
  /// In a crowd, recent frames saw little but other people, so proof may be this many frames old.
  static constexpr int kGraceFrames = 35;
  /// A region spreads at most this many pixels from its proof, and by this share of their depth:
  /// over a body, but not far along the floor that it stands on.
  static constexpr int kMostGrowth = 8;
  static constexpr float kBodyDepthShare = 0.15F;
  /// If more of the view starts to move in one frame, it is the camera that did.
  static constexpr float kMostNewMotion = 0.3F;

  /// What little still shows past a crowd confuses a slide with a turn. A hand cannot slide as
  /// suddenly as it turns, so with half of the view hidden the guess holds the position like this
  /// share of the pixels. It holds no more firmly once less than the second share shows.
  static constexpr float kPositionPrior = 0.3F;
  static constexpr float kLeastShown = 0.2F;
  /// That is for a guess that has been erring by this little. A worse one holds less, by the
  /// square.
  static constexpr float kSteadyGuess = 0.02F;
  /// Only frames with less hidden than this show how it errs.
  static constexpr float kLittleHidden = 0.05F;
  /// The guess holds the rotation by this share of how it holds the position.
  static constexpr float kRotationPrior = 0.3F;

  // A poor start.

  /// A map of at most a second's frames is given up after this many lost ones, if those each show
  /// several times its surface, or show nearly as much and outnumber its frames several times.
  static constexpr int kStartFrames = 30;
  static constexpr int kFramesToRestart = 3;
  static constexpr float kRestartArea = 4;
  static constexpr float kLeastRestartArea = 0.5F;
  static constexpr int kRestartRatio = 4;

  // The motion prior.

  /// After more, the camera may be anywhere.
  static constexpr int kMaxMissedFrames = 3;
  /// A longer wait for a frame, in the usual intervals, is a gap. Sensors drop several.
  static constexpr double kGapIntervals = 10;
  /// The usual interval is the mean of the last ones, and unknown before the first few.
  static constexpr std::size_t kRecentIntervals = 16;
  static constexpr std::size_t kLeastIntervals = 8;
  /// Odometry errs by less between two frames that were fused, in radians plus distance over depth.
  static constexpr double kHintReach = 0.5;
  /// Coasting ends when the guesses' errors could add up to this separation: 6 degrees, or 20 cm at
  /// a depth of 2 m.
  static constexpr float kMostCoasting = 0.1F;
  /// Even a weak hold wears those errors down, so a steady camera never reaches that.
  static constexpr float kCoastingMemory = 0.95F;
  /// Without damping, a direction that nothing holds would run away.
  static constexpr double kVelocityKept = 0.97;

  // Verdicts. The less is known beforehand, the more a fit must show.

  /// To be fused without a second look: it agrees, has converged, and is still near the view that
  /// it was aligned with.
  struct Confident {
    static constexpr float kOverlap = 0.4F;
    static constexpr float kAgreement = 0.8F;
    static constexpr float kInliers = 0.65F;
    static constexpr float kCorrelation = 0.4F;
    static constexpr float kCorrection = 0.1F;
    static constexpr float kLastStep = 3e-3F;
  };
  /// The same in a map's first frames, for a fit that stays at the guess.
  struct Sparse {
    static constexpr float kOverlap = 0.05F;
    static constexpr float kInliers = 0.95F;
  };
  /// To be worth another alignment: most of some overlap agrees.
  struct Promising {
    static constexpr float kOverlap = 0.15F;
    static constexpr float kAgreement = 0.55F;
  };
  /// Near the prior, which vouches for the place, once the pose has settled.
  struct Nearby {
    static constexpr float kOverlap = 0.2F;
    static constexpr float kAgreement = 0.7F;
    static constexpr float kSeenThrough = 0.1F;
    static constexpr float kIntrusion = 0.1F;
    static constexpr float kCorrelation = 0.4F;
  };
  /// With no prior, where a similar corner could pass for this one. A few occluders are excused
  /// where no keyframe saw empty space, as the backs of things are. More are another desk's things.
  struct Anywhere {
    static constexpr float kOverlap = 0.4F;
    static constexpr float kSeenThrough = 0.03F;
    static constexpr float kIntrusion = 0.03F;
    static constexpr float kCorrection = 0.15F;
    static constexpr float kOccluders = 0.06F;
    static constexpr float kAgreement = 0.88F;
    static constexpr float kCorrelation = 0.65F;
  };

  /// Nor may such a fit, or one that far from the prior, miss by more than this many times what
  /// the scan's frames usually do, and this margin: a twin of the place fits well, but not as well.
  static constexpr float kUsualMisfits = 3;
  static constexpr float kUsualMargin = 0.1F;
  static constexpr float kUsualMemory = 0.95F;
  /// A separation from the prior that a hand hardly makes in one frame.
  static constexpr double kJump = 0.2;

  // The search. The counts bound what one lost frame can cost.

  /// A pose that a fresh view moves by less, under a pixel at level 0, has settled.
  static constexpr float kSettledCorrection = 0.005F;
  static constexpr int kNearbyAlignments = 3;
  static constexpr int kLostAlignments = 3;
  /// A place that only looks alike from one side gives itself away as the camera moves.
  static constexpr int kFramesToHold = 3;
  /// A hypothesis that is still converging gets this many more frames.
  static constexpr int kMostFailures = 1;
  /// The best, and its runner-up.
  static constexpr std::size_t kHypotheses = 2;
  /// A runner-up is sought among places with this share of the best likeness, and is beaten only
  /// with this many times the winner's outliers, and this much more.
  static constexpr float kRivalLikeness = 0.7F;
  static constexpr float kRivalMisfit = 2;
  static constexpr float kRivalMargin = 0.03F;
  /// Separations, in radians plus distance over depth. Alignment converges across the first, and
  /// takes poses within the second to the same end.
  static constexpr double kPlaceSpacing = 0.2;
  static constexpr double kSamePose = 0.25;
  /// A lost camera is mostly near where it was, so these are compared in every frame.
  static constexpr std::size_t kNearestPlaces = 8;
  static constexpr std::size_t kPlacesPerFrame = 32;
  static constexpr int kRendersPerFrame = 16;
  /// After so many others, a place that failed is tried again.
  static constexpr std::size_t kRestingPlaces = 12;
  /// The nearest keyframes that vote on whether a pose puts surface in empty space.
  static constexpr std::size_t kWitnessPlaces = 6;
  /// Views of different places reach this by chance.
  static constexpr float kLeastLikeness = 0.1F;
  /// Differences of log depth and of intensity at which thumbnail pixels no longer agree: about
  /// what a step between two places makes.
  static constexpr float kThumbnailDepthScale = 0.25F;
  static constexpr float kThumbnailIntensityScale = 0.4F;
  /// Mean depths whose logarithms differ within this range may be of one place, seen from a step
  /// nearer. Such a match has had one more way to fit, and so counts a little less.
  static constexpr float kLeastStep = 0.08F;
  static constexpr float kMostStep = 0.6F;
  static constexpr float kStepLikeness = 0.9F;
  /// A smaller overlap of thumbnails matches by chance.
  static constexpr int kMinThumbnailPairs = 16;
};

}  // namespace voxweld
