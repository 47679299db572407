#include "slam/two_pass.hpp"

#include <algorithm>
#include <map>

#include "engine/volume_state.hpp"
#include "map/voxels_check.hpp"
#include "slam/first_pass.hpp"
#include "slam/thresholds.hpp"

namespace voxweld {
namespace {

/// A frame goes with the keyframes on either side of it, by how near it is to each.
Pose corrected_pose(slam::FirstPass& pass, std::size_t number) {
  const auto& frames = pass.frames();
  const auto& keyframes = pass.keyframes();
  const auto by_way_of = [&](std::size_t keyframe) {
    return pass.graph().pose(keyframe) *
           frames[keyframes[keyframe]].tracked.result.camera_to_world->inverse() *
           *frames[number].tracked.result.camera_to_world;
  };
  const std::size_t before = frames[number].keyframe;
  const std::size_t after = before + 1;
  if (after == keyframes.size() ||
      frames[keyframes[after]].tracked.result.status == TrackStatus::started) {
    return by_way_of(before);
  }
  const double share = static_cast<double>(number - keyframes[before]) /
                       static_cast<double>(keyframes[after] - keyframes[before]);
  return slam::partway(by_way_of(before), by_way_of(after), share);
}

/// The segment of each part that makes one.
std::map<std::size_t, std::size_t> number_segments(slam::FirstPass& pass) {
  std::map<std::size_t, std::size_t> sizes;
  for (const slam::FrameRecord& frame : pass.frames()) {
    if (frame.tracked.result.camera_to_world) ++sizes[pass.graph().part(frame.keyframe)];
  }
  std::vector<std::pair<std::size_t, std::size_t>> parts(sizes.begin(), sizes.end());
  std::ranges::stable_sort(parts, std::greater(), [](const auto& part) { return part.second; });
  std::map<std::size_t, std::size_t> segments;
  for (const auto& [part, size] : parts) {
    if (segments.empty() || size >= slam::Limits::kLeastSegmentFrames)
      segments.emplace(part, segments.size());
  }
  return segments;
}

}  // namespace

struct TwoPass::State {
  explicit State(const std::shared_ptr<Volume::State>& shared)
      : volume(shared),
        pass(*shared->device,
             {shared->grid, shared->options.initial_blocks, shared->options.max_memory}) {}

  std::shared_ptr<Volume::State> volume;
  slam::FirstPass pass;
  Path path;
  /// Applies the masks. It keeps its device alive.
  std::unique_ptr<engine::Tracker> tracker;
  const engine::Device* tracker_device = nullptr;
};

TwoPass::TwoPass(Volume& volume) {
  const std::lock_guard lock(volume.state_->mutex);
  state_ = std::make_unique<State>(volume.state_);
}

TwoPass::~TwoPass() = default;

TrackStatus TwoPass::track(const Frame& frame, std::shared_ptr<const void> pixels,
                           const std::optional<Pose>& odometry) {
  Volume::State& volume = *state_->volume;
  const CheckedFrame checked = check_frame(frame, volume.options);
  if (odometry) check_position(*odometry, volume.grid);
  const std::lock_guard lock(volume.mutex);
  return state_->pass.track(checked, std::move(pixels), odometry);
}

const TwoPass::Path& TwoPass::close_loops() {
  const std::lock_guard lock(state_->volume->mutex);
  slam::FirstPass& pass = state_->pass;
  Path& path = state_->path;
  pass.finish();
  pass.graph().refine();
  const std::map<std::size_t, std::size_t> segments = number_segments(pass);
  // Each segment begins at the identity, or where the odometry does.
  std::map<std::size_t, Pose> worlds;
  for (const slam::FrameRecord& frame : pass.frames()) {
    const std::size_t number = path.frames.size();
    TrackResult& result = path.frames.emplace_back(frame.tracked.result);
    path.segments.push_back(0);
    if (!result.camera_to_world) continue;
    const auto segment = segments.find(pass.graph().part(frame.keyframe));
    if (segment == segments.end()) {
      result.status = TrackStatus::lost;
      result.camera_to_world.reset();
      continue;
    }
    const Pose pose = corrected_pose(pass, number);
    const Pose first = frame.odometry.value_or(Pose());
    const auto [world, is_first] = worlds.try_emplace(segment->second, first * pose.inverse());
    if (!is_first && result.status == TrackStatus::started)
      result.status = TrackStatus::relocalized;
    result.camera_to_world = is_first ? first : world->second * pose;
    path.segments.back() = segment->second;
  }
  for (const auto& [earlier, later] : pass.graph().loops()) {
    const std::size_t frame = pass.keyframes()[later];
    if (path.frames[frame].camera_to_world)
      path.loops.emplace_back(pass.keyframes()[earlier], frame);
  }
  return path;
}

FusionResult TwoPass::fuse(std::size_t number, const Frame& frame, Volume& volume,
                           const FusionOptions& options) {
  Volume::State& target = *volume.state_;
  const slam::FrameRecord& record = state_->pass.frames().at(number);
  const FrameAtPose posed{check_frame(frame, target.options),
                          state_->path.frames.at(number).camera_to_world.value()};
  const Change change = options.carve ? Change::add_and_carve : Change::add;
  const std::lock_guard lock(target.mutex);
  const bool begins_map = target.map->block_count() == 0;
  if (record.tracked.mask.empty()) {
    target.map->fuse({&posed, 1}, change);
  } else {
    if (std::exchange(state_->tracker_device, target.device.get()) != target.device.get())
      state_->tracker = target.device->make_tracker();
    const auto& tracker = state_->tracker;
    tracker->load_frame(posed.frame);
    tracker->frame_thumbnail();
    tracker->mask_frame(record.tracked.mask);
    tracker->frame_thumbnail();
    tracker->fuse(*target.map, to_affine(posed.camera_to_world), change);
  }
  if (begins_map) target.world.begin_tracking(record.odometry.has_value());
  return record.tracked.result.fusion;
}

}  // namespace voxweld
