#pragma once

#include "device/cuda/executor.cuh"
#include "map/request.hpp"

namespace voxweld {

inline constexpr int kRequestThreads = 64;

/// The blocks that one thread block wants, each once, in shared memory.
class WantedBlocks {
 public:
  /// Every thread calls this first.
  __device__ void clear() {
#pragma unroll
    for (int i = 0; i < kSlotsPerThread; ++i) own_slot(i) = 0;
    if (threadIdx.x == 0) count_ = 0;
    __syncthreads();
  }

  /// False if there is no room near the block's place.
  __device__ bool add(const Vec3i& block) {
    constexpr std::uint32_t kProbes = 4;
    const BlockKey key = key_of(block);
    const std::uint32_t home = hash_of(block);
#pragma unroll 1
    for (std::uint32_t probe = 0; probe < kProbes; ++probe) {
      const BlockKey found = atomicCAS(&slots_[(home + probe) % kSlots], BlockKey{0}, key);
      if (found == 0 || found == key) return true;
    }
    return false;
  }

  /// Every thread calls this last, and visits about one block.
  template <class Visit>
  __device__ void share_out(Visit visit) {
    __syncthreads();
    BlockKey keys[kSlotsPerThread];
    std::uint32_t found = 0;
#pragma unroll
    for (int i = 0; i < kSlotsPerThread; ++i) found += (keys[i] = own_slot(i)) != 0 ? 1 : 0;
    std::uint32_t place = found > 0 ? atomicAdd(&count_, found) : 0;
#pragma unroll
    for (const BlockKey key : keys) {
      if (key != 0) list_[place++] = key;
    }
    __syncthreads();
    for (std::uint32_t i = threadIdx.x; i < count_; i += kRequestThreads) visit(block_at(list_[i]));
  }

 private:
  static constexpr int kSlotsPerThread = 4;
  static constexpr int kSlots = kSlotsPerThread * kRequestThreads;

  __device__ BlockKey& own_slot(int i) { return slots_[i * kRequestThreads + threadIdx.x]; }

  BlockKey slots_[kSlots];
  BlockKey list_[kSlots];
  std::uint32_t count_;
};

/// Has each half of a warp make one half of the requests of the same steps. The kernel lasts as
/// long as its slowest thread, and half a warp's loads still fill a packet on the bus.
template <class Loop>
struct InHalves {
  static constexpr int kSteps = kWarp / 2;

  explicit InHalves(const Loop& whole)
      : count(ceil_div(static_cast<int>(whole.count), kSteps) * kWarp), loop(whole) {}

  template <class Want>
  __device__ Word64 operator()(std::uint32_t index, Want& want) const {
    const std::uint32_t step = index / kWarp * kSteps + index % kSteps;
    const Word64 result = step < loop.count ? loop(step, want) : 0;
    return want.first_half() == 0 ? result : 0;
  }

  std::uint32_t count;
  Loop loop;
};

struct WantHalf {
  WantedBlocks& wanted;
  const BlockRequest& request;

  __device__ static int first_half() { return static_cast<int>(threadIdx.x) / (kWarp / 2) % 2; }
  __device__ static int last_half() { return first_half(); }

  __device__ void operator()(const Vec3i& block) const {
    if (within_limits(block) && !wanted.add(block))
      request.map.request(block, request.task, request.create);
  }
};

/// A request is a chain of trips to global memory. So the threads first gather their blocks, and
/// then each makes about one request, instead of one for every step of its rays.
template <class Loop>
__global__ void __launch_bounds__(kRequestThreads, 8)
    request_kernel(const __grid_constant__ Loop loop,
                   const __grid_constant__ BlockRequest request) {
  __shared__ WantedBlocks wanted;
  wanted.clear();
  await_previous_kernel();
  const WantHalf want{wanted, request};
  const std::uint32_t index = blockIdx.x * blockDim.x + threadIdx.x;
  add_to_total(index < loop.count ? loop(index, want) : 0, request.reading_counts());
  wanted.share_out(
      [&](const Vec3i& block) { request.map.request(block, request.task, request.create); });
}

template <>
class BlockRequester<CudaExecutor> {
 public:
  explicit BlockRequester(CudaExecutor& executor) : executor_(executor) {}

  template <class Loop>
  void run(const Loop& loop, const BlockRequest& request) {
    launch(InHalves(loop), request);
  }

  template <class Loop, class Beside>
  void run(const Loop& loop, const BlockRequest& request, const Beside& beside) {
    launch(Both(InHalves(loop), WithoutRequests<Beside>{beside.count, beside}), request);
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
  template <class Loop>
  void launch(const Loop& loop, const BlockRequest& request) {
    executor_.launch(request_kernel<Loop>, ceil_div(static_cast<int>(loop.count), kRequestThreads),
                     kRequestThreads, loop, request);
  }

  CudaExecutor& executor_;
};

}  // namespace voxweld
