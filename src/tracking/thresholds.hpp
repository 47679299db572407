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

  /// The map's own error, in voxels. Finer voxels than kFinestVoxel do not make a sensor better.
  static constexpr float kMapSigmaVoxels = 0.4F;
  static constexpr float kFinestVoxel = 0.01F;
  /// A triangulating sensor's error grows with the square of depth. This is a Kinect's, per metre.
  static constexpr float kDepthSigmaGrowth = 0.003F;
  /// An image's noise, of full intensity, and that of its gradient, per pixel.
  static constexpr float kIntensityNoise = 0.01F;
  static constexpr float kGradientNoise = 0.006F;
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
  static constexpr float kCauchyScale = 0.8F;
  /// Under this agreement the pose is far off, so the scale widens to let distant pairs pull.
  static constexpr float kFarOffAgreement = 0.7F;

  // Colour's weight beside depth's: see ColorRole.

  static constexpr float kLeadingColor = 50;
  static constexpr float kSupportingColor = 0.1F;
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
  /// direction. Below them it leans on colour, is reported as degenerate, and follows the guess.
  static constexpr float kWantsColorShare = 0.006F;
  static constexpr float kDegenerateShare = 0.003F;
  static constexpr float kWeakShare = 0.001F;

  // Movement in the scene.

  /// Hand-held scans of still rooms show less than this share of occluders.
  static constexpr float kStaticOccluderShare = 0.03F;
  /// That share is a mean over about five frames, so that one poor frame does not count.
  static constexpr float kOccluderMemory = 0.8F;
  /// A wrong pose also puts much of a frame in front of the map, so at least this share of the
  /// overlap counts against the pose, in a still scene and in a dynamic one.
  static constexpr float kLeastUnhiddenStatic = 0.6F;
  static constexpr float kLeastUnhiddenDynamic = 0.4F;

  // The motion prior.

  /// After more, the camera may be anywhere.
  static constexpr int kMaxMissedFrames = 3;
  /// Without damping, a direction that nothing holds would run away.
  static constexpr double kVelocityKept = 0.97;

  // Verdicts. The less is known beforehand, the more a fit must show.

  /// To be fused without a second look: it agrees, has converged, and is still near the view that
  /// it was aligned with.
  struct Confident {
    static constexpr float kOverlap = 0.4F;
    static constexpr float kAgreement = 0.8F;
    static constexpr float kInliers = 0.65F;
    static constexpr float kCorrelation = 0.5F;
    static constexpr float kCorrection = 0.1F;
    static constexpr float kLastStep = 3e-3F;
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
    static constexpr float kCorrelation = 0.5F;
  };
  /// With no prior, where a similar corner could pass for this one. No occluder is excused.
  struct Anywhere {
    static constexpr float kOverlap = 0.5F;
    static constexpr float kInliers = 0.8F;
    static constexpr float kCorrelation = 0.7F;
  };

  // The search. The counts bound what one lost frame can cost.

  /// A pose that a fresh view moves by less, under a pixel at level 0, has settled.
  static constexpr float kSettledCorrection = 0.005F;
  static constexpr int kMaxRealignments = 3;
  /// A lost camera is mostly near where it was, so these are tried in every frame.
  static constexpr std::size_t kNearestViewpoints = 16;
  static constexpr std::size_t kViewpointsPerFrame = 128;
  static constexpr std::size_t kCandidatesPerFrame = 4;
  /// Intrinsics that drift by less, as a phone's do, leave a view good enough to recognise.
  static constexpr float kFocalDrift = 0.05F;
  /// Differences of log depth and of intensity that halve a thumbnail pixel's agreement: about
  /// what a step between two viewpoints makes.
  static constexpr float kThumbnailDepthScale = 0.05F;
  static constexpr float kThumbnailIntensityScale = 0.1F;
  /// A smaller overlap of thumbnails matches by chance.
  static constexpr std::size_t kMinThumbnailPairs = 16;
};

}  // namespace voxweld
