// A box crosses the view at 0.9 m in a scan's first second, and hides up to half of it.
#include "measure.hpp"
#include "simulate/simulate.hpp"
#include "voxweld/scanner.hpp"

namespace voxweld::bench {

void measure_passers_by(const VolumeOptions& defaults, int step) {
  constexpr int kRooms = 96;
  constexpr double kMostError = 0.03;
  VolumeOptions options = defaults;
  options.voxel_size = 0.02;
  const simulate::Sensor sensor{
      .camera = simulate::kinect_camera(160, 120), .depth_scale = 1000, .noise = true};
  int rooms = 0;
  int failed = 0;
  std::vector<double> worst_errors;
  for (int variant = 0; variant < kRooms; variant += step, ++rooms) {
    simulate::Scene scene = simulate::furnished_room(variant);
    scene.primitives.push_back(simulate::box({}, {0.3, 0.6, 0.2}, {{150, 140, 130}, 5}));
    const std::vector<Pose> path = simulate::pan(45, 10, variant);
    Volume volume(options);
    Scanner scanner(volume);
    double worst = 0;
    for (int i = 0; i < std::ssize(path); ++i) {
      scene.primitives.back().local_to_world =
          Pose::from_rotation_vector({i < 35 ? -0.9 + 0.055 * i : 99, 0.2, 0.9}, {});
      const auto pose = scanner.track(render(scene, sensor, path[i], i).frame()).camera_to_world;
      if (!pose) {
        worst = INFINITY;
        break;
      }
      // Metres plus radians.
      const PoseError error(path[0] * *pose, path[i]);
      worst = std::max(worst, error.metres + error.degrees * std::numbers::pi / 180);
    }
    worst_errors.push_back(worst);
    if (worst <= kMostError) continue;
    ++failed;
    fmt::print(stderr, "room {}: error {:.3f}\n", variant, worst);
  }
  report("passers_by/rooms", rooms);
  report("passers_by/failed", failed);
  report("passers_by/median_error", percentile(worst_errors, 50));
}

}  // namespace voxweld::bench
