// The C++ side of call_overhead.py: the same calls on the same tensors, with no Python between.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <exception>

#include "voxweld/volume.hpp"

/// Depths and planar RGB colours are stacks of floats on the GPU; the rest is on the host.
/// Fills `milliseconds` with each call's time on an idle GPU, saves the map, and returns whether
/// all went well.
extern "C" bool native_loop(double voxel_size, int count, int width, int height,
                            const float* depths, const float* colors, const double* camera,
                            const double* poses, void* stream, double* milliseconds,
                            int (*synchronize)(), const char* map_file) try {
  using namespace voxweld;
  using Clock = std::chrono::steady_clock;
  Volume volume({.voxel_size = voxel_size, .device = "cuda"});
  const std::ptrdiff_t pixels = std::ptrdiff_t{width} * height;
  for (int i = 0; i < count; ++i) {
    Frame frame{.depth = {depths + i * pixels, width, height, 1, Memory::cuda},
                .intrinsics = {camera[0], camera[4], camera[2], camera[5]},
                .color = {colors + 3 * i * pixels, width, height, 1, Memory::cuda},
                .cuda_stream = stream};
    frame.color.channels = 3;
    frame.color.channel_stride = pixels * std::ptrdiff_t{sizeof(float)};
    std::array<double, 16> rows{};
    std::copy_n(poses + i * rows.size(), rows.size(), rows.begin());
    const Pose pose = Pose::from_matrix(rows);

    synchronize();
    const auto start = Clock::now();
    volume.integrate(frame, pose);
    milliseconds[i] = std::chrono::duration<double, std::milli>(Clock::now() - start).count();
  }
  if (map_file != nullptr) volume.save(map_file);
  return true;
} catch (const std::exception& error) {
  std::fprintf(stderr, "native_loop: %s\n", error.what());
  return false;
}
