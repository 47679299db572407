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
  static constexpr bool kHasQuickAtomics = true;

  CudaExecutor(int host_threads, int ordinal)
      : CudaContext(host_threads, ordinal),
        inbox_(mailbox<std::uint32_t>(kCheapSteps)),
        starts_early_(kernels_can_start_early()) {}

  /// GPU memory is scarce, so the pool keeps a fixed amount.
  void allow_spare(std::size_t /*bytes*/) {}

  // For a few words a kernel is quicker than the runtime's copy, since it can start early.

  template <class T>
  void zero(T* values, std::size_t count) {
    if (const std::uint32_t words = few_words<T>(count); words > 0)
      return for_each(CopyWords{words, reinterpret_cast<std::uint32_t*>(values), nullptr});
    CudaContext::zero(values, count);
  }

  template <class T>
  void download(T* to_host, const T* from, std::size_t count) {
    const std::uint32_t words = few_words<T>(count);
    if (words == 0) return CudaContext::download(to_host, from, count);
    for_each(CopyWords{words, inbox_.data(), reinterpret_cast<const std::uint32_t*>(from)});
    wait();
    std::memcpy(static_cast<void*>(to_host), inbox_.data(), count * sizeof(T));
  }

  /// A kernel also reads pinned memory faster than the runtime copies it.
  template <class T>
  Array<T> receive(std::span<const T> values, Memory memory, void* cuda_stream) {
    const void* const pinned = memory == Memory::host && alignof(T) % 4 == 0
                                   ? in_pinned_memory(values.data(), values.size_bytes())
                                   : nullptr;
    if (pinned == nullptr) return CudaContext::receive(values, memory, cuda_stream);
    Array<T> own = temporary<T>(values.size());
    for_each(CopyWords{static_cast<std::uint32_t>(values.size_bytes() / 4),
                       reinterpret_cast<std::uint32_t*>(own.data()),
                       static_cast<const std::uint32_t*>(pinned)});
    return own;
  }

  template <class Job>
  OverPixels<InOneLane<Job>> in_lanes(int width, int height, const Job& job) const {
    return {width, height, {job}};
  }

  template <class Loop>
  void for_each(const Loop& loop) {
    if (loop.count > 0) launch(for_each_kernel<Loop>, blocks_for(loop), kLoopThreads, loop);
  }

  template <class Loop>
  void for_each_alongside(const Loop& loop) {
    if (loop.count > 0) launch(alongside_kernel<Loop>, striding_blocks(loop), kLoopThreads, loop);
  }

  template <class Loop>
  void sum(const Loop& loop, Word64* total) {
    if (loop.count > 0) launch(sum_kernel<Loop>, striding_blocks(loop), kLoopThreads, loop, total);
  }

  void sort(const Word64* keys, const Array<Word64>& sorted) {
    if (sorted.empty()) return;
    // Searching all tiles for each key is two launches, where merging in pairs is many.
    if (sorted.size() <= kCheapSteps) {
      const auto count = static_cast<int>(sorted.size());
      const int tile_count = ceil_div(count, kSortTile);
      if (sort_tiles_.empty()) sort_tiles_ = temporary<Word64>(kCheapSteps);
      launch(sort_tiles_kernel, tile_count, kSortTile, keys, sort_tiles_.data(), count);
      return launch(merge_tiles_kernel, ceil_div(count, kWarp), kSortTile,
                    static_cast<const Word64*>(sort_tiles_.data()), sorted.data(), count);
    }
    run_cub("sorting", [&](void* memory, std::size_t& bytes) {
      return cub::DeviceMergeSort::SortKeysCopy(memory, bytes, keys, sorted.data(),
                                                static_cast<int>(sorted.size()), Ascending{},
                                                stream());
    });
  }

  void exclusive_sum(const Array<Word64>& values) {
    run_cub("taking a prefix sum", [&](void* memory, std::size_t& bytes) {
      return cub::DeviceScan::ExclusiveSum(memory, bytes, values.data(),
                                           static_cast<int>(values.size()), stream());
    });
  }

  // The rest is for the stages that have kernels of their own.

  template <class Loop>
  static unsigned blocks_for(const Loop& loop) {
    return (loop.count + kLoopThreads - 1) / kLoopThreads;
  }

  /// The kernel must begin with await_previous_kernel().
  template <class... Args>
  void launch(void (*kernel)(Args...), unsigned blocks, unsigned threads, const Args&... args) {
    launch(false, kernel, blocks, threads, args...);
  }

  /// If `cooperative`, all of its thread blocks run at once, and may wait for each other.
  template <class... Args>
  void launch(bool cooperative, void (*kernel)(Args...), unsigned blocks, unsigned threads,
              const Args&... args) {
    cudaLaunchAttribute attributes[2]{};
    cudaLaunchConfig_t config{blocks, threads, 0, stream(), attributes, 0};
    if (cooperative) {
      attributes[config.numAttrs].id = cudaLaunchAttributeCooperative;
      attributes[config.numAttrs++].val.cooperative = 1;
    }
    if (starts_early_) {
      attributes[config.numAttrs].id = cudaLaunchAttributeProgrammaticStreamSerialization;
      attributes[config.numAttrs++].val.programmaticStreamSerializationAllowed = 1;
    }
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

  /// A few thread blocks keep the bus full. The loads of more would only queue up, and hold up the
  /// other stream's.
  template <class Loop>
  unsigned striding_blocks(const Loop& loop) const {
    constexpr unsigned kEnoughForTheBus = 90;
    return reads_host_aside() ? lesser(blocks_for(loop), kEnoughForTheBus) : blocks_for(loop);
  }

  /// 0 if they are many, or not made of words.
  template <class T>
  static std::uint32_t few_words(std::size_t count) {
    const std::size_t words = count * sizeof(T) / 4;
    return alignof(T) % 4 == 0 && words <= kCheapSteps ? static_cast<std::uint32_t>(words) : 0;
  }

  /// CUB's calls first say how much memory they need.
  template <class Call>
  void run_cub(const char* what, Call call) {
    std::size_t bytes = 0;
    check_cuda(call(nullptr, bytes), what);
    const auto memory = temporary<unsigned char>(bytes + 1);
    check_cuda(call(memory.data(), bytes), what);
  }

  Array<std::uint32_t> inbox_;
  Array<Word64> sort_tiles_;
  bool starts_early_;
};

static_assert(Executor<CudaExecutor>);

}  // namespace voxweld
