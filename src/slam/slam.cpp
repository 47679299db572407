#include "voxweld/slam.hpp"

#include <unistd.h>

#include "engine/volume_state.hpp"
#include "slam/live_map.hpp"
#include "voxweld/error.hpp"

namespace voxweld {
namespace {

// Enough to compress and unpack frames as fast as a GPU tracks them.
constexpr int kMostCodecThreads = 8;

std::unique_ptr<engine::Map> copy_of(engine::Map& map, engine::Device& device,
                                     std::size_t max_bytes) {
  if (map.block_count() == 0) return nullptr;
  auto copy = device.make_map({map.grid(), map.block_count(), max_bytes});
  copy->import_voxels(map.export_voxels());
  return copy;
}

}  // namespace

struct Slam::State {
  /// What lasts until finish().
  struct Scan {
    Scan(Volume::State& volume, const SlamOptions& options)
        : loaded(copy_of(*volume.map, *volume.device, volume.options.max_memory)),
          store(*volume.device, std::clamp(volume.options.threads / 2, 1, kMostCodecThreads),
                options.frame_memory,
                options.spill_folder.empty() ? std::filesystem::temp_directory_path()
                                             : options.spill_folder),
          estimator(*volume.device, volume.options, loaded.get(), true),
          live(*volume.device, *volume.map, store, estimator) {}

    /// What the volume held before, or null.
    std::unique_ptr<engine::Map> loaded;
    slam::FrameStore store;
    slam::PathEstimator estimator;
    slam::LiveMap live;
  };

  State(const std::shared_ptr<Volume::State>& shared, const SlamOptions& options)
      : volume(shared),
        scan(std::in_place, *shared, options),
        shown_part(scan->estimator.main_part()) {}

  [[nodiscard]] std::unique_lock<FairMutex> lock() const {
    if (::getpid() != process)
      throw Error("a Slam cannot be used in a forked child, which lacks its threads");
    return std::unique_lock(volume.state_->mutex);
  }

  void take_out_frames() {
    engine::Map& map = *volume.state_->map;
    scan->live.forget_frames();
    map.erase(kEverywhere);
    if (scan->loaded) map.import_voxels(scan->loaded->export_voxels());
  }

  std::vector<Segment> fuse_anew(const slam::Path& path);

  Volume volume;
  std::optional<Scan> scan;
  std::size_t shown_part;
  bool has_odometry = false;
  /// Whether the last frame with depth went into the volume.
  bool was_shown = false;
  /// Set once finish() has begun.
  std::optional<std::vector<std::optional<Pose>>> final_poses;
  pid_t process = ::getpid();
};

std::vector<Segment> Slam::State::fuse_anew(const slam::Path& path) {
  const std::size_t count = path.frames.size();
  std::vector<Segment> segments;
  std::vector<std::size_t> numbers;
  for (std::size_t number = 0; number < count; ++number) {
    if (!path.frames[number].camera_to_world) continue;
    numbers.push_back(number);
    const std::size_t segment = path.segments[number];
    while (segments.size() < segment) {
      segments.push_back({Volume(slam::options_for_segment(volume.options())),
                          std::vector<std::optional<Pose>>(count)});
    }
    (segment > 0 ? segments[segment - 1].poses : *final_poses)[number] =
        path.frames[number].camera_to_world;
  }

  take_out_frames();
  slam::MaskedFuser fuser;
  std::deque<std::future<slam::HeldFrame>> fetches;
  for (std::size_t i = 0; i < numbers.size(); ++i, fetches.pop_front()) {
    while (fetches.size() < std::min(slam::FrameStore::kFetchesAhead, numbers.size() - i))
      fetches.push_back(scan->store.fetch(numbers[i + fetches.size()]));
    const std::size_t number = numbers[i];
    const std::size_t segment = path.segments[number];
    Volume::State& target = *(segment > 0 ? segments[segment - 1].volume : volume).state_;
    const bool begins_map = target.map->block_count() == 0;
    fuser.fuse(*target.device, *target.map,
               {fetches.front().get().frame, *path.frames[number].camera_to_world},
               scan->estimator.frames()[number].mask.unpacked(), Change::add);
    if (begins_map) target.world.begin_tracking(has_odometry);
  }
  return segments;
}

void Slam::Deleter::operator()(State* state) const {
  // A forked child would wait for ever for threads that it does not have.
  if (::getpid() != state->process) return;
  if (const auto lock = state->lock(); state->scan) {
    state->scan.reset();
    state->volume.state_->has_slam = false;
  }
  delete state;
}

Slam::Slam(Volume& volume, const SlamOptions& options) {
  const auto lock = volume.state_->lock_to_change();
  state_.reset(new State(volume.state_, options));
  volume.state_->has_slam = true;
}

Slam::Slam(Slam&&) noexcept = default;
Slam& Slam::operator=(Slam&&) noexcept = default;
Slam::~Slam() = default;

TrackResult Slam::track(const Frame& frame, const std::optional<Pose>& odometry) {
  Volume::State& volume = *state_->volume.state_;
  const CheckedFrame checked = check_frame(frame, volume.options);
  const auto lock = state_->lock();
  if (state_->final_poses) throw Error("the scan is finished; to add to it, make another Slam");
  State::Scan& scan = *state_->scan;
  scan.estimator.check_odometry(odometry);
  state_->has_odometry = odometry.has_value();
  scan.estimator.track(scan.store.add(checked), odometry);

  const std::size_t part = scan.estimator.main_part();
  if (std::exchange(state_->shown_part, part) != part) state_->take_out_frames();
  const bool was_empty = volume.map->block_count() == 0;
  TrackResult result = scan.estimator.frames().back().result;
  result.camera_to_world = scan.live.add_latest();
  if (was_empty && volume.map->block_count() > 0) volume.world.begin_tracking(odometry.has_value());
  if (result.status == TrackStatus::no_depth) return result;

  const bool was_shown = std::exchange(state_->was_shown, result.camera_to_world.has_value());
  if (!result.camera_to_world) {
    result.status = TrackStatus::lost;
  } else if (was_empty) {
    result.status = TrackStatus::started;
  } else if (!was_shown || result.status == TrackStatus::started) {
    result.status = TrackStatus::relocalized;
  }
  return result;
}

std::vector<std::optional<Pose>> Slam::poses() const {
  const auto lock = state_->lock();
  if (state_->final_poses) return *state_->final_poses;
  const slam::PathEstimator& estimator = state_->scan->estimator;
  std::vector<std::optional<Pose>> poses(estimator.frames().size());
  for (std::size_t i = 0; i < poses.size(); ++i) poses[i] = estimator.main_pose(i);
  return poses;
}

std::vector<Segment> Slam::finish() {
  const auto lock = state_->lock();
  if (!state_->scan) return {};
  // No frame may follow, even if this fails.
  state_->final_poses.emplace(state_->scan->estimator.frames().size());
  std::vector<Segment> segments = state_->fuse_anew(state_->scan->estimator.finish());
  state_->scan.reset();
  state_->volume.state_->has_slam = false;
  return segments;
}

Volume& Slam::volume() const { return state_->volume; }

}  // namespace voxweld
