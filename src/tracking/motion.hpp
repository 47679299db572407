// Finds the regions of a frame that move.
#pragma once

#include <deque>

#include "tracking/keyframe.hpp"
#include "tracking/motion_mask.hpp"

namespace voxweld {

/// A region moves if it fills space that recent frames saw empty. It extends a little way over its
/// surface, up to what has long been where it is, and keeps what moved in the last frame.
class MotionFinder {
 public:
  static constexpr int kUnsure = 0;
  static constexpr int kStill = -1;

  struct Finding {
    Keyframe frame;
    /// For each pixel that moves, for how many more frames it may count so without fresh proof.
    /// Others have kStill or kUnsure. It may be empty if nothing moves.
    std::vector<int> grace;
    MotionMask mask;
  };

  /// The frame's pose is a fitted one. `cell_side` is the side of the thumbnail's pixels in the
  /// depth image's. The `witnesses` are older keyframes, which are asked where recent ones cannot
  /// tell.
  [[nodiscard]] Finding find(Keyframe frame, int cell_side, const DepthNoise& noise,
                             const Witnesses& witnesses) const;
  /// Only what moved in the last frame, with the surface round it. This makes do with a guess at
  /// the pose, whose error would make still things seem to move.
  [[nodiscard]] Finding foresee(Keyframe frame, int cell_side) const;

  /// The share of the last fused frame that moved.
  [[nodiscard]] float last_share() const { return last_.mask.share; }
  /// Call for each fused frame, with an empty finding if there was no search.
  void observe(Finding finding) { last_ = std::move(finding); }
  /// Call after that for some of them, at even intervals.
  void remember(Keyframe frame);

 private:
  /// For each pixel: free if a recent keyframe saw it so, and else occupied if an old one did.
  [[nodiscard]] std::vector<Testimony> evidence_on(const Keyframe& frame, const DepthNoise& noise,
                                                   const Witnesses& witnesses) const;
  /// For each pixel, the grace of the same surface in the last frame, or kUnsure if that showed
  /// none.
  [[nodiscard]] std::vector<int> carried_on(const Keyframe& frame) const;

  /// The oldest first.
  std::deque<Keyframe> recent_;
  Finding last_{};
};

}  // namespace voxweld
