#include "slam/two_pass.hpp"

#include "engine/volume_state.hpp"
#include "slam/masked_fuser.hpp"
#include "slam/path_estimator.hpp"
#include "slam/sketch.hpp"
#include "slam/workers.hpp"

namespace voxweld {

struct TwoPass::State {
  explicit State(const std::shared_ptr<Volume::State>& shared)
      : volume(shared),
        estimator(*shared->device, shared->options,
                  shared->map->block_count() > 0 ? shared->map.get() : nullptr, false),
        sketcher(shared->options.threads > 1 ? 1 : 0) {}

  void await_sketch() {
    if (sketched.valid()) sketched.get();
  }

  std::shared_ptr<Volume::State> volume;
  slam::PathEstimator estimator;
  slam::MaskedFuser fuser;
  std::function<Pose(const Volume&)> choose_world;
  slam::Sketch sketch;
  std::optional<slam::Path> path;
  std::future<void> sketched;
  /// Shrinking a frame takes about as long as a GPU takes to track it. Last, so that it stops
  /// first.
  slam::Workers sketcher;
};

TwoPass::TwoPass(Volume& volume, std::function<Pose(const Volume&)> choose_world) {
  const auto lock = volume.state_->lock_to_change();
  state_ = std::make_unique<State>(volume.state_);
  state_->choose_world = std::move(choose_world);
}

TwoPass::~TwoPass() = default;

TrackStatus TwoPass::track(const Frame& frame, const std::shared_ptr<const void>& pixels,
                           const std::optional<Pose>& odometry) {
  const CheckedFrame checked = check_frame(frame, state_->volume->options);
  const std::lock_guard lock(state_->volume->mutex);
  state_->estimator.check_odometry(odometry);
  state_->estimator.track({checked, pixels}, odometry);
  if (state_->choose_world) {
    state_->await_sketch();
    state_->sketched = state_->sketcher.submit(
        [&sketch = state_->sketch, held = slam::HeldFrame{checked, pixels}] {
          sketch.add(held.frame);
        });
    if (!pixels) state_->await_sketch();
  }
  return state_->estimator.frames().back().result.status;
}

std::optional<Pose> TwoPass::pose(std::size_t number) const {
  return state_->estimator.main_pose(number);
}

const std::vector<std::pair<std::size_t, std::size_t>>& TwoPass::loops() const {
  return state_->estimator.returns();
}

std::size_t TwoPass::main_part() const { return state_->estimator.main_part(); }

const slam::Path& TwoPass::close_loops() {
  const std::lock_guard lock(state_->volume->mutex);
  if (state_->path) return *state_->path;
  slam::Path path = state_->estimator.finish();
  if (state_->choose_world) {
    state_->await_sketch();
    const Pose motion = state_->choose_world(state_->sketch.fuse(path, state_->volume->options));
    for (std::size_t number = 0; number < path.frames.size(); ++number) {
      std::optional<Pose>& pose = path.frames[number].camera_to_world;
      if (pose && path.segments[number] == 0) pose = motion * *pose;
    }
  }
  return state_->path.emplace(std::move(path));
}

void TwoPass::fuse(std::size_t number, const Frame& frame, Volume& volume,
                   const FusionOptions& options) {
  Volume::State& target = *volume.state_;
  const FrameAtPose posed{check_frame(frame, target.options),
                          close_loops().frames.at(number).camera_to_world.value()};
  const auto lock = target.lock_to_change();
  state_->fuser.add(
      slam::Target::of(target), posed, state_->estimator.frames()[number].mask.unpacked(),
      options.carve ? Change::add_and_carve : Change::add, state_->estimator.has_odometry());
}

}  // namespace voxweld
