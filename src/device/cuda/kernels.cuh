// The GPU's plain loops and sums.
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
  await_previous_kernel();
  const std::uint32_t index = blockIdx.x * blockDim.x + threadIdx.x;
  add_to_total(index < loop.count ? loop(index) : 0, *total);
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
