// The GPU's loops and reductions. The arithmetic that they run is shared with the CPU.
#pragma once

#include <cooperative_groups.h>

#include "engine/align_job.hpp"
#include "fusion/update.hpp"
#include "render/views.hpp"

namespace voxweld {

inline constexpr int kWarp = 32;
inline constexpr unsigned kWholeWarp = 0xffffffff;
inline constexpr int kLoopThreads = 128;

/// From sm_90 on, a kernel may start before the one ahead of it in the stream has ended, which
/// hides its launch. It must call this before it touches global memory.
__device__ __forceinline__ void await_turn() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

template <class Loop>
__global__ void __launch_bounds__(kLoopThreads, 4)
    for_each_kernel(const __grid_constant__ Loop loop) {
  await_turn();
  const std::uint32_t index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < loop.count) loop(index);
}

/// Every thread of the warp calls it.
__device__ __forceinline__ void add_to_total(Word64 part, Word64& total) {
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    part += __shfl_xor_sync(kWholeWarp, part, distance);
  }
  if (threadIdx.x % kWarp == 0 && part != 0) atomicAdd(&total, part);
}

template <class Loop>
__global__ void __launch_bounds__(kLoopThreads, 4)
    sum_kernel(const __grid_constant__ Loop loop, Word64* total) {
  await_turn();
  const std::uint32_t index = blockIdx.x * blockDim.x + threadIdx.x;
  add_to_total(index < loop.count ? loop(index) : 0, *total);
}

/// False for all but one of the threads that call it together with the same key. Atomics on one
/// address take turns, so the others had better leave the work to that one.
__device__ __forceinline__ bool first_in_warp(BlockKey key) {
  return lowest_bit(__match_any_sync(__activemask(), key)) == static_cast<int>(threadIdx.x) % kWarp;
}

/// The blocks that one thread block wants, each once, in shared memory.
struct WantedBlocks {
  static constexpr int kSlots = 4 * kLoopThreads;
  BlockKey slots[kSlots];
  BlockKey list[kSlots];
  std::uint32_t count;

  /// False if there is no room near the block's place.
  __device__ bool add(const Vec3i& block) {
    constexpr int kProbes = 4;
    const BlockKey key = key_of(block);
    const std::uint32_t home = hash_of(block);
    for (int probe = 0; probe < kProbes; ++probe) {
      BlockKey& slot = slots[(home + probe) % kSlots];
      const BlockKey found = atomicCAS(&slot, BlockKey{0}, key);
      if (found == 0) list[atomicAdd(&count, 1)] = key;
      if (found == 0 || found == key) return true;
    }
    return false;
  }
};

/// A request is a chain of trips to global memory. So the threads first gather their blocks, and
/// then each makes about one request, instead of one for every step of its rays.
template <class Loop>
__global__ void __launch_bounds__(kLoopThreads, 4)
    request_kernel(const __grid_constant__ Loop loop,
                   const __grid_constant__ BlockRequest request) {
  await_turn();
  __shared__ WantedBlocks wanted;
  for (int i = threadIdx.x; i < WantedBlocks::kSlots; i += kLoopThreads) wanted.slots[i] = 0;
  if (threadIdx.x == 0) wanted.count = 0;
  __syncthreads();

  const auto want = [&](const Vec3i& block, int /*mask*/) {
    if (!within_limits(block) || !first_in_warp(key_of(block)) || wanted.add(block)) return;
    request.map.request(block, request.task, request.create);
  };
  const std::uint32_t index = blockIdx.x * blockDim.x + threadIdx.x;
  add_to_total(index < loop.count ? loop(index, want) : 0, request.map.tally->reading_counts);
  __syncthreads();

  for (std::uint32_t i = threadIdx.x; i < wanted.count; i += kLoopThreads) {
    request.map.request(block_at(wanted.list[i]), request.task, request.create);
  }
}

/// A job that is written over lanes, for one thread.
template <class Job>
struct InOneLane {
  Job job;

  template <class... More>
  __device__ auto operator()(int x, int y, More&... more) const {
    return job.template run<OneLane>(x, y, more...);
  }
};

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

inline constexpr int kUpdateThreads = kSlabVoxels;

/// A thread block takes one voxel block at a time.
template <bool kColor>
__global__ void __launch_bounds__(kUpdateThreads, 8)
    update_kernel(const __grid_constant__ UpdateJob job) {
  await_turn();
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) job.hand_over();
  const std::uint32_t work = job.work();
  if (blockIdx.x >= work) return;
  Slot* next_place = &job.map.slots[job.map.pending[blockIdx.x]];
  Slot next = *next_place;
  for (std::uint32_t i = blockIdx.x; i < work; i += gridDim.x) {
    Slot* const place = next_place;
    const Slot slot = next;
    // Asked for now, the next slot arrives while this one's voxels do.
    if (i + gridDim.x < work) {
      next_place = &job.map.slots[job.map.pending[i + gridDim.x]];
      next = *next_place;
    }
    VoxelUpdate<OneLane>::run<kColor>(job, slot, threadIdx.x, kUpdateThreads, [](int) {});
    __syncthreads();
    if (threadIdx.x == 0) place->tasks = 0;
  }
}

