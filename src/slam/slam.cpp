#include "voxweld/slam.hpp"

#include <unistd.h>

#include "engine/volume_state.hpp"
#include "slam/live_map.hpp"
#include "voxweld/error.hpp"

namespace voxweld {
namespace {

using Poses = std::vector<std::optional<Pose>>;

/// Enough to compress and unpack frames as fast as they are tracked.
int codec_threads(const VolumeOptions& options) {
  return options.device == "cpu" ? std::clamp(options.threads / 4, 1, 2)
                                 : std::clamp(options.threads / 2, 1, 8);
}

std::unique_ptr<engine::Map> copy_of(engine::Map& map, engine::Device& device,
                                     const VolumeOptions& options) {
  if (map.block_count() == 0) return nullptr;
  auto copy =
      device.make_map({map.grid(), map.block_count(), options.max_memory, options.free_space});
  copy->import_voxels(map.export_voxels());
  return copy;
}

/// What lasts until the scan is finished. It tracks on a device of its own, and so does not wait
/// for those who read the volume.
struct LiveScan {
  LiveScan(const slam::Target& target, const VolumeOptions& volume, const SlamOptions& options)
      : device(engine::open_device(volume.device, volume.threads)),
        store_device(engine::open_device(volume.device, volume.threads)),
        loaded(copy_of(target.map, *device, volume)),
        store(*store_device, codec_threads(volume), options.frame_memory,
              options.spill_folder.empty() ? std::filesystem::temp_directory_path()
                                           : options.spill_folder),
        estimator(*device, volume, loaded.get(), true),
        // On a CPU, tracking and fusing have every core if they take turns.
        live(std::in_place, target, store, estimator, volume.device != "cpu") {}

  std::shared_ptr<engine::Device> device;
  std::shared_ptr<engine::Device> store_device;
  /// What the volume held before, or null.
  std::unique_ptr<engine::Map> loaded;
  slam::FrameStore store;
  slam::PathEstimator estimator;
  /// Gone once finishing has begun.
  std::optional<slam::LiveMap> live;
  /// Whether the last frame with depth went into the volume.
  bool was_shown = false;
  /// Whether a result has had a pose in the world that the volume now has.
  bool has_begun = false;
  /// After a map has run full, further frames would only be lost, and begin segments.
  std::exception_ptr failure;
};

}  // namespace

struct Slam::State {
  State(const std::shared_ptr<Volume::State>& shared, const SlamOptions& options)
      : volume(shared), scan(std::in_place, slam::Target::of(*shared), shared->options, options) {}

  [[nodiscard]] std::unique_lock<FairMutex> lock() {
    if (::getpid() != process)
      throw Error("a Slam cannot be used in a forked child, which lacks its threads");
    return std::unique_lock(mutex);
  }

  /// Sets the final poses, and gives the other segments with empty volumes.
  std::vector<Segment> split(const slam::Path& path);
  void fuse_anew(const slam::Path& path, std::vector<Segment>& segments);

  void end_scan() {
    scan.reset();
    const std::lock_guard lock(volume.state_->mutex);
    volume.state_->has_slam = false;
  }

  Volume volume;
  std::optional<LiveScan> scan;
  std::optional<Poses> final_poses;
  pid_t process = ::getpid();
  FairMutex mutex;
};

std::vector<Segment> Slam::State::split(const slam::Path& path) {
  const std::size_t count = path.frames.size();
  Poses poses(count);
  std::vector<Segment> segments;
  for (std::size_t number = 0; number < count; ++number) {
    const std::size_t segment = path.segments[number];
    while (segments.size() < segment)
      segments.push_back({Volume(slam::options_for_segment(volume.options())), Poses(count)});
    (segment > 0 ? segments[segment - 1].poses : poses)[number] =
        path.frames[number].camera_to_world;
  }
  final_poses = std::move(poses);
  return segments;
}

void Slam::State::fuse_anew(const slam::Path& path, std::vector<Segment>& segments) {
  const std::lock_guard lock(volume.state_->mutex);
  {
    const Voxels before = scan->loaded ? scan->loaded->export_voxels() : Voxels();
    volume.state_->map->erase(kEverywhere);
    if (scan->loaded) volume.state_->map->import_voxels(before);
  }
  slam::MaskedFuser fuser;
  std::deque<std::pair<std::size_t, std::future<slam::HeldFrame>>> fetches;
  for (std::size_t next = 0;; fetches.pop_front()) {
    for (; next < path.frames.size() && fetches.size() < slam::FrameStore::kBacklog; ++next) {
      if (path.frames[next].camera_to_world) fetches.emplace_back(next, scan->store.fetch(next));
    }
    if (fetches.empty()) return;
    auto& [number, fetched] = fetches.front();
    const std::size_t segment = path.segments[number];
    fuser.add(slam::Target::of(*(segment > 0 ? segments[segment - 1].volume : volume).state_),
              {fetched.get().frame, *path.frames[number].camera_to_world},
              scan->estimator.frames()[number].mask.unpacked(), Change::add,
              scan->estimator.has_odometry());
  }
}

void Slam::Deleter::operator()(State* state) const {
  // A forked child would wait for ever for threads that it does not have.
  if (::getpid() != state->process) return;
  if (state->scan) state->end_scan();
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
  const PinholeFrame pinhole = rectify(frame);
  const CheckedFrame checked = check_frame(pinhole.frame, state_->volume.options());
  const auto lock = state_->lock();
  if (!state_->scan || !state_->scan->live)
    throw Error("the scan is finished; to add to it, make another Slam");
  LiveScan& scan = *state_->scan;
  if (scan.failure) std::rethrow_exception(scan.failure);
  slam::PathEstimator& estimator = scan.estimator;
  estimator.check_odometry(odometry);
  const std::size_t part = estimator.main_part();
  const slam::HeldFrame held = scan.store.add(checked);
  std::optional<Pose> pose;
  try {
    estimator.track(held, odometry);
    pose = scan.live->add_latest(held);
  } catch (...) {
    scan.failure = std::current_exception();
    throw;
  }
  TrackResult result = estimator.frames().back().result;
  result.camera_to_world = pose;

  if (estimator.main_part() != part) scan.has_begun = false;
  if (result.status == TrackStatus::no_depth) return result;
  const bool was_shown = std::exchange(scan.was_shown, result.camera_to_world.has_value());
  if (!result.camera_to_world) {
    result.status = TrackStatus::lost;
  } else if (!std::exchange(scan.has_begun, true) && !scan.loaded) {
    result.status = TrackStatus::started;
  } else if (!was_shown || result.status == TrackStatus::started) {
    result.status = TrackStatus::relocalized;
  }
  return result;
}

Poses Slam::poses() const {
  const auto lock = state_->lock();
  if (state_->final_poses) return *state_->final_poses;
  const slam::PathEstimator& estimator = state_->scan->estimator;
  Poses poses(estimator.frames().size());
  for (std::size_t i = 0; i < poses.size(); ++i) poses[i] = estimator.main_pose(i);
  return poses;
}

std::vector<Segment> Slam::finish() {
  const auto lock = state_->lock();
  if (!state_->scan) return {};
  state_->scan->live.reset();
  const slam::Path& path = state_->scan->estimator.finish();
  std::vector<Segment> segments = state_->split(path);
  try {
    state_->fuse_anew(path, segments);
  } catch (const OutOfMemory&) {
    // Trying again would only end in the same place.
    state_->end_scan();
    throw;
  }
  state_->end_scan();
  return segments;
}

Volume& Slam::volume() const { return state_->volume; }

}  // namespace voxweld
