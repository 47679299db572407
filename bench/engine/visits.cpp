// Pairs of simulated scans, of one place or of two, which are merged and tracked into each other.
#include <map>
#include <random>

#include "measure.hpp"
#include "simulate/simulate.hpp"
#include "slam/two_pass.hpp"
#include "voxweld/error.hpp"

namespace voxweld::bench {
namespace {

struct Visit {
  Visit(int seed, bool is_flat, bool color, int first, int length) {
    const simulate::Scene scene =
        is_flat ? simulate::flat(2, seed) : simulate::furnished_room(seed);
    const auto in_room = seed % 2 == 0 ? simulate::pan : simulate::walk_round;
    const std::vector<Pose> path =
        is_flat ? simulate::walk_flat(2, 1200, seed) : in_room(480, 720, seed);
    const simulate::Sensor sensor{.camera = simulate::kinect_camera(160, 120),
                                  .depth_scale = 1000,
                                  .noise = true,
                                  .color = color};
    images.reserve(length);
    for (int i = first; i < first + length; i += 3)
      frames.push_back({images.emplace_back(render(scene, sensor, path[i], i)).frame(), path[i]});
  }

  /// At the true poses, but marked as a world of its own.
  [[nodiscard]] Volume map(const VolumeOptions& options, std::uint64_t world) const {
    Volume fused(options);
    fused.integrate(frames);
    Voxels voxels = fused.export_voxels();
    voxels.world = kUnknownWorld + world;
    Volume marked(options);
    marked.import_voxels(voxels);
    return marked;
  }

  std::vector<simulate::Images> images;
  std::vector<PosedFrame> frames;
};

/// The pose at which the later visit's first frame joins the earlier's map, in both ways.
std::optional<Pose> merged(const Visit& earlier, const Visit& later,
                           const VolumeOptions& options) try {
  return earlier.map(options, 1).merge(later.map(options, 2)) * later.frames[0].camera_to_world;
} catch (const Error&) {
  return std::nullopt;
}

std::optional<Pose> tracked(const Visit& earlier, const Visit& later,
                            const VolumeOptions& options) {
  Volume volume = earlier.map(options, 1);
  TwoPass passes(volume);
  for (const PosedFrame& posed : later.frames) passes.track(posed.frame, nullptr, std::nullopt);
  const slam::Path& path = passes.close_loops();
  for (std::size_t i = 0; i < later.frames.size(); ++i) {
    if (path.segments[i] != 0 || !path.frames[i].camera_to_world) continue;
    return *path.frames[i].camera_to_world * later.frames[i].camera_to_world.inverse() *
           later.frames[0].camera_to_world;
  }
  return std::nullopt;
}

}  // namespace

void measure_visits(VolumeOptions options, int first_seed, int seeds) {
  options.voxel_size = 0.03;
  options.initial_blocks = 1024;
  std::map<std::string, int> counts;
  for (int seed = first_seed; seed < first_seed + seeds; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](int count) { return static_cast<int>(random() % count); };
    const bool is_flat = seed % 4 == 0;
    const bool is_same_place = seed % 5 == 0;
    const bool color = seed % 3 == 0;
    const int length = 30 + below(120);
    const int first = below(is_flat ? 700 : 180);
    const int next = is_same_place ? first + length - below(30) : below(is_flat ? 900 : 240);
    const Visit earlier(seed, is_flat, color, first, length);
    const Visit later(is_same_place ? seed : seed + 100000, is_flat, color, next, 30 + below(120));
    for (const auto& [way, join] : {std::pair{"merge", &merged}, {"load_map", &tracked}}) {
      const std::optional<Pose> pose = join(earlier, later, options);
      const PoseError error(pose.value_or(Pose()), later.frames[0].camera_to_world);
      const bool is_right = is_same_place && error.metres < 0.2 && error.degrees < 10;
      const char* const refusal = is_same_place ? "missed" : "refused";
      const char* const result = is_right ? "right" : "wrong";
      ++counts[fmt::format("visits/{}/{}/{}", way, color ? "color" : "depth",
                           pose ? result : refusal)];
    }
  }
  for (const auto& [name, count] : counts) report(name, count);
}

}  // namespace voxweld::bench