inline constexpr int kAlignThreads = 256;
inline constexpr int kAlignWarps = kAlignThreads / kWarp;

/// Sums each of `kCount` values over a warp with about as many shuffles as values: at each step a
/// lane hands half of its values to a partner and takes the other half from it. At the end a lane
/// holds the totals of `values[0]` to `values[kept - 1]`, which are numbers `first` and on.
template <int kCount, int kDistance = kWarp / 2>
__device__ __forceinline__ void store_warp_totals(float* values, int first, int end,
                                                  float* totals) {
  if constexpr (kDistance == 0) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      if (first + i < end) totals[first + i] = values[i];
    }
  } else {
    constexpr int kHalf = (kCount + 1) / 2;
    const bool upper = (threadIdx.x & kDistance) != 0;
#pragma unroll
    for (int i = 0; i < kHalf; ++i) {
      const float low = values[i];
      const float high = kHalf + i < kCount ? values[kHalf + i] : 0;
      values[i] = (upper ? high : low) + __shfl_xor_sync(kWholeWarp, upper ? low : high, kDistance);
    }
    store_warp_totals<kHalf, kDistance / 2>(values, upper ? first + kHalf : first,
                                            upper ? end : min(end, first + kHalf), totals);
  }
}

/// Adds up the first `count` rows of shared sums. Every thread of the block calls it.
__device__ __forceinline__ void add_rows(const Sums* rows, int count, Sums& total) {
  __syncthreads();
  if (threadIdx.x < kSumCount) {
    float sum = 0;
    for (int row = 0; row < count; ++row) sum += rows[row][threadIdx.x];
    total[threadIdx.x] = sum;
  }
}

/// The whole alignment, with one grid barrier for each step. Every block adds the blocks' sums in
/// the same order and solves for itself, which saves a second barrier. `block_sums` holds two
/// sets, used in turn, since a fast block writes the next while a slow one still reads the last.
__global__ void __launch_bounds__(kAlignThreads)
    align_kernel(const __grid_constant__ AlignJob job, Sums* block_sums) {
  constexpr int kReaders = kAlignThreads / kSumCount;
  __shared__ Solver solver;
  __shared__ Sums rows[kAlignWarps];
  __shared__ Sums total;
  if (threadIdx.x == 0) solver.start(job.policy);
  __syncthreads();

  for (unsigned step = 0; !solver.finished; ++step) {
    const Estimate estimate = solver.estimate;
    const Image<Surfel>& surfels = job.frame.levels[estimate.level].surfels;
    const int pixels = surfels.cols * surfels.rows;
    const int busy_blocks = min(ceil_div(pixels, kAlignThreads), static_cast<int>(gridDim.x));
    Sums* const turn = block_sums + step % 2 * gridDim.x;
    if (blockIdx.x < busy_blocks) {
      const auto residuals = job.residuals<OneLane>(estimate);
      Sums sums{};
      for (int i = blockIdx.x * kAlignThreads + threadIdx.x; i < pixels;
           i += gridDim.x * kAlignThreads) {
        const int x = i % surfels.cols;
        const int y = i / surfels.cols;
        residuals.add(x, y, sums);
        if (job.wants_outlines(estimate)) add_outline(job.frame.levels[0], x, y, sums);
      }
      store_warp_totals<kSumCount>(sums.values, 0, kSumCount, rows[threadIdx.x / kWarp].values);
      add_rows(rows, kAlignWarps, turn[blockIdx.x]);
    }
    cooperative_groups::this_grid().sync();

    if (const int reader = threadIdx.x / kSumCount; reader < kReaders) {
      constexpr int kLoadsInFlight = 13;
      const int index = threadIdx.x % kSumCount;
      float sum = 0;
      for (int first = reader; first < busy_blocks; first += kReaders * kLoadsInFlight) {
        float parts[kLoadsInFlight];
#pragma unroll
        for (int i = 0; i < kLoadsInFlight; ++i) {
          const int block = first + i * kReaders;
          parts[i] = block < busy_blocks ? __ldcg(&turn[block].values[index]) : 0;
        }
#pragma unroll
        for (const float part : parts) sum += part;
      }
      rows[reader][index] = sum;
    }
    add_rows(rows, kReaders, total);
    __syncthreads();
    if (threadIdx.x == 0) solver.advance(total);
    __syncthreads();
  }
  if (blockIdx.x == 0 && threadIdx.x == 0) job.finish(solver, total);
}

}  // namespace voxweld
