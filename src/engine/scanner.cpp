#include "voxweld/scanner.hpp"

#include "engine/odometry.hpp"
#include "engine/volume_state.hpp"
#include "map/voxels_check.hpp"

namespace voxweld {

struct Scanner::State {
  State(const std::shared_ptr<Volume::State>& shared, Change change)
      : volume(shared), odometry(*shared->device, *shared->map, change) {}

  std::shared_ptr<Volume::State> volume;
  engine::Odometry odometry;
};

std::string_view to_string(TrackStatus status) {
  constexpr std::string_view kNames[] = {"started",     "tracked", "degenerate",
                                         "relocalized", "lost",    "no_depth"};
  return kNames[static_cast<int>(status)];
}

Scanner::Scanner(Volume& volume, const ScannerOptions& options) {
  const Change change = options.carve ? Change::add_and_carve : Change::add;
  const std::lock_guard lock(volume.state_->mutex);
  state_ = std::make_unique<State>(volume.state_, change);
}

Scanner::Scanner(Scanner&&) noexcept = default;
Scanner& Scanner::operator=(Scanner&&) noexcept = default;
Scanner::~Scanner() = default;

TrackResult Scanner::track(const Frame& frame, const std::optional<Pose>& hint) {
  Volume::State& volume = *state_->volume;
  const PinholeFrame pinhole = rectify(frame);
  const CheckedFrame checked = check_frame(pinhole.frame, volume.options);
  if (hint) check_position(*hint, volume.options);
  const auto lock = volume.lock_to_change();
  const engine::TrackedFrame tracked = state_->odometry.track(checked, hint);
  if (tracked.result.status == TrackStatus::started) volume.world.begin_tracking(hint.has_value());
  return tracked.result;
}

}  // namespace voxweld
