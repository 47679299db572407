// Keeps a map in step with a path that is still being corrected.
#pragma once

#include <queue>

#include "slam/frame_store.hpp"
#include "slam/masked_fuser.hpp"
#include "slam/path_estimator.hpp"

namespace voxweld::slam {

/// The map is always the loaded one, if any, plus the frames at fused_poses().
class LiveMap {
 public:
  LiveMap(engine::Device& device, engine::Map& map, FrameStore& store, PathEstimator& estimator)
      : device_(device), map_(map), store_(store), estimator_(estimator) {}

  /// Call after each frame. Adds it, and moves a bounded number of earlier ones. Returns its pose,
  /// if it is in the estimator's main part.
  std::optional<Pose> add_latest();
  /// Call instead of removing the frames, once the map has been emptied.
  void forget_frames();

  [[nodiscard]] const std::deque<std::optional<Pose>>& fused_poses() const { return fused_poses_; }

 private:
  struct Fetch {
    std::size_t number;
    /// The count of frames at which it is taken, however soon it is ready.
    std::size_t due;
    std::future<HeldFrame> frame;
  };

  /// Looks through the next few frames for ones that lie in the wrong place.
  void find_misplaced();
  void move(std::size_t number, const CheckedFrame& frame);

  engine::Device& device_;
  engine::Map& map_;
  FrameStore& store_;
  PathEstimator& estimator_;
  MaskedFuser fuser_;
  std::deque<std::optional<Pose>> fused_poses_;
  /// The frame that was looked at last. The search goes backwards, round and round.
  std::size_t examined_ = 0;
  /// By how far they are off.
  std::priority_queue<std::pair<double, std::size_t>> misplaced_;
  std::deque<Fetch> fetches_;
  /// Whether a frame is in either.
  std::vector<bool> is_queued_;
};

}  // namespace voxweld::slam
