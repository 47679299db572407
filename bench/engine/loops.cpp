// Loop closure on simulated walks: a ring that must close, and identical rooms that must not.
#include "io/output/trajectory.hpp"
#include "measure.hpp"
#include "simulate/simulate.hpp"
#include "slam/two_pass.hpp"

namespace voxweld::bench {
namespace {

constexpr double kRing = 60;
constexpr double kStep = 0.06;

/// The single pass's drift is taken after `lap` frames, before it meets its own map again.
void measure_walk(const std::string& name, const simulate::Scene& scene,
                  const std::vector<Pose>& truth, std::size_t lap, VolumeOptions options) {
  const simulate::Sensor sensor{.depth_scale = 1000, .noise = true, .bias = 0.01};
  options.voxel_size = 0.02;
  Volume single(options);
  Scanner scanner(single);
  Volume unused(options);
  TwoPass passes(unused);
  std::vector<Pose> single_path;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    const auto images = std::make_shared<simulate::Images>(render(scene, sensor, truth[i], i));
    const Pose last = single_path.empty() ? Pose() : single_path.back();
    single_path.push_back(scanner.track(images->frame()).camera_to_world.value_or(last));
    passes.track(images->frame(), images, std::nullopt);
  }
  const TwoPass::Path& path = passes.close_loops();
  std::vector<Pose> found;
  std::vector<Pose> reference;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    if (!path.frames[i].camera_to_world || path.segments[i] != 0) continue;
    found.push_back(*path.frames[i].camera_to_world);
    reference.push_back(truth[i]);
  }
  // How far each loop's ends are from where they truly lie beside each other.
  double seam = 0;
  for (const auto& [earlier, later] : path.loops) {
    const Pose between =
        path.frames[earlier].camera_to_world->inverse() * *path.frames[later].camera_to_world;
    seam = std::max(seam, PoseError(truth[earlier] * between, truth[later]).metres);
  }
  report(name + "/single_pass_drift_cm",
         100 * PoseError(truth[0] * single_path[lap - 1], truth[lap - 1]).metres);
  report(name + "/single_pass_ate_cm", 100 * io::absolute_trajectory_error(single_path, truth));
  report(name + "/ate_cm", 100 * io::absolute_trajectory_error(found, reference));
  report(name + "/left_out", static_cast<double>(truth.size() - found.size()));
  report(name + "/loops", static_cast<double>(path.loops.size()));
  report(name + "/worst_loop_cm", 100 * seam);
}

}  // namespace

void measure_loops(const VolumeOptions& options, int first_seed, int seeds) {
  for (int seed = first_seed; seed < first_seed + seeds; ++seed) {
    const auto frames = static_cast<int>((kRing + 5) / kStep);
    measure_walk(fmt::format("ring_{}", seed), simulate::corridor_ring(kRing, seed),
                 simulate::walk_ring(kRing, kStep, frames, seed),
                 static_cast<std::size_t>((kRing - 8) / kStep), options);
    std::vector<Pose> there_and_back;
    constexpr int kOneWay = 400;
    for (int i = 0; i < 2 * kOneWay; ++i) {
      const double x = kStep * (kOneWay - std::abs(kOneWay - i));
      there_and_back.push_back(
          simulate::look_at({x, 0, 0}, {x + 0.4 * std::sin(0.04 * i), 0.7, 2}));
    }
    measure_walk(fmt::format("rooms_{}", seed), simulate::identical_rooms(8, seed), there_and_back,
                 kOneWay, options);
  }
}

}  // namespace voxweld::bench
