#pragma once

#include <bit>

#include "device/cuda/executor.cuh"
#include "render/views.hpp"

namespace voxweld {

/// A warp takes its rays tile by tile, so that they meet the same few blocks.
template <class Job>
struct CastRay {
  Job job;
  int rays_per_warp;

  __device__ void operator()(int thread, int tile_row) const {
    if (thread % kWarp >= rays_per_warp) return;
    const int x = thread / kWarp * rays_per_warp + thread % kWarp;
    constexpr int kTilePixels = kTileSide * kTileSide;
    if (x / kTilePixels >= job.view.tiles.cols) return;
    job.template run<OneLane>(x / kTilePixels * kTileSide + x % kTileSide,
                              tile_row * kTileSide + x / kTileSide % kTileSide);
  }
};

/// A warp's rays part ways and then take turns. So where the GPU has room, warps get fewer.
inline int rays_per_warp(int rays, int multiprocessors) {
  constexpr int kFewest = 4;
  constexpr int kWarpsPerMultiprocessor = 24;
  const int warps = kWarpsPerMultiprocessor * multiprocessors;
  const auto share = static_cast<unsigned>(clamped(ceil_div(rays, warps), kFewest, kWarp));
  return static_cast<int>(std::bit_ceil(share));
}

template <class Job>
void cast_rays(CudaExecutor& executor, const Job& job) {
  const Image<TileRange>& tiles = job.view.tiles;
  const int rays_in_row = tiles.cols * kTileSide * kTileSide;
  const int per_warp = rays_per_warp(rays_in_row * tiles.rows, executor.multiprocessors());
  executor.for_each(
      OverPixels(ceil_div(rays_in_row, per_warp) * kWarp, tiles.rows, CastRay<Job>{job, per_warp}));
}

}  // namespace voxweld
