#pragma once

#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "device/cuda/context.hpp"
#include "device/cuda/kernels.cuh"
#include "device/executor.hpp"

namespace voxweld {

/// The Executor on one GPU.
class CudaExecutor : public CudaContext {
 public:
  static constexpr std::size_t kCheapSteps = 32768;

  CudaExecutor(int host_threads, int ordinal)
      : CudaContext(host_threads, ordinal),
        total_(mailbox<Word64>()),
        starts_early_(kernels_can_start_early()) {}

  /// GPU memory is scarce, so the pool keeps a fixed amount.
  void allow_spare(std::size_t /*bytes*/) {}

  template <class Job>
  OverPixels<InOneLane<Job>> in_lanes(int width, int height, const Job& job) const {
    return {width, height, {job}};
  }

  template <class Loop>
  void for_each(const Loop& loop) {
    if (loop.count > 0) launch(for_each_kernel<Loop>, blocks_for(loop), kLoopThreads, loop);
  }

  template <class Loop>
  void sum(const Loop& loop, Word64* total) {
    if (loop.count > 0) launch(sum_kernel<Loop>, blocks_for(loop), kLoopThreads, loop, total);
  }

  void sort(const Word64* keys, const Array<Word64>& sorted) {
    if (sorted.empty()) return;
    run_cub("sorting", [&](void* memory, std::size_t& bytes) {
      return cub::DeviceMergeSort::SortKeysCopy(memory, bytes, keys, sorted.data(),
                                                static_cast<int>(sorted.size()), Ascending{},
                                                stream());
    });
  }

  Word64 exclusive_sum(const Array<Word64>& values) {
    run_cub("taking a prefix sum", [&](void* memory, std::size_t& bytes) {
      return cub::DeviceScan::ExclusiveSum(memory, bytes, values.data(),
                                           static_cast<int>(values.size()), stream());
    });
    download(total_.data(), values.data() + values.size() - 1, 1);
    return *total_.data();
  }

  // The rest is for the stages that have kernels of their own.

  template <class Loop>
  static unsigned blocks_for(const Loop& loop) {
    return (loop.count + kLoopThreads - 1) / kLoopThreads;
  }

  /// The kernel must begin with await_previous_kernel().
  template <class... Args>
  void launch(void (*kernel)(Args...), unsigned blocks, unsigned threads, const Args&... args) {
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{blocks, threads, 0, stream(), &early, starts_early_ ? 1U : 0U};
    check_cuda(cudaLaunchKernelEx(&config, kernel, args...), "starting a GPU kernel");
  }

  struct Ascending {
    __device__ bool operator()(Word64 a, Word64 b) const { return a < b; }
  };

 private:
  /// Whether await_previous_kernel() waits in the code that this GPU runs, which may be built for
  /// an older one.
  static bool kernels_can_start_early() {
    cudaFuncAttributes kernel{};
    check_cuda(cudaFuncGetAttributes(&kernel, empty_kernel), "loading a GPU kernel");
    return kernel.ptxVersion >= 90;
  }

  /// CUB's calls first say how much memory they need.
  template <class Call>
  void run_cub(const char* what, Call call) {
    std::size_t bytes = 0;
    check_cuda(call(nullptr, bytes), what);
    const auto memory = temporary<unsigned char>(bytes + 1);
    check_cuda(call(memory.data(), bytes), what);
  }

  Array<Word64> total_;
  bool starts_early_;
};

static_assert(Executor<CudaExecutor>);

}  // namespace voxweld
