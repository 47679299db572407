// Frame-to-model tracking, as in KinectFusion: each frame is aligned with the map, then added.
#pragma once

#include <memory>
#include <optional>

#include "engine/device.hpp"
#include "engine/search.hpp"
#include "tracking/history.hpp"
#include "tracking/motion.hpp"
#include "voxweld/scanner.hpp"

namespace voxweld::engine {

struct TrackedFrame {
  TrackResult result;
  /// What was left out of the frame when it was fused.
  MotionMask mask;
  /// Whether the pose followed the guess in some direction.
  bool coasted = false;
};

/// What becomes of frames that are lost.
enum class Losses {
  /// They are gone, so a fair fit is taken, and a poor start makes way for better frames.
  dropped,
  /// The caller begins a new segment with them, so a doubtful fit is not worth its risk.
  kept,
};

/// The map is of that device, and outlives this. Whenever it is empty, a new path begins.
class Odometry {
 public:
  Odometry(Device& device, Map& map, Change change, Losses losses = Losses::dropped);
  Odometry(const Odometry&) = delete;
  Odometry& operator=(const Odometry&) = delete;

  TrackedFrame track(const CheckedFrame& frame, const std::optional<Pose>& hint,
                     const Skew& skew = {});

  /// Holds the last frame, without what moved in it, if that was fused.
  [[nodiscard]] Tracker& tracker() { return *tracker_; }
  [[nodiscard]] const History& history() const { return history_; }
  [[nodiscard]] const Places& places() const { return places_; }

 private:
  /// What has been found out about the current frame.
  struct Attempt {
    std::optional<Pose> hint;
    AlignOptions options;
    /// The latest from the prior, if there is one.
    Fit fit = {};
    std::optional<Thumbnail> thumbnail = {};
    MotionFinder::Finding motion = {};
  };

  void forget_path();
  TrackedFrame start(Attempt& attempt);
  std::optional<TrackedFrame> follow(Attempt& attempt, const Pose& guess);
  TrackedFrame recover(Attempt& attempt, int alignments);
  MotionFinder::Finding find_motion(Attempt& attempt, const Affine3d& pose);
  /// False, with nothing done, if that is no more than is masked already, or too much to believe.
  bool mask(Attempt& attempt, MotionFinder::Finding found);
  /// Whether the map should be given up for this frame, which is then sure to begin a new one.
  [[nodiscard]] bool began_poorly(Attempt& attempt) const;

  const Thumbnail& thumbnail_of(Attempt& attempt) const;
  Search::Context context_of(Attempt& attempt) const;
  /// False if the hint contradicts the fit, or if it leans on a guess that cannot be trusted.
  [[nodiscard]] bool allows(const Attempt& attempt, const Fit& fit) const;
  /// Whether the frame may as well show another place that is much like this one.
  [[nodiscard]] bool is_doubtful(const Attempt& attempt, const Fit& fit) const;
  [[nodiscard]] TrackStatus status_of(const Fit& fit) const;
  TrackedFrame fuse(Attempt& attempt, const Fit& fit, TrackStatus status);
  TrackedFrame accept(Attempt& attempt, const Fit& fit, TrackStatus status);
  TrackedFrame reject(const Attempt& attempt, TrackStatus status);

  Map& map_;
  Change change_;
  Losses losses_;
  std::unique_ptr<Tracker> tracker_;
  Places places_;
  Search search_;
  MotionFinder motion_;
  History history_;
  /// The map's after the last frame. Any other shows that someone else has changed it.
  Revision revision_ = 0;
};

}  // namespace voxweld::engine
