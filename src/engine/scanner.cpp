#include "voxweld/scanner.hpp"

#include "engine/odometry.hpp"
#include "engine/volume_state.hpp"
#include "map/voxels_check.hpp"

namespace voxweld {

struct Scanner::State {
  std::shared_ptr<Volume::State> volume;
  engine::Odometry odometry;
};

std::string_view to_string(TrackStatus status) {
  constexpr std::string_view kNames[] = {"started",     "tracked", "degenerate",
                                         "relocalized", "lost",    "no_depth"};
  return kNames[static_cast<int>(status)];
}

Scanner::Scanner(Volume& volume, const ScannerOptions& options) {
  Volume::State& shared = *volume.state_;
  const Change change = options.carve ? Change::add_and_carve : Change::add;
  const std::lock_guard lock(shared.mutex);
  state_ = std::make_unique<State>(State{volume.state_, {*shared.device, *shared.map, change}});
}

Scanner::Scanner(Scanner&&) noexcept = default;
Scanner& Scanner::operator=(Scanner&&) noexcept = default;
Scanner::~Scanner() = default;

TrackResult Scanner::track(const Frame& frame, const std::optional<Pose>& hint) {
  Volume::State& volume = *state_->volume;
  const CheckedFrame checked = check_frame(frame, volume.options);
  if (hint) check_position(*hint, volume.grid);
  const std::lock_guard lock(volume.mutex);
  const TrackResult result = state_->odometry.track(checked, hint);
  if (result.status == TrackStatus::started) volume.world.begin_tracking(hint.has_value());
  return result;
}

}  // namespace voxweld
