#pragma once

#include "device/cuda/executor.cuh"
#include "fusion/update.hpp"

namespace voxweld {

inline constexpr int kUpdateThreads = kSlabVoxels;

/// The first thread block reports to the host. Each other takes one voxel block at a time.
template <bool kColor>
__global__ void __launch_bounds__(kUpdateThreads, 8)
    update_kernel(const __grid_constant__ UpdateJob job) {
  await_previous_kernel();
  if (blockIdx.x == 0) {
    if (threadIdx.x == 0) job.hand_over();
    return;
  }
  const std::uint32_t first = blockIdx.x - 1;
  const std::uint32_t stride = gridDim.x - 1;
  const std::uint32_t work = job.work();
  if (first >= work) return;
  Slot* next_place = &job.map.slots[job.map.pending[first]];
  Slot next = *next_place;
  for (std::uint32_t i = first; i < work; i += stride) {
    Slot* const place = next_place;
    const Slot slot = next;
    // Asked for now, the next slot arrives while this one's voxels do.
    if (i + stride < work) {
      next_place = &job.map.slots[job.map.pending[i + stride]];
      next = *next_place;
    }
    update_column<kColor>(job, slot, static_cast<int>(threadIdx.x));
    __syncthreads();
    if (threadIdx.x == 0) job.finish(*place, slot.block);
  }
}

inline void update_voxels(CudaExecutor& executor, const UpdateJob& job) {
  // The host does not know how much work there is. Spare thread blocks end at once.
  constexpr int kBlocksPerMultiprocessor = 8;
  executor.launch(job.map.has_color ? update_kernel<true> : update_kernel<false>,
                  kBlocksPerMultiprocessor * executor.multiprocessors(), kUpdateThreads, job);
}

}  // namespace voxweld
