#pragma once

#include <cuda/atomic>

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

/// Adds up the first `count` rows of shared sums, and calls `take(sum)` in the thread of its index.
/// Every thread of the block calls it.
template <class Take>
__device__ __forceinline__ void add_rows(const Sums* rows, int count, Take take) {
  __syncthreads();
  if (threadIdx.x < kSumCount) {
    float sum = 0;
    for (int row = 0; row < count; ++row) sum += rows[row][threadIdx.x];
    take(sum);
  }
  __syncthreads();
}

/// Where thread blocks post their sums, by step, block and index. Each is a word with the number of
/// its launch, so a reader can wait for the word itself, which is quicker than a barrier.
struct Noticeboard {
  static constexpr int kMostSteps =
      Thresholds::kMaxCoarseSteps + (kLevels - 1) * Thresholds::kMaxFineSteps;
  using Notice = cuda::atomic_ref<Word64, cuda::thread_scope_device>;

  Word64* words;
  std::uint32_t launch;

  __device__ __forceinline__ void post(int block, int index, float sum) const {
    Notice(words[block * kSumCount + index])
        .store(Word64{launch} << 32 | __float_as_uint(sum), cuda::memory_order_relaxed);
  }

  /// The sum over every `stride`th block from `first` on.
  __device__ __forceinline__ float gather(int first, int stride, int blocks, int index) const {
    constexpr int kLoadsInFlight = 16;
    float sum = 0;
    while (first < blocks) {
      Word64 parts[kLoadsInFlight];
#pragma unroll
      for (int i = 0; i < kLoadsInFlight; ++i) {
        const int block = first + i * stride;
        parts[i] = block < blocks
                       ? Notice(words[block * kSumCount + index]).load(cuda::memory_order_relaxed)
                       : Word64{launch} << 32;
      }
      bool are_posted = true;
#pragma unroll
      for (const Word64 part : parts) are_posted &= part >> 32 == launch;
      if (!are_posted) continue;
#pragma unroll
      for (const Word64 part : parts) sum += __uint_as_float(static_cast<std::uint32_t>(part));
      first += stride * kLoadsInFlight;
    }
    return sum;
  }
};

/// A whole grid as gauss_newton()'s threads. Every block adds the blocks' sums in the same order
/// and has a solver of its own, so they wait for each other once a step.
struct AlignGrid {
  Noticeboard board;
  /// These two are in shared memory.
  Sums* rows;
  Sums& total;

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
      add_rows(rows, kAlignWarps, [&](float sum) { board.post(blockIdx.x, threadIdx.x, sum); });
    }
    if (const int reader = threadIdx.x / kSumCount; reader < kReaders) {
      const int index = threadIdx.x % kSumCount;
      rows[reader][index] = board.gather(reader, kReaders, busy_blocks, index);
    }
    add_rows(rows, kReaders, [&](float sum) { total[threadIdx.x] = sum; });
    board.words += gridDim.x * kSumCount;
  }
};

__global__ void __launch_bounds__(kAlignThreads)
    align_kernel(const __grid_constant__ AlignJob job, const Noticeboard board) {
  await_previous_kernel();
  __shared__ Solver solver;
  __shared__ Sums rows[kAlignWarps];
  __shared__ Sums total;
  AlignGrid grid{board, rows, total};
  gauss_newton(job, solver, grid);
}

template <>
class AlignRunner<CudaExecutor> {
 public:
  explicit AlignRunner(CudaExecutor& executor)
      : executor_(executor),
        notices_(executor.allocate<Word64>(std::size_t{Noticeboard::kMostSteps} * kSumCount *
                                           executor.multiprocessors())) {}

  void run(const AlignJob& job) {
    const Image<Surfel>& finest = job.frame.levels[0].surfels;
    const int blocks =
        lesser(ceil_div(finest.cols * finest.rows, kAlignThreads), executor_.multiprocessors());
    if (++launches_ == 0) {
      executor_.zero(notices_.data(), notices_.size());
      ++launches_;
    }
    executor_.launch(true, align_kernel, blocks, kAlignThreads, job,
                     Noticeboard{notices_.data(), launches_});
  }

 private:
  CudaExecutor& executor_;
  Array<Word64> notices_;
  std::uint32_t launches_ = 0;
};

}  // namespace voxweld
