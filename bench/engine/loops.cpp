// Loop closure: a ring and a flat that must close, and identical rooms that must not.
#include "io/output/trajectory.hpp"
#include "measure.hpp"
#include "simulate/simulate.hpp"
#include "slam/two_pass.hpp"
#include "voxweld/scan.hpp"

namespace voxweld::bench {
namespace {

using Poses = std::vector<std::optional<Pose>>;

constexpr double kRing = 60;
constexpr double kStep = 0.06;

/// Fuses the frames round each end of a loop alone, and adds how far the two surfaces lie apart in
/// each pixel of the later frame.
void add_gaps(const std::vector<PosedFrame>& frames, const Poses& poses,
              std::pair<std::size_t, std::size_t> loop, VolumeOptions options,
              std::vector<double>& gaps) {
  constexpr std::size_t kReach = 5;
  if (!poses[loop.second]) return;
  const Pose& camera = *poses[loop.second];
  const Frame& frame = frames[loop.second].frame;
  options.initial_blocks = 2048;
  const auto view_round = [&](std::size_t middle) {
    Volume volume(options);
    for (std::size_t i = middle - std::min(middle, kReach);
         i < std::min(middle + kReach + 1, poses.size()); ++i) {
      if (poses[i]) volume.integrate(frames[i].frame, *poses[i]);
    }
    return volume.raycast(frame.intrinsics, frame.depth.width, frame.depth.height, camera);
  };
  const Rendering earlier = view_round(loop.first);
  const Rendering later = view_round(loop.second);
  const Intrinsics& k = frame.intrinsics;
  const auto eye = camera.translation();
  for (int i = 0; i < later.width * later.height; ++i) {
    const double depths[] = {earlier.depth.host()[i], later.depth.host()[i]};
    if (depths[0] * depths[1] == 0) continue;
    const int row = i / later.width;
    const auto ray = camera * std::array{(i % later.width - k.cx) / k.fx, (row - k.cy) / k.fy, 1.0};
    double slant = 0;
    for (int axis = 0; axis < 3; ++axis)
      slant += (ray[axis] - eye[axis]) * later.normals.host()[i][axis];
    gaps.push_back(std::abs((depths[0] - depths[1]) * slant));
  }
}

void measure_walk(const std::string& name, const std::vector<PosedFrame>& frames,
                  const VolumeOptions& options, std::size_t lap = 0) {
  Volume unused(options);
  TwoPass passes(unused);
  Volume single(options);
  Scanner scanner(single);
  Poses reference;
  Poses single_path;
  for (const PosedFrame& posed : frames) {
    reference.emplace_back(posed.camera_to_world);
    single_path.push_back(scanner.track(posed.frame).camera_to_world);
    passes.track(posed.frame, nullptr, std::nullopt);
  }
  const slam::Path& path = passes.close_loops();
  Poses closed(frames.size());
  for (std::size_t i = 0; i < frames.size(); ++i) {
    if (path.segments[i] == 0) closed[i] = path.frames[i].camera_to_world;
  }
  for (const auto& [kind, poses] :
       {std::pair{"/single_pass", &single_path}, {"", &closed}, {"/reference", &reference}}) {
    std::vector<Pose> found;
    std::vector<Pose> truth;
    for (std::size_t i = 0; i < frames.size(); ++i) {
      if (!(*poses)[i]) continue;
      found.push_back(*(*poses)[i]);
      truth.push_back(*reference[i]);
    }
    if (poses != &reference) {
      report(name + kind + "/ate_cm", 100 * io::absolute_trajectory_error(found, truth));
      report(name + kind + "/left_out", static_cast<double>(frames.size() - found.size()));
    }
    std::vector<double> gaps;
    for (const auto& loop : path.loops) add_gaps(frames, *poses, loop, options, gaps);
    if (gaps.empty()) continue;
    for (const int percent : {50, 90})
      report(fmt::format("{}{}/gap_p{}_cm", name, kind, percent), 100 * percentile(gaps, percent));
  }
  // Taken before the single pass meets its own map again.
  if (lap > 0 && single_path[lap - 1]) {
    report(name + "/single_pass/drift_cm",
           100 * PoseError(*reference[0] * *single_path[lap - 1], *reference[lap - 1]).metres);
  }
  // How far each loop's ends are from where they truly lie beside each other.
  double seam = 0;
  for (const auto& [earlier, later] : path.loops) {
    const Pose between =
        path.frames[earlier].camera_to_world->inverse() * *path.frames[later].camera_to_world;
    seam = std::max(seam, PoseError(*reference[earlier] * between, *reference[later]).metres);
  }
  report(name + "/loops", static_cast<double>(path.loops.size()));
  report(name + "/worst_loop_cm", 100 * seam);
}

void measure_simulated(const std::string& name, const simulate::Scene& scene,
                       const std::vector<Pose>& truth, std::size_t lap, VolumeOptions options) {
  const simulate::Sensor sensor{.depth_scale = 1000, .noise = true, .bias = 0.01};
  options.voxel_size = 0.02;
  std::vector<simulate::Images> images(truth.size());
  std::vector<PosedFrame> frames(truth.size());
  for (std::size_t i = 0; i < truth.size(); ++i) {
    images[i] = render(scene, sensor, truth[i], i);
    frames[i] = {images[i].frame(), truth[i]};
  }
  measure_walk(name, frames, options, lap);
}

}  // namespace

void measure_loops(const VolumeOptions& options, int first_seed, int seeds) {
  for (int seed = first_seed; seed < first_seed + seeds; ++seed) {
    const auto frames = static_cast<int>((kRing + 5) / kStep);
    measure_simulated(fmt::format("ring_{}", seed), simulate::corridor_ring(kRing, seed),
                      simulate::walk_ring(kRing, kStep, frames, seed),
                      static_cast<std::size_t>((kRing - 8) / kStep), options);
    measure_simulated(fmt::format("flat_{}", seed), simulate::flat(3, seed),
                      simulate::walk_flat(3, 7 * simulate::kFramesPerRoom, seed),
                      5 * simulate::kFramesPerRoom, options);
    std::vector<Pose> there_and_back;
    constexpr int kOneWay = 400;
    for (int i = 0; i < 2 * kOneWay; ++i) {
      const double x = kStep * (kOneWay - std::abs(kOneWay - i));
      there_and_back.push_back(
          simulate::look_at({x, 0, 0}, {x + 0.4 * std::sin(0.04 * i), 0.7, 2}));
    }
    measure_simulated(fmt::format("rooms_{}", seed), simulate::identical_rooms(8, seed),
                      there_and_back, kOneWay, options);
  }
}

void measure_loops(const VolumeOptions& options, const std::filesystem::path& folder) {
  std::vector<std::shared_ptr<const void>> pixels;
  std::vector<PosedFrame> frames;
  for (Scan scan = open_scan(folder, {.poses = PoseUse::required});
       const auto next = scan.next();) {
    pixels.push_back(next->pixels);
    frames.push_back({next->frame, *next->camera_to_world});
  }
  measure_walk("scan", frames, options);
}

}  // namespace voxweld::bench
