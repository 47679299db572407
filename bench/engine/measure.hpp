// Timing and reporting. A result is a line of `name<TAB>value`, which run.py gathers into tables.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <numbers>
#include <numeric>
#include <string>
#include <vector>

#include "gpu.hpp"

namespace voxweld::bench {

/// Milliseconds from the call to the end of one device sync after it.
template <class Work>
double time_ms(const VolumeOptions& options, Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  synchronize(options);
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

inline double percentile(std::vector<double> values, std::size_t percent) {
  std::sort(values.begin(), values.end());
  return values[(values.size() - 1) * percent / 100];
}

inline double mean(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

inline void report(const std::string& name, double value) {
  fmt::print("{}\t{:.5g}\n", name, value);
  std::fflush(stdout);
}

/// How far a pose is from the truth.
struct PoseError {
  PoseError(const Pose& pose, const Pose& truth) {
    const auto length = [](const std::array<double, 3>& v) { return std::hypot(v[0], v[1], v[2]); };
    const Pose between = truth.inverse() * pose;
    metres = length(between.translation());
    degrees = length(between.rotation_vector()) * 180 / std::numbers::pi;
  }

  double metres, degrees;
};

/// Meshes stay where the volume is.
inline MeshOptions in_place(const VolumeOptions& options) {
  return {.memory = on_gpu(options) ? Memory::cuda : Memory::host};
}

/// The median time of extracting the volume's mesh.
inline double mesh_ms(const Volume& volume, int repeats) {
  std::vector<double> times;
  for (int i = 0; i < repeats; ++i) {
    Mesh mesh;
    times.push_back(
        time_ms(volume.options(), [&] { mesh = volume.extract_mesh(in_place(volume.options())); }));
  }
  return percentile(times, 50);
}

void measure_real_scan(const std::filesystem::path& folder, const VolumeOptions& options, int runs);
void measure_scale(const VolumeOptions& options);
void measure_hundred_rooms(const VolumeOptions& options);
/// These two run every `step`th of their cases.
void measure_passers_by(const VolumeOptions& options, int step);
void measure_cuts(const std::filesystem::path& data, const VolumeOptions& options, int first,
                  int step);
void measure_loops(const VolumeOptions& options, int first_seed, int seeds);
void measure_loops(const VolumeOptions& options, const std::filesystem::path& folder);
/// The source is a scan's folder, or "flat". With 0 Hz, each frame follows the last at once.
void measure_live(const std::string& source, const VolumeOptions& options, double hertz);
/// Round a simulated flat of twice that many rooms.
void measure_long_scan(VolumeOptions options, int frames, int columns);
void measure_visits(VolumeOptions options, int first_seed, int seeds);
/// Of so many copies of a room. The peak of memory is the whole process's.
void measure_model(const VolumeOptions& options, int rooms);
void measure_robot_frames(const std::filesystem::path& folder, VolumeOptions options);
void measure_lidar(const std::filesystem::path& folder, VolumeOptions options);
/// In so many simulated rooms.
void measure_free_space(VolumeOptions options, int seeds);
/// With the scan's first frame, on and on along a line.
void measure_rolling_map(const std::filesystem::path& folder, VolumeOptions options, int frames);
void measure_corridor(const VolumeOptions& options);
void measure_splat_scene(const VolumeOptions& options);

}  // namespace voxweld::bench
