#pragma once

#include "device/cuda/executor.cuh"
#include "render/views.hpp"

namespace voxweld {

/// One of the threads that share a ray, each with an even part of it. The nearest hit counts. All
/// of a warp's threads make each call together.
class SharedRay {
 public:
  __device__ explicit SharedRay(int parts)
      : parts_(parts), part_(static_cast<int>(threadIdx.x) & (parts - 1)) {}

  __device__ void narrow(float& along, float& end) const {
    const float length = greater(quick_divide(end - along, static_cast<float>(parts_)), kShortest);
    along += length * static_cast<float>(part_);
    end = lesser(end, along + length);
  }

  template <class Lanes>
  __device__ bool goes_on(int& searching, int hit) {
    hits_ = __ballot_sync(kWholeWarp, hit) >> (threadIdx.x % kWarp - part_) & ((1U << parts_) - 1);
    if (hits_ != 0 && lowest_bit(hits_) < part_) searching = 0;
    return __any_sync(kWholeWarp, searching) != 0;
  }

  __device__ bool has_result() const { return part_ == (hits_ != 0 ? lowest_bit(hits_) : 0); }

 private:
  /// In voxels. Shorter parts would only meet the same surface again from behind.
  static constexpr float kShortest = 16;

  int parts_;
  int part_;
  std::uint32_t hits_ = 0;
};

/// A warp takes its rays tile by tile, so that they meet the same few blocks.
template <class Job>
struct CastRay {
  Job job;
  int part_bits;

  __device__ void operator()(int thread, int tile_row) const {
    constexpr int kTilePixels = kTileSide * kTileSide;
    const int ray = thread >> part_bits;
    // Threads past the row's end repeat its last tile, since their warp needs them.
    const int tile = lesser(ray / kTilePixels, job.view.tiles.cols - 1);
    SharedRay share(1 << part_bits);
    job.template run<OneLane>(tile * kTileSide + ray % kTileSide,
                              tile_row * kTileSide + ray / kTileSide % kTileSide, share);
  }
};

/// A raycast lasts as long as its slowest ray, so where the GPU has room, threads share each.
template <class Job>
void cast_rays(CudaExecutor& executor, const Job& job) {
  constexpr int kMostPartBits = 2;
  constexpr int kThreadsPerMultiprocessor = 1280;
  const Image<TileRange>& tiles = job.view.tiles;
  const int rays_in_row = tiles.cols * kTileSide * kTileSide;
  int part_bits = 0;
  while (part_bits < kMostPartBits &&
         rays_in_row * tiles.rows <= (kThreadsPerMultiprocessor * executor.multiprocessors()) >>
             (part_bits + 1))
    ++part_bits;
  executor.for_each(OverPixels(ceil_div(rays_in_row << part_bits, kWarp) * kWarp, tiles.rows,
                               CastRay<Job>{job, part_bits}));
}

}  // namespace voxweld
