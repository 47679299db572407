#include "slam/live_map.hpp"

#include <cmath>

#include "slam/thresholds.hpp"

namespace voxweld::slam {

std::optional<Pose> LiveMap::add_latest() {
  const std::size_t count = estimator_.frames().size();
  fused_poses_.resize(count);
  is_queued_.resize(count);
  const std::optional<Pose> pose = estimator_.main_pose(count - 1);
  if (pose) estimator_.tracker().fuse(map_, to_affine(*pose), Change::add);
  fused_poses_.back() = pose;

  if (!fetches_.empty() && fetches_.front().due <= count) {
    Fetch fetch = std::move(fetches_.front());
    fetches_.pop_front();
    is_queued_[fetch.number] = false;
    move(fetch.number, fetch.frame.get().frame);
  }
  find_misplaced();
  if (!misplaced_.empty()) {
    const std::size_t number = misplaced_.top().second;
    fetches_.push_back({number, count + FrameStore::kFetchesAhead, store_.fetch(number)});
    misplaced_.pop();
  }
  return pose;
}

void LiveMap::forget_frames() {
  fused_poses_.clear();
  examined_ = 0;
}

void LiveMap::find_misplaced() {
  for (std::size_t i = 0; i < std::min(Limits::kExaminedFrames, fused_poses_.size()); ++i) {
    examined_ = (examined_ == 0 ? fused_poses_.size() : examined_) - 1;
    const std::optional<Pose> pose =
        is_queued_[examined_] ? std::nullopt : estimator_.main_pose(examined_);
    if (!pose) continue;
    const std::optional<Pose>& fused = fused_poses_[examined_];
    const float depth = estimator_.depth_at(examined_);
    const double metres =
        fused ? depth * separation(to_affine(*fused), to_affine(*pose), depth) : INFINITY;
    if (metres < Limits::kMisplacedVoxels * map_.grid().voxel_size) continue;
    misplaced_.emplace(metres, examined_);
    is_queued_[examined_] = true;
  }
}

void LiveMap::move(std::size_t number, const CheckedFrame& frame) {
  const std::optional<Pose> pose = estimator_.main_pose(number);
  if (!pose) return;
  engine::Tracker& tracker = fuser_.load(device_, frame, estimator_.frames()[number].mask.unpacked());
  // Adding comes first, so that the blocks that both poses touch are not freed in between.
  tracker.fuse(map_, to_affine(*pose), Change::add);
  if (const auto before = std::exchange(fused_poses_[number], pose))
    tracker.fuse(map_, to_affine(*before), Change::remove);
}

}  // namespace voxweld::slam
