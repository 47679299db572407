#include "slam/first_pass.hpp"

#include "slam/thresholds.hpp"

namespace voxweld::slam {

FirstPass::FirstPass(engine::Device& device, const engine::MapOptions& options)
    : map_(device.make_map(options)),
      odometry_(std::in_place, device, *map_, Change::add_and_carve),
      graph_(device, static_cast<float>(options.grid.voxel_size)) {}

TrackStatus FirstPass::track(const CheckedFrame& frame, std::shared_ptr<const void> pixels,
                             const std::optional<Pose>& odometry) {
  frames_.push_back({{}, odometry});
  Waiting waiting{frames_.size() - 1, frame, std::move(pixels)};
  if (attempt(waiting)) lost_.push_back(std::move(waiting));
  while (std::exchange(has_given_up_, false) || lost_.size() >= Limits::kLostFrames)
    begin_segment();
  return frames_.back().tracked.result.status;
}

bool FirstPass::attempt(const Waiting& waiting) {
  FrameRecord& record = frames_[waiting.number];
  std::optional<Pose> hint;
  if (record.odometry && map_->block_count() > 0 && last_placed_) {
    hint = pose_of(*last_placed_) * frames_[*last_placed_].odometry->inverse() * *record.odometry;
  }
  record.tracked = odometry_->track(waiting.frame, hint);
  const TrackResult& result = record.tracked.result;
  if (!result.camera_to_world) return result.status == TrackStatus::lost;

  const bool begins_segment = result.status == TrackStatus::started;
  if (begins_segment && !lost_.empty()) {
    // The tracker has given up a poor start. The new segment can begin with the frames before.
    record.tracked = {};
    has_given_up_ = true;
    return true;
  }
  has_seen_motion_ = has_seen_motion_ || result.moving_share > Thresholds::kLittleHidden;
  coasted_ = coasted_ || record.tracked.coasted;
  const double moved = begins_segment ? 0
                                      : separation(to_affine(pose_of(keyframes_.back())),
                                                   to_affine(*result.camera_to_world), depth_);
  if (begins_segment || moved > Limits::kKeyframeSpacing) {
    try {
      add_keyframe(waiting.number, waiting.frame, begins_segment);
    } catch (...) {
      // Without its keyframe, the pose is in no world.
      record.tracked = {};
      throw;
    }
    travel_ += moved;
    forget_the_past();
  }
  record.keyframe = keyframes_.size() - 1;
  last_placed_ = waiting.number;
  lost_.clear();
  return false;
}

void FirstPass::begin_segment() {
  map_->erase(kEverywhere);
  for (Waiting& waiting : std::exchange(lost_, {})) {
    if (attempt(waiting)) lost_.push_back(std::move(waiting));
  }
}

void FirstPass::add_keyframe(std::size_t number, const CheckedFrame& frame, bool begins_segment) {
  std::optional<Step> step;
  if (!begins_segment) {
    step = {pose_of(keyframes_.back()).inverse() * pose_of(number), coasted_};
  } else if (frames_[number].odometry && last_placed_) {
    const Pose to_last = pose_of(keyframes_.back()).inverse() * pose_of(*last_placed_);
    step = {to_last * frames_[*last_placed_].odometry->inverse() * *frames_[number].odometry, true};
  }
  AlignOptions options = odometry_->history().options_for(frame);
  options.dynamic_scene = options.dynamic_scene || has_seen_motion_;
  const Thumbnail thumbnail = odometry_->tracker().frame_thumbnail();
  const Thumbnail samples = odometry_->tracker().frame_samples();
  graph_.add(samples, thumbnail, options, step);
  keyframes_.push_back(number);
  depth_ = mean_depth(samples);
  coasted_ = has_seen_motion_ = false;
  if (begins_segment) revisions_.clear();
}

void FirstPass::forget_the_past() {
  if (!revisions_.empty() && travel_ < revisions_.back().first + Limits::kForgetTravel) return;
  revisions_.emplace_back(travel_, map_->revision());
  if (travel_ < revisions_.front().first + Limits::kMapTravel) return;
  map_->erase_unchanged(revisions_.front().second);
  revisions_.pop_front();
}

void FirstPass::finish() {
  odometry_.reset();
  map_.reset();
  lost_.clear();
}

}  // namespace voxweld::slam
