// What a robot asks of each frame, in cells of 5 cm.
#include <sys/resource.h>

#include <random>

#include "io/frame_source.hpp"
#include "measure.hpp"
#include "octomap_peer.hpp"
#include "simulate/simulate.hpp"
#include "voxweld/scan.hpp"

namespace voxweld::bench {
namespace {

constexpr double kCell = 0.05;
constexpr double kMaxDepth = 4;

Point narrowed(const simulate::Vec3& p) {
  return {static_cast<float>(p[0]), static_cast<float>(p[1]), static_cast<float>(p[2])};
}

double free_share(const Volume& volume, const std::vector<Point>& points) {
  const auto count = std::ranges::count(volume.occupancy(points).host(), Occupancy::free);
  return static_cast<double>(count) / static_cast<double>(points.size());
}

void measure_updates_in_a_large_map(const VolumeOptions& options, const Frame& frame) {
  for (const int copies : {1, 100}) {
    Volume volume(options);
    for (int i = 0; i < copies; ++i)
      volume.integrate(frame, Pose::from_rotation_vector({9.6 * i, 0, 0}, {}));
    std::uint64_t revision = volume.mesh_updates(0).revision;
    std::vector<double> times;
    for (int i = 0; i < 15; ++i) {
      volume.integrate(frame, {});
      times.push_back(time_ms(options, [&] {
        revision = volume.mesh_updates(revision, 0, in_place(options).memory).revision;
      }));
    }
    report(fmt::format("mesh updates of one view among {}, ms", copies), percentile(times, 50));
  }
}

}  // namespace

void measure_robot_frames(const std::filesystem::path& folder, VolumeOptions options) {
  FrameStore store(host_place(options));
  std::vector<PosedFrame> frames;
  for (Scan scan = open_scan(folder, {.color = false}); auto one = scan.next();)
    frames.push_back({store.keep(one->frame), one->camera_to_world.value()});
  options.max_depth = kMaxDepth;
  Volume surface(options);
  measure_updates_in_a_large_map(options, frames.front().frame);
  options.free_space = kCell;
  Volume volume(options);
  std::array peers{OctomapPeer(kCell, kMaxDepth), OctomapPeer(kCell, kMaxDepth)};

  const Memory memory = in_place(options).memory;
  std::vector<double> plain, both, clearance, updates, all, octomap[2];
  std::uint64_t revision = 0;
  for (const auto& [frame, pose] : frames) {
    const auto [x, y, z] = pose.translation();
    const std::array low{x - 5, y - 1.5, z - 5}, high{x + 5, y + 1.5, z + 5};
    const PosedFrame posed{frame, pose};
    plain.push_back(time_ms(options, [&] { surface.integrate({&posed, 1}); }));
    both.push_back(time_ms(options, [&] { volume.integrate({&posed, 1}); }));
    updates.push_back(
        time_ms(options, [&] { revision = volume.mesh_updates(revision, 0, memory).revision; }));
    clearance.push_back(
        time_ms(options, [&] { std::ignore = volume.clearance_grid(low, high, {}, memory); }));
    all.push_back(both.back() + updates.back() + clearance.back());
    if (on_gpu(options) || all.size() % 10 != 1) continue;
    for (const int i : {0, 1}) {
      peers[i].load(frame, pose);
      octomap[i].push_back(time_ms(options, [&] { peers[i].insert(i == 1); }));
    }
  }
  report("surface, ms", percentile(plain, 50));
  report("surface and free space, ms", percentile(both, 50));
  report("mesh updates, ms", percentile(updates, 50));
  report("clearance of 10x10x3 m, ms", percentile(clearance, 50));
  report("the last three together, ms", percentile(all, 50));
  if (on_gpu(options)) return;
  report("OctoMap, ms", percentile(octomap[0], 50));
  report("OctoMap at its fastest, ms", percentile(octomap[1], 50));
}

void measure_lidar(const std::filesystem::path& folder, VolumeOptions options) {
  const auto source = io::open_source(folder, {});
  std::vector<ScanFrame> scans;
  for (std::vector<FrameProblem> problems; auto scan = source->next(problems);)
    scans.push_back(*scan);
  options.voxel_size = 0.1;
  options.truncation = 0.3;
  options.min_depth = 2;
  options.max_depth = 70;
  std::vector<double> times;
  for (int run = 0; run < 10; ++run) {
    Volume volume(options);
    for (const ScanFrame& scan : scans)
      times.push_back(time_ms(
          options, [&] { io::fuse_into(volume, scan.frame, scan.camera_to_world.value(), {}); }));
  }
  report("a scan, ms", percentile(times, 50));
}

void measure_free_space(VolumeOptions options, int seeds) {
  options.voxel_size = 0.02;
  options.free_space = kCell;
  for (const bool noise : {false, true}) {
    double least_free = 1, deepest = 0, solid_free = 0, worst_clearance = 0;
    for (int seed = 0; seed < seeds; ++seed) {
      const simulate::Scene room = simulate::furnished_room(seed);
      const simulate::Sensor exact{.camera = simulate::kinect_camera(320, 240), .color = false};
      simulate::Sensor sensor = exact;
      sensor.noise = noise;
      Volume volume(options);
      std::mt19937 random(seed);
      std::uniform_real_distribution<double> share(0, 1);
      std::vector<Point> seen, solid;
      for (const Pose& pose : simulate::walk_round(60, 360, seed)) {
        volume.integrate(simulate::render(room, sensor, pose, random()).frame(), pose);
        const std::vector<float> depth = simulate::render(room, exact, pose).depth;
        const Intrinsics& k = exact.camera.intrinsics;
        for (int i = 0; i < 4000; ++i) {
          const auto x = static_cast<int>(random() % 320), y = static_cast<int>(random() % 240);
          const double z = depth[y * 320 + x] * share(random);
          const auto point = pose * simulate::Vec3{(x - k.cx) / k.fx * z, (y - k.cy) / k.fy * z, z};
          if (room.signed_distance(point) > kCell) seen.push_back(narrowed(point));
          const simulate::Vec3 any{6 * share(random) - 3, 3 * share(random) - 1.5,
                                   6 * share(random) - 3};
          if (room.signed_distance(any) < 0) solid.push_back(narrowed(any));
        }
      }
      least_free = std::min(least_free, free_share(volume, seen));
      solid_free += free_share(volume, solid) / seeds;
      const Array<Occupancy> states = volume.occupancy(solid);
      for (std::size_t i = 0; i < solid.size(); ++i) {
        if (states.host()[i] == Occupancy::free)
          deepest = std::max(deepest, room.distance({solid[i][0], solid[i][1], solid[i][2]}));
      }
      // What the camera did not see counts as an obstacle, so only an excess is an error.
      const Array<float> clearances = volume.clearance(seen).distances;
      for (std::size_t i = 0; i < seen.size(); ++i) {
        worst_clearance =
            std::max(worst_clearance,
                     clearances.host()[i] - room.distance({seen[i][0], seen[i][1], seen[i][2]}));
      }
    }
    const std::string kind = noise ? "noisy" : "exact";
    report(kind + ": seen points that are free, in the worst room, %", 100 * least_free);
    report(kind + ": solid points that are free, in a million", 1e6 * solid_free);
    report(kind + ": the deepest of them, cells", deepest / kCell);
    report(kind + ": clearance's greatest excess, cells", worst_clearance / kCell);
  }
}

void measure_rolling_map(const std::filesystem::path& folder, VolumeOptions options, int frames) {
  const ScanFrame view = open_scan(folder, {.color = false}).next().value();
  options.max_depth = kMaxDepth;
  options.free_space = kCell;
  Volume volume(options);
  std::uint64_t revision = 0;
  for (int i = 1; i <= frames; ++i) {
    const Pose pose = Pose::from_rotation_vector({0.03 * i, 0, 0}, {});
    volume.integrate(view.frame, pose);
    if (i % 10 != 0) continue;
    volume.erase({.center = pose.translation(), .radius = kMaxDepth, .outside = true});
    if (i % 100 == 0) revision = volume.mesh_updates(revision).revision;
    if (i % (frames / 5) != 0) continue;
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    report(fmt::format("map after {} frames, MiB", i),
           static_cast<double>(volume.memory_bytes()) / (1 << 20));
    report(fmt::format("peak after {} frames, MiB", i),
           static_cast<double>(usage.ru_maxrss) / 1024);
  }
}

}  // namespace voxweld::bench
