#pragma once

#include <cooperative_groups.h>

#include "device/cuda/executor.cuh"
#include "tracking/align_job.hpp"

namespace voxweld {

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

/// A whole grid as gauss_newton()'s threads, with one grid barrier for each step. Every block adds
/// the blocks' sums in the same order and has a solver of its own, which saves a second barrier.
struct AlignGrid {
  /// Two sets, used alternately: a fast block writes the next while a slow one reads the last.
  Sums* block_sums;
  /// These two are in shared memory.
  Sums* rows;
  Sums& total;
  unsigned step = 0;

  template <class Work>
  __device__ __forceinline__ void once_for_each_solver(Work work) const {
    if (threadIdx.x == 0) work();
    __syncthreads();
  }

  __device__ __forceinline__ bool is_first() const { return blockIdx.x == 0 && threadIdx.x == 0; }

  __device__ __forceinline__ void add_up(const AlignJob& job, const Estimate estimate) {
    constexpr int kReaders = kAlignThreads / kSumCount;
    const Image<Surfel>& surfels = job.frame.levels[estimate.level].surfels;
    const int pixels = surfels.cols * surfels.rows;
    const int busy_blocks = min(ceil_div(pixels, kAlignThreads), static_cast<int>(gridDim.x));
    Sums* const set = block_sums + step++ % 2 * gridDim.x;
    if (blockIdx.x < busy_blocks) {
      Sums sums{};
      for (int i = blockIdx.x * kAlignThreads + threadIdx.x; i < pixels;
           i += gridDim.x * kAlignThreads) {
        const int x = i % surfels.cols;
        const int y = i / surfels.cols;
        job.add_residuals<OneLane>(estimate, x, y, sums);
        if (job.wants_outlines(estimate)) add_outline(job.frame.levels[0], x, y, sums);
      }
      store_warp_totals<kSumCount>(sums.values, 0, kSumCount, rows[threadIdx.x / kWarp].values);
      add_rows(rows, kAlignWarps, set[blockIdx.x]);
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
          parts[i] = block < busy_blocks ? __ldcg(&set[block].values[index]) : 0;
        }
#pragma unroll
        for (const float part : parts) sum += part;
      }
      rows[reader][index] = sum;
    }
    add_rows(rows, kReaders, total);
    __syncthreads();
  }
};

__global__ void __launch_bounds__(kAlignThreads)
    align_kernel(const __grid_constant__ AlignJob job, Sums* block_sums) {
  __shared__ Solver solver;
  __shared__ Sums rows[kAlignWarps];
  __shared__ Sums total;
  AlignGrid grid{block_sums, rows, total};
  gauss_newton(job, solver, grid);
}

template <>
class AlignRunner<CudaExecutor> {
 public:
  explicit AlignRunner(CudaExecutor& executor)
      : executor_(executor),
        block_sums_(
            executor.allocate<Sums>(2 * static_cast<std::size_t>(executor.multiprocessors()))) {}

  void run(const AlignJob& job) {
    const Image<Surfel>& finest = job.frame.levels[0].surfels;
    const int blocks =
        lesser(ceil_div(finest.cols * finest.rows, kAlignThreads), executor_.multiprocessors());
    Sums* block_sums = block_sums_.data();
    void* arguments[] = {const_cast<AlignJob*>(&job), &block_sums};
    check_cuda(cudaLaunchCooperativeKernel(align_kernel, blocks, kAlignThreads, arguments, 0,
                                           executor_.stream()),
               "starting a GPU kernel");
  }

 private:
  CudaExecutor& executor_;
  Array<Sums> block_sums_;
};

}  // namespace voxweld
