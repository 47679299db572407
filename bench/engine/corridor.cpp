// A long walk with a rolling map: what lies behind the camera is erased after every frame.
#include <omp.h>

#include <cmath>
#include <numbers>

#include "engine/odometry.hpp"
#include "measure.hpp"
#include "simulate/simulate.hpp"
#include "voxweld/error.hpp"

namespace voxweld::bench {
namespace {

// The corridor repeats itself, so one bay's frames serve for the whole walk.
constexpr double kBayMetres = 2;
constexpr int kBayFrames = 100;

std::vector<Frame> walk_one_bay(FrameStore& store) {
  simulate::Scene corridor{{simulate::room({0, 0, 0}, {2.4, 2.6, 100})}};
  for (int bay = 0; bay < 6; ++bay) {
    const double z = kBayMetres * bay;
    corridor.primitives.push_back(simulate::box({-1, 0.6, z}, {0.5, 1.4, 0.6}));
    corridor.primitives.push_back(simulate::cylinder({0.95, 0, z + 1}, 0.2, 2.6));
  }
  const simulate::Sensor sensor{.camera = simulate::kinect_camera(640, 480),
                                .depth_scale = 1000,
                                .noise = true,
                                .color = false};
  std::vector<Frame> frames;
  for (int i = 0; i < kBayFrames; ++i) {
    const double share = static_cast<double>(i) / kBayFrames;
    const double sway = std::sin(2 * std::numbers::pi * share);
    const Pose pose =
        Pose::from_rotation_vector({0.1 * sway, 0, kBayMetres * share}, {0, 0.1 * sway, 0});
    frames.push_back(store.keep(simulate::render(corridor, sensor, pose, i).frame()));
  }
  return frames;
}

}  // namespace

void measure_corridor(const VolumeOptions& options) {
  FrameStore store(host_place(options));
  const std::vector<Frame> bay = walk_one_bay(store);
  const auto device =
      engine::open_device(engine::choose_device(options.device).name,
                          options.threads > 0 ? options.threads : omp_get_max_threads());
  const auto map = device->make_map({{options.voxel_size, 4 * options.voxel_size}});
  engine::Odometry odometry(*device, *map, Change::add_and_carve);
  std::vector<double> erase_times(1000);
  for (int frame = 1; frame <= 10000; ++frame) {
    const auto pose =
        odometry.track(check_frame(bay[frame % kBayFrames], options), {}).result.camera_to_world;
    if (!pose) throw Error(fmt::format("the tracker lost frame {}", frame));
    const double z = pose->translation()[2];
    erase_times[frame % erase_times.size()] = time_ms(options, [&] {
      map->erase({{-INFINITY, -INFINITY, -INFINITY}, {INFINITY, INFINITY, z - 2}});
    });
    if (frame != 1000 && frame != 10000) continue;
    const std::string name = fmt::format("corridor_{}/", frame);
    report(name + "metres", z);
    report(name + "used_mib", used_mib(options));
    report(name + "blocks", static_cast<double>(map->block_count()));
    report(name + "erase", percentile(erase_times, 50));
  }
}

}  // namespace voxweld::bench
