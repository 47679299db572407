#pragma once

#include "device/cpu/executor.hpp"
#include "fusion/update.hpp"

namespace voxweld {

/// Updates one block, and meanwhile fetches the voxels of the block that comes next.
struct UpdateBlock {
  using Signature = void(const UpdateJob&, const Slot&, int);

  template <class Lanes>
  static void run(const UpdateJob& job, const Slot& slot, int next_block) {
    const Voxel* const next_voxels = job.map.voxels(next_block);
    const VoxelColor* const next_colors = job.map.has_color ? job.map.colors(next_block) : nullptr;
    // Inlined at once, or GCC drops it as a function without effect.
    const auto prefetch = [=](int voxel) __attribute__((always_inline)) {
      constexpr int kVoxelsPerCacheLine = 8;
      for (int i = 0; i < kSlabs * Lanes::kCount; i += kVoxelsPerCacheLine) {
        __builtin_prefetch(next_voxels + kSlabs * voxel + i);
        if (next_colors != nullptr) __builtin_prefetch(next_colors + kSlabs * voxel + i);
      }
    };
    if (job.map.has_color) {
      VoxelUpdate<Lanes>::template run<true>(job, slot, 0, Lanes::kCount, prefetch);
    } else {
      VoxelUpdate<Lanes>::template run<false>(job, slot, 0, Lanes::kCount, prefetch);
    }
  }
};

void update_voxels(CpuExecutor& executor, const UpdateJob& job);

}  // namespace voxweld
