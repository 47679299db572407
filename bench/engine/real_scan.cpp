// Frame times on a real scan: frames decoded beforehand, the median over a new map, the best run.
#include <functional>
#include <limits>

#include "core/stage_times.hpp"
#include "measure.hpp"
#include "voxweld/error.hpp"
#include "voxweld/scan.hpp"
#include "voxweld/scanner.hpp"

namespace voxweld::bench {
namespace {

using Frames = std::vector<PosedFrame>;
/// Puts all frames into the volume, and returns each one's time.
using Job = std::function<std::vector<double>(Volume&)>;

Frames without_color(Frames frames) {
  for (PosedFrame& posed : frames) posed.frame.color = {};
  return frames;
}

Frames kept_in(FrameStore& store, Frames frames) {
  for (PosedFrame& posed : frames) posed.frame = store.keep(posed.frame);
  return frames;
}

Job fusing(const Frames& frames) {
  return [&frames](Volume& volume) {
    std::vector<double> times;
    for (const PosedFrame& posed : frames) {
      times.push_back(
          time_ms(volume.options(), [&] { volume.integrate(posed.frame, posed.camera_to_world); }));
    }
    return times;
  };
}

Job fusing_at_once(const Frames& frames) {
  return [&frames](Volume& volume) {
    const double total = time_ms(volume.options(), [&] { volume.integrate(frames); });
    return std::vector<double>(frames.size(), total / static_cast<double>(frames.size()));
  };
}

Job tracking(const Frames& frames) {
  return [&frames](Volume& volume) {
    Scanner scanner(volume);
    std::vector<double> times;
    for (const PosedFrame& posed : frames) {
      times.push_back(time_ms(volume.options(), [&] {
        if (!scanner.track(posed.frame).camera_to_world) throw Error("the tracker lost a frame");
      }));
    }
    return times;
  };
}

void report_stages(const std::string& name, const StageTimes& stages, std::size_t count) {
  for (const auto& [stage, total] : stages.milliseconds) {
    report(fmt::format("{}/stage/{}", name, stage), total / static_cast<double>(count));
  }
}

void measure(const std::string& name, const Job& job, const VolumeOptions& options, int runs) {
  {
    // Also the warm-up.
    Volume volume(options);
    const StageTimes stages;
    const std::size_t frames = job(volume).size();
    report_stages(name, stages, frames);
  }
  std::vector<double> best{std::numeric_limits<double>::infinity()};
  for (int run = 0; run < runs; ++run) {
    Volume volume(options);
    std::vector<double> times = job(volume);
    if (percentile(times, 50) < percentile(best, 50)) best = std::move(times);
  }
  report(name, percentile(best, 50));
  report(name + "/mean", mean(best));
  report(name + "/p99", percentile(best, 99));
}

void measure_mesh(const Frames& frames, const VolumeOptions& options) {
  constexpr int kRepeats = 11;
  Volume volume(options);
  fusing(frames)(volume);
  report("mesh", mesh_ms(volume, kRepeats));
  const StageTimes stages;
  report("mesh/triangles",
         static_cast<double>(volume.extract_mesh(in_place(options)).triangles.size()));
  report_stages("mesh", stages, 1);
}

void measure_memory(const Frames& frames, const VolumeOptions& options) {
  const double before = used_mib(options);
  Volume volume(options);
  tracking(frames)(volume);
  const Mesh mesh = volume.extract_mesh(in_place(options));
  report("memory", used_mib(options) - before);
}

}  // namespace

void measure_real_scan(const std::filesystem::path& folder, const VolumeOptions& options,
                       int runs) {
  FrameStore host(host_place(options));
  Frames colored;
  Scan scan = open_scan(folder, {.poses = PoseUse::required});
  while (const auto next = scan.next())
    colored.push_back({host.keep(next->frame), *next->camera_to_world});
  const Frames plain = without_color(colored);

  measure("track", tracking(plain), options, runs);
  measure("track_color", tracking(colored), options, runs);
  measure("fuse", fusing(plain), options, runs);
  measure("fuse_color", fusing(colored), options, runs);
  measure_mesh(plain, options);
  if (!on_gpu(options)) return;

  measure_memory(plain, options);
  FrameStore pageable(FrameStore::Place::pageable);
  measure("track_pageable", tracking(kept_in(pageable, plain)), options, runs);
  FrameStore device(FrameStore::Place::gpu);
  const Frames resident = kept_in(device, plain);
  measure("fuse_resident", fusing(resident), options, runs);
  measure("batch", fusing_at_once(resident), options, runs);
}

}  // namespace voxweld::bench
