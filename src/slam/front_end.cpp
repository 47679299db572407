#include "slam/front_end.hpp"

#include "slam/thresholds.hpp"

namespace voxweld::slam {

FrontEnd::FrontEnd(engine::Device& device, const engine::MapOptions& options, engine::Map* loaded,
                   OnKeyframe on_keyframe, bool has_thread)
    : map_(device.make_map(options)),
      odometry_(std::in_place, device, *map_, Change::add_and_carve, engine::Losses::kept),
      back_tracker_(device.make_tracker()),
      on_keyframe_(std::move(on_keyframe)),
      worker_(has_thread ? 1 : 0) {
  if (loaded != nullptr) anchor_.emplace(odometry_->tracker(), *loaded);
}

bool FrontEnd::was_sighted_rightly(std::size_t keyframe) const {
  return std::prev(is_in_loaded_map_.upper_bound(keyframe))->second;
}

void FrontEnd::track(const HeldFrame& held, const std::optional<Pose>& odometry) {
  frames_.emplace_back();
  attempt({frames_.size() - 1, held, odometry});
  while (lost_.size() >= Limits::kLostFrames) begin_segment();
}

void FrontEnd::await_chores() {
  for (std::future<void>& chore : chores_) chore.wait();
  for (std::future<void>& chore : std::exchange(chores_, {})) chore.get();
}

void FrontEnd::attempt(const Waiting& waiting) {
  await_chores();
  std::optional<Pose> hint;
  if (tracked_from_odometry_ && map_->block_count() > 0)
    hint = *tracked_from_odometry_ * *waiting.odometry;
  const engine::TrackedFrame tracked =
      odometry_->track(waiting.held.frame, hint, shutter_.next_skew());
  const TrackResult& result = tracked.result;
  FrameRecord& record = frames_[waiting.number];
  record = {result, PackedMask(tracked.mask)};
  if (result.status == TrackStatus::lost) lost_.push_back(waiting);
  if (!result.camera_to_world || result.status == TrackStatus::relocalized) shutter_.interrupt();
  if (!result.camera_to_world) return;

  Keyframe view{to_affine(*result.camera_to_world), odometry_->tracker().frame_thumbnail()};
  chores_.push_back(worker_.submit(
      [this, own = std::move(view)]() mutable { shutter_.observe(std::move(own)); }));
  has_seen_motion_ = has_seen_motion_ || result.moving_share > Thresholds::kLittleHidden;
  coasted_ = coasted_ || tracked.coasted;
  const bool begins_segment = result.status == TrackStatus::started;
  const double moved =
      begins_segment ? 0
                     : separation(to_affine(pose_of(keyframes_.back().frame)),
                                  to_affine(*result.camera_to_world), keyframes_.back().depth);
  const bool is_due = begins_segment || moved > Limits::kKeyframeSpacing;
  const AlignOptions options = odometry_->history().options_for(waiting.held.frame);
  try {
    if (!begins_segment) trace_back(waiting.number);
    if (anchor_ && begins_segment) anchor_->begin_segment(keyframes_.size());
    const std::optional<Sighting> sighting =
        anchor_ ? anchor_->look(*result.camera_to_world, options, travel_, is_due) : std::nullopt;
    if (is_due || sighting) add_keyframe(waiting, options, sighting, moved);
  } catch (...) {
    // Without its keyframe, the pose is in no world.
    record = {};
    await_chores();
    if (begins_segment) map_->erase(kEverywhere);
    throw;
  }
  record.keyframe = keyframes_.size() - 1;
  ++keyframes_.back().followers;
  if (waiting.odometry)
    tracked_from_odometry_ = pose_of(waiting.number) * waiting.odometry->inverse();
  lost_.clear();
}

void FrontEnd::begin_segment() {
  await_chores();
  map_->erase(kEverywhere);
  for (const Waiting& waiting : std::exchange(lost_, {})) attempt(waiting);
}

void FrontEnd::trace_back(std::size_t number) {
  const History& history = odometry_->history();
  for (; !lost_.empty() && lost_.back().number + 1 == number; lost_.pop_back()) {
    const CheckedFrame& frame = lost_.back().held.frame;
    back_tracker_->load_frame(frame);
    const AlignOptions options = history.options_for(frame);
    const Fit fit = engine::settle(*back_tracker_, *map_, pose_of(number--), options).fit;
    if (!fit.holds_anywhere() || !fit.confident() || !history.usual.is_like(fit)) return;
    // These frames get no mask. Occluders that no keyframe saw through are the backs of things.
    if (fit.occluder_share > Thresholds::kFewOccluders &&
        odometry_->places().intrusion({fit.world_from_camera, back_tracker_->frame_thumbnail()},
                                      options.noise, fit.depth) > Thresholds::kFewOccluders)
      return;
    frames_[number] = {{TrackStatus::tracked, to_pose(fit.world_from_camera), fit.inlier_share,
                        fit.residual, back_tracker_->readings()},
                       {},
                       keyframes_.size() - 1};
    ++keyframes_.back().followers;
  }
}

void FrontEnd::add_keyframe(const Waiting& waiting, AlignOptions options,
                            const std::optional<Sighting>& sighting, double moved) {
  const bool begins_segment = frames_[waiting.number].result.status == TrackStatus::started;
  std::optional<Step> step;
  if (!begins_segment) {
    step = {pose_of(keyframes_.back().frame).inverse() * pose_of(waiting.number), coasted_};
  } else if (tracked_from_odometry_) {
    step = {
        pose_of(keyframes_.back().frame).inverse() * *tracked_from_odometry_ * *waiting.odometry,
        true};
  }
  options.dynamic_scene = options.dynamic_scene || has_seen_motion_;
  Thumbnail thumbnail = odometry_->tracker().frame_thumbnail();
  const KeyframeRecord record{waiting.number, 0, mean_depth(thumbnail)};
  travel_ += moved;
  if (begins_segment) revisions_.clear();
  std::packaged_task download([this] { return odometry_->tracker().frame_samples(); });
  std::shared_future<Thumbnail> samples = download.get_future();
  chores_.push_back(
      worker_.submit([this, own = std::move(download), past = revision_to_forget()]() mutable {
        own();
        if (past) map_->erase_unchanged(*past);
      }));
  on_keyframe_({std::move(samples), std::move(thumbnail), options, step,
                waiting.odometry.value_or(Pose()), sighting});
  keyframes_.push_back(record);
  coasted_ = has_seen_motion_ = false;
}

std::optional<Revision> FrontEnd::revision_to_forget() {
  if (!revisions_.empty() && travel_ < revisions_.back().first + Limits::kForgetTravel)
    return std::nullopt;
  revisions_.emplace_back(travel_, map_->revision());
  const auto [travel, revision] = revisions_.front();
  if (travel_ < travel + Limits::kMapTravel) return std::nullopt;
  revisions_.pop_front();
  return revision;
}

void FrontEnd::finish() {
  await_chores();
  if (anchor_) {
    for (const auto& [first, vote] : anchor_->votes()) is_in_loaded_map_[first] = vote.passes();
  }
  anchor_.reset();
  odometry_.reset();
  map_.reset();
  lost_.clear();
}

}  // namespace voxweld::slam
