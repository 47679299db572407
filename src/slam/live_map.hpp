// Keeps a map in step with a path that is still being corrected.
#pragma once

#include <queue>

#include "slam/frame_store.hpp"
#include "slam/masked_fuser.hpp"
#include "slam/path_estimator.hpp"

namespace voxweld::slam {

/// Whoever takes the target's mutex finds what it held before, plus the frames at fused_poses().
/// The store and the estimator have another device than the target.
class LiveMap {
 public:
  /// With `has_thread`, the fusing goes on after a call has returned.
  LiveMap(const Target& target, FrameStore& store, const PathEstimator& estimator, bool has_thread);
  LiveMap(const LiveMap&) = delete;
  LiveMap& operator=(const LiveMap&) = delete;
  ~LiveMap();

  /// Call with each frame that the estimator has tracked. Adds it, and moves at most one earlier
  /// one. Returns its pose, if it is in the estimator's main part. If the map could not grow, this
  /// or a later call throws, and the map then stays as it is.
  std::optional<Pose> add_latest(const HeldFrame& latest);

  [[nodiscard]] const std::deque<std::optional<Pose>>& fused_poses() const { return fused_poses_; }

 private:
  struct Move {
    MotionMask mask;
    std::optional<Pose> from;
    Pose to;
  };

  /// Looks through the next few frames for ones that lie in the wrong place.
  void find_misplaced();
  /// Nothing for a frame that is not in the main part.
  std::optional<Move> plan(std::size_t number);
  /// Does the work in its turn at the mutex.
  template <class Work>
  void submit(Work work);
  void carry_out(const Move& move, const CheckedFrame& frame, bool has_odometry);

  Target target_;
  FrameStore& store_;
  const PathEstimator& estimator_;
  std::size_t shown_part_;
  std::deque<std::optional<Pose>> fused_poses_;
  /// The frame that was looked at last. The search goes backwards, round and round.
  std::size_t examined_ = 0;
  /// By how far they are off.
  std::priority_queue<std::pair<double, std::size_t>> misplaced_;
  std::vector<bool> is_queued_;
  std::deque<std::shared_future<void>> tasks_;
  std::size_t most_tasks_;
  /// These two are the worker's.
  MaskedFuser fuser_;
  std::exception_ptr failure_;
  Workers worker_;
};

}  // namespace voxweld::slam
