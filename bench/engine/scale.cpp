// How time and memory grow, on simulated scans.
#include <cmath>
#include <map>

#include "measure.hpp"
#include "simulate/simulate.hpp"
#include "voxweld/error.hpp"
#include "voxweld/scanner.hpp"

namespace voxweld::bench {
namespace {

constexpr int kTurnFrames = 200;

/// A noisy full turn, depth only.
std::vector<PosedFrame> scan_room(FrameStore& store) {
  const simulate::Scene room = simulate::furnished_room();
  const simulate::Sensor sensor{.camera = simulate::kinect_camera(640, 480),
                                .depth_scale = 1000,
                                .noise = true,
                                .color = false};
  std::vector<PosedFrame> frames;
  for (const Pose& pose : simulate::full_turn(kTurnFrames)) {
    frames.push_back(
        {store.keep(simulate::render(room, sensor, pose, frames.size()).frame()), pose});
  }
  return frames;
}

/// Copies of the room, 6 m apart.
Volume map_rooms(const std::vector<PosedFrame>& turn, int rooms, const VolumeOptions& options) {
  Volume volume(options);
  for (int room = 0; room < rooms; ++room) {
    const int row = room / 4;
    const Pose place = Pose::from_rotation_vector({6.0 * (room % 4), 0, 6.0 * row}, {});
    for (const PosedFrame& posed : turn)
      volume.integrate(posed.frame, place * posed.camera_to_world);
  }
  return volume;
}

/// Maps of one room and of more. Frames are timed in the first room.
class Rooms {
 public:
  Rooms(const std::vector<PosedFrame>& turn, int most, const VolumeOptions& options)
      : turn_(turn), options_(options) {
    for (const int rooms : {1, most}) {
      const std::string name = fmt::format("rooms_{}/", rooms);
      const Volume& volume = maps_.emplace(name, map_rooms(turn, rooms, options)).first->second;
      report(name + "blocks", static_cast<double>(volume.block_count()));
      report(name + "map_mib", static_cast<double>(volume.memory_bytes()) / (1 << 20));
    }
  }

  void measure_meshing() {
    for (const auto& [name, volume] : maps_) {
      report(name + "triangles",
             static_cast<double>(volume.extract_mesh(in_place(options_)).triangles.size()));
    }
    report_best("mesh", [](const Volume& volume) { return mesh_ms(volume, 3); });
  }

  void measure_tracking() {
    report_best("track", [&](Volume& volume) {
      Scanner scanner(volume);
      scanner.track(turn_[0].frame, turn_[0].camera_to_world);
      return median_frame([&](const PosedFrame& posed) {
        if (!scanner.track(posed.frame).camera_to_world) throw Error("the tracker lost a frame");
      });
    });
  }

  void measure_fusing() {
    report_best("fuse", [&](Volume& volume) {
      return median_frame(
          [&](const PosedFrame& posed) { volume.integrate(posed.frame, posed.camera_to_world); });
    });
  }

 private:
  /// The maps alternate, so that a machine whose speed drifts treats them alike.
  template <class TimeOf>
  void report_best(const char* job, TimeOf time_of) {
    constexpr int kRuns = 4;
    std::map<std::string, std::vector<double>> times;
    for (int run = 0; run < kRuns; ++run) {
      for (auto& [name, volume] : maps_) times[name].push_back(time_of(volume));
    }
    for (const auto& [name, runs] : times) report(name + job, percentile(runs, 0));
  }

  template <class Work>
  [[nodiscard]] double median_frame(Work work) const {
    std::vector<double> times;
    times.reserve(turn_.size());
    for (const PosedFrame& posed : turn_) times.push_back(time_ms(options_, [&] { work(posed); }));
    return percentile(times, 50);
  }

  const std::vector<PosedFrame>& turn_;
  VolumeOptions options_;
  std::map<std::string, Volume> maps_;
};

void measure_endurance(const std::vector<PosedFrame>& turn, const VolumeOptions& options) {
  Volume volume(options);
  Scanner scanner(volume);
  int lost = 0;
  for (int frame = 1; frame <= 10000; ++frame) {
    // The turn's last frame is its first.
    lost += scanner.track(turn[frame % (kTurnFrames - 1)].frame).camera_to_world ? 0 : 1;
    if (frame == 1000 || frame == 10000) {
      report(fmt::format("frames_{}/used_mib", frame), used_mib(options));
      report(fmt::format("frames_{}/blocks", frame), static_cast<double>(volume.block_count()));
    }
  }
  report("frames_10000/lost", lost);
  for (int extraction = 1; extraction <= 1000; ++extraction) {
    const Mesh mesh = volume.extract_mesh(in_place(options));
    if (extraction == 10 || extraction == 1000) {
      report(fmt::format("meshes_{}/used_mib", extraction), used_mib(options));
    }
  }
}

}  // namespace

void measure_scale(const VolumeOptions& options) {
  FrameStore store(host_place(options));
  const std::vector<PosedFrame> turn = scan_room(store);
  {
    Rooms rooms(turn, 10, options);
    rooms.measure_meshing();
    rooms.measure_tracking();
    rooms.measure_fusing();
  }
  measure_endurance(turn, options);
}

void measure_hundred_rooms(const VolumeOptions& options) {
  FrameStore store(host_place(options));
  const std::vector<PosedFrame> turn = scan_room(store);
  Rooms(turn, 100, options).measure_tracking();
}

void measure_splat_scene(const VolumeOptions& defaults) {
  constexpr int kViews = 300;
  VolumeOptions options = defaults;
  options.voxel_size = 0.004;
  options.max_depth = 8;
  const simulate::Scene room = simulate::furnished_room();
  const simulate::Sensor sensor{.camera = simulate::kinect_camera(1920, 1080)};
  FrameStore store(FrameStore::Place::gpu);
  std::vector<PosedFrame> views;
  for (const Pose& pose : simulate::all_round({0, 0, 0}, 0.9, kViews)) {
    views.push_back({store.keep(simulate::render(room, sensor, pose).frame()), pose});
  }

  // A new volume each time: growing the map is part of the job.
  std::vector<double> times;
  for (int run = 0; run < 3; ++run) {
    std::optional<Volume> volume;
    Mesh mesh;
    times.push_back(time_ms(options, [&] {
      volume.emplace(options).integrate(views);
      mesh = volume->extract_mesh(in_place(options));
    }));
    if (run == 0) report("splat/triangles", static_cast<double>(mesh.triangles.size()));
  }
  report("splat", percentile(times, 50));
}

}  // namespace voxweld::bench
