#pragma once

#include "device/cuda/executor.cuh"
#include "map/request.hpp"

namespace voxweld {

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
  await_previous_kernel();
  __shared__ WantedBlocks wanted;
  for (int i = threadIdx.x; i < WantedBlocks::kSlots; i += kLoopThreads) wanted.slots[i] = 0;
  if (threadIdx.x == 0) wanted.count = 0;
  __syncthreads();

  const auto want = [&](const Vec3i& block) {
    if (!within_limits(block) || !first_in_warp(key_of(block)) || wanted.add(block)) return;
    request.map.request(block, request.task, request.create);
  };
  const std::uint32_t index = blockIdx.x * blockDim.x + threadIdx.x;
  add_to_total(index < loop.count ? loop(index, want) : 0, request.reading_counts());
  __syncthreads();

  for (std::uint32_t i = threadIdx.x; i < wanted.count; i += kLoopThreads) {
    request.map.request(block_at(wanted.list[i]), request.task, request.create);
  }
}

template <>
class BlockRequester<CudaExecutor> {
 public:
  explicit BlockRequester(CudaExecutor& executor) : executor_(executor) {}

  template <class Loop>
  void run(const Loop& loop, const BlockRequest& request) {
    executor_.launch(request_kernel<Loop>, executor_.blocks_for(loop), kLoopThreads, loop, request);
  }

  template <class Loop, class Beside>
  void run(const Loop& loop, const BlockRequest& request, const Beside& beside) {
    run(Both(loop, WithoutRequests<Beside>{beside.count, beside}), request);
  }

  template <class Loop>
  struct WithoutRequests {
    std::uint32_t count;
    Loop loop;

    template <class Want>
    __device__ Word64 operator()(std::uint32_t index, Want& /*want*/) const {
      loop(index);
      return 0;
    }
  };

 private:
  CudaExecutor& executor_;
};

}  // namespace voxweld
