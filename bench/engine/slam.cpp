// Slam on a camera's frames as they come: the wait for each, and how its cost grows.
#include "voxweld/slam.hpp"

#include <sys/resource.h>

#include <thread>

#include "io/output/trajectory.hpp"
#include "measure.hpp"
#include "simulate/simulate.hpp"
#include "voxweld/scan.hpp"

namespace voxweld::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Poses = std::vector<std::optional<Pose>>;

/// Unlike time_ms(), it does not wait for what other threads have given the GPU.
template <class Work>
double call_ms(Work work) {
  const auto start = Clock::now();
  work();
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

void report_error(const std::string& name, const Poses& poses, const std::vector<Pose>& truth) {
  std::vector<Pose> found;
  std::vector<Pose> reference;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    if (!poses[i]) continue;
    found.push_back(*poses[i]);
    reference.push_back(truth[i]);
  }
  report(name + "ate_cm", 100 * io::absolute_trajectory_error(found, reference));
  report(name + "left_out", static_cast<double>(truth.size() - found.size()));
}

std::vector<ScanFrame> frames_of(const std::string& source) {
  std::vector<ScanFrame> frames;
  if (source != "flat") {
    for (Scan scan = open_scan(source, {.poses = PoseUse::required}); auto next = scan.next();)
      frames.push_back(std::move(*next));
    return frames;
  }
  const simulate::Scene scene = simulate::flat(2);
  const simulate::Sensor sensor{.camera = simulate::kinect_camera(640, 480),
                                .depth_scale = 1000,
                                .noise = true,
                                .bias = 0.01};
  for (const Pose& pose : simulate::walk_flat(2, 1500)) {
    const auto images =
        std::make_shared<simulate::Images>(render(scene, sensor, pose, frames.size()));
    ScanFrame& frame = frames.emplace_back();
    frame.frame = images->frame();
    frame.pixels = images;
    frame.camera_to_world = pose;
  }
  return frames;
}

}  // namespace

void measure_live(const std::string& source, const VolumeOptions& options, double hertz) {
  const std::vector<ScanFrame> frames = frames_of(source);
  Volume volume(options);
  Slam slam(volume);
  std::vector<double> times;
  std::vector<Pose> truth;
  Poses first_poses;
  int masked = 0;
  auto next = Clock::now();
  for (const ScanFrame& frame : frames) {
    if (hertz > 0)
      std::this_thread::sleep_until(next += std::chrono::nanoseconds(std::llround(1e9 / hertz)));
    TrackResult result;
    times.push_back(call_ms([&] { result = slam.track(frame.frame); }));
    first_poses.push_back(result.camera_to_world);
    truth.push_back(*frame.camera_to_world);
    masked += result.moving_share > 0 ? 1 : 0;
  }
  for (const int percent : {50, 90, 99, 100})
    report(fmt::format("live/track_p{}", percent), percentile(times, percent));
  report_error("live/as_tracked/", first_poses, truth);
  report_error("live/before_finish/", slam.poses(), truth);
  report("live/finish", call_ms([&] { slam.finish(); }));
  const Poses poses = slam.poses();
  report_error("live/", poses, truth);

  Volume fresh(options);
  for (std::size_t i = 0; i < frames.size(); ++i) {
    if (poses[i]) fresh.integrate(frames[i].frame, *poses[i]);
  }
  // A frame in which something moved is not fused whole.
  report("live/masked_frames", masked);
  report("live/equals_fresh_fusion",
         volume.export_voxels().voxels == fresh.export_voxels().voxels ? 1 : 0);
}

void measure_long_scan(VolumeOptions options, int frames, int columns) {
  constexpr std::size_t kBatch = 250;
  const simulate::Scene scene = simulate::flat(columns);
  const std::vector<Pose> truth = simulate::walk_flat(columns, frames);
  const simulate::Sensor sensor{.depth_scale = 1000, .noise = true};
  options.voxel_size = 0.02;
  Volume volume(options);
  Slam slam(volume, {.frame_memory = std::size_t{64} << 20});
  double time = 0;
  for (std::size_t first = 0; first < truth.size(); first += kBatch) {
    std::vector<simulate::Images> batch(std::min(kBatch, truth.size() - first));
#pragma omp parallel for schedule(dynamic)
    for (std::size_t i = 0; i < batch.size(); ++i)
      batch[i] = render(scene, sensor, truth[first + i], first + i);
    time += call_ms([&] {
      for (const simulate::Images& images : batch) slam.track(images.frame());
    });
  }
  const double finish = call_ms([&] { slam.finish(); });
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  report("long/seconds", (time + finish) / 1000);
  report("long/finish_seconds", finish / 1000);
  report("long/peak_host_mib", static_cast<double>(usage.ru_maxrss) / 1024);
  report("long/map_mib", static_cast<double>(volume.memory_bytes() >> 20));
  report_error("long/", slam.poses(), truth);
}

}  // namespace voxweld::bench
