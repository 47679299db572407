#include "slam/two_pass.hpp"

#include "engine/volume_state.hpp"
#include "slam/masked_fuser.hpp"
#include "slam/path_estimator.hpp"

namespace voxweld {

struct TwoPass::State {
  explicit State(const std::shared_ptr<Volume::State>& shared)
      : volume(shared),
        estimator(*shared->device, shared->options,
                  shared->map->block_count() > 0 ? shared->map.get() : nullptr, false) {}

  std::shared_ptr<Volume::State> volume;
  slam::PathEstimator estimator;
  slam::MaskedFuser fuser;
};

TwoPass::TwoPass(Volume& volume) {
  const auto lock = volume.state_->lock_to_change();
  state_ = std::make_unique<State>(volume.state_);
}

TwoPass::~TwoPass() = default;

TrackStatus TwoPass::track(const Frame& frame, std::shared_ptr<const void> pixels,
                           const std::optional<Pose>& odometry) {
  const CheckedFrame checked = check_frame(frame, state_->volume->options);
  const std::lock_guard lock(state_->volume->mutex);
  state_->estimator.check_odometry(odometry);
  state_->estimator.track({checked, std::move(pixels)}, odometry);
  return state_->estimator.frames().back().result.status;
}

const slam::Path& TwoPass::close_loops() {
  const std::lock_guard lock(state_->volume->mutex);
  return state_->estimator.finish();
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
