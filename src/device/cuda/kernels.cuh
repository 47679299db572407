// The GPU's plain loops, sums, copies and short sorts.
#pragma once

#include "core/atomics.hpp"
#include "core/lanes.hpp"

namespace voxweld {

inline constexpr int kWarp = 32;
inline constexpr unsigned kWholeWarp = 0xffffffff;
inline constexpr int kLoopThreads = 128;

/// From sm_90 on, a kernel may start before the one ahead of it in the stream has ended, which
/// hides its launch. It must call this before it touches global memory.
__device__ __forceinline__ void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

/// Its attributes tell which code, if any, this build has for a GPU.
__global__ void empty_kernel() {}

template <class Loop>
__global__ void __launch_bounds__(kLoopThreads, 4)
    for_each_kernel(const __grid_constant__ Loop loop) {
  await_previous_kernel();
  const std::uint32_t index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < loop.count) loop(index);
}

/// It starts once the kernel ahead of it has passed await_previous_kernel(), and ends after it.
template <class Loop>
__global__ void __launch_bounds__(kLoopThreads, 4)
    alongside_kernel(const __grid_constant__ Loop loop) {
  const std::uint32_t first = blockIdx.x * blockDim.x + threadIdx.x;
  for (std::uint32_t i = first; i < loop.count; i += gridDim.x * blockDim.x) loop(i);
  if (first == 0) await_previous_kernel();
}

/// Without a source, it writes zeros.
struct CopyWords {
  std::uint32_t count;
  std::uint32_t* to;
  const std::uint32_t* from;

  __device__ void operator()(std::uint32_t i) const { to[i] = from != nullptr ? from[i] : 0; }
};

template <class T>
__device__ __forceinline__ T sum_over_warp(T part) {
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    part += __shfl_xor_sync(kWholeWarp, part, distance);
  }
  return part;
}

inline constexpr int kSortTile = 256;

/// Sorts each tile of keys by itself, and pads the last. A key's place is the number below it.
__global__ void __launch_bounds__(kSortTile)
    sort_tiles_kernel(const Word64* keys, Word64* tiles, int count) {
  await_previous_kernel();
  __shared__ Word64 tile[kSortTile];
  const int first = static_cast<int>(blockIdx.x) * kSortTile;
  const int own = first + static_cast<int>(threadIdx.x);
  const Word64 key = tile[threadIdx.x] = own < count ? keys[own] : ~Word64{0};
  __syncthreads();
  int below = 0;
#pragma unroll 16
  for (const Word64 other : tile) below += other < key ? 1 : 0;
  tiles[own < count ? first + below : own] = key;
}

/// A thread block places a warp's worth of keys, for which each of its warps searches some tiles.
__global__ void __launch_bounds__(kSortTile)
    merge_tiles_kernel(const Word64* tiles, Word64* sorted, int count) {
  await_previous_kernel();
  __shared__ int places[kWarp];
  const int lane = static_cast<int>(threadIdx.x) % kWarp;
  const int warp = static_cast<int>(threadIdx.x) / kWarp;
  const int own = static_cast<int>(blockIdx.x) * kWarp + lane;
  const Word64 key = tiles[own];
  if (warp == 0) places[lane] = 0;
  __syncthreads();
  int below = 0;
#pragma unroll 4
  for (int first = warp * kSortTile; first < count; first += kSortTile / kWarp * kSortTile) {
    int low = first;
#pragma unroll
    for (int step = kSortTile / 2; step > 0; step /= 2) low += tiles[low + step] < key ? step : 0;
    below += low - first + (tiles[low] < key ? 1 : 0);
  }
  atomicAdd(&places[lane], below);
  __syncthreads();
  if (warp == 0 && own < count) sorted[places[lane]] = key;
}

/// Every thread of the warp calls it.
__device__ __forceinline__ void add_to_total(Word64 part, Word64& total) {
  part = sum_over_warp(part);
  if (threadIdx.x % kWarp == 0 && part != 0) atomicAdd(&total, part);
}

template <class Loop>
__global__ void __launch_bounds__(kLoopThreads, 4)
    sum_kernel(const __grid_constant__ Loop loop, Word64* total) {
  await_previous_kernel();
  Word64 part = 0;
  for (std::uint32_t i = blockIdx.x * blockDim.x + threadIdx.x; i < loop.count;
       i += gridDim.x * blockDim.x)
    part += loop(i);
  add_to_total(part, *total);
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

}  // namespace voxweld
