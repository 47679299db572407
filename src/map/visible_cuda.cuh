#pragma once

#include "device/cuda/executor.cuh"
#include "map/visible.hpp"

namespace voxweld {

inline constexpr int kChunkThreads = kBlockVoxels;

/// Each thread tests one chunk, and then takes one block of each chunk that its thread block kept.
template <class Visitor>
__global__ void __launch_bounds__(kChunkThreads)
    chunks_kernel(const __grid_constant__ BlockIndex index,
                  const __grid_constant__ Visitor visitor) {
  await_previous_kernel();
  __shared__ std::uint32_t in_view[kChunkThreads];
  __shared__ std::uint32_t count;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  // The chunks in view mostly follow each other, so neighbours go to different thread blocks.
  const std::uint32_t own = threadIdx.x * gridDim.x + blockIdx.x;
  if (own < index.chunk_count && visitor.frustum().may_see(index.chunks[own].key)) {
    in_view[atomicAdd(&count, 1)] = own;
  }
  for (std::uint32_t i = blockIdx.x * kChunkThreads + threadIdx.x; i < index.newest_count;
       i += gridDim.x * kChunkThreads) {
    visitor(block_at(index.newest[i]));
  }
  __syncthreads();
  for (std::uint32_t i = 0; i < count; ++i) {
    const Chunk& chunk = index.chunks[in_view[i]];
    if ((chunk.blocks[threadIdx.x / 32] >> threadIdx.x % 32 & 1) != 0) {
      visitor(chunk.block(threadIdx.x));
    }
  }
}

template <class Visitor>
void visit_blocks(CudaExecutor& executor, const BlockIndex& index, const Visitor& visitor) {
  if (index.chunk_count == 0) return executor.for_each(VisitNewest(index, visitor));
  constexpr int kBlocksPerMultiprocessor = 3;
  const int blocks = greater(ceil_div(static_cast<int>(index.chunk_count), kChunkThreads),
                             kBlocksPerMultiprocessor * executor.multiprocessors());
  executor.launch(chunks_kernel<Visitor>, blocks, kChunkThreads, index, visitor);
}

}  // namespace voxweld
