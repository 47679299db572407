// Compiled once for each instruction set, as the table that VOXWELD_WIDE_LOOPS names.
// That table must be this file's only symbol: the linker could otherwise hand a wide copy of an
// inline function to a CPU that cannot run it. Hence `flatten`.
#include "backend/cpu/pack.hpp"
#include "backend/cpu/simd.hpp"

namespace voxweld {
namespace {

[[gnu::flatten]] void update_block(const UpdateJob& job, const Slot& slot, int next_block) {
  const Voxel* const next_voxels = job.map.voxels(next_block);
  const VoxelColor* const next_colors = job.map.has_color ? job.map.colors(next_block) : nullptr;
  // Inlined at once, or GCC drops it as a function without effect.
  const auto prefetch = [=](int voxel) __attribute__((always_inline)) {
    constexpr int kVoxelsPerCacheLine = 8;
    for (int i = 0; i < kSlabs * kLanes; i += kVoxelsPerCacheLine) {
      __builtin_prefetch(next_voxels + kSlabs * voxel + i);
      if (next_colors != nullptr) __builtin_prefetch(next_colors + kSlabs * voxel + i);
    }
  };
  if (job.map.has_color) {
    VoxelUpdate<Pack>::run<true>(job, slot, 0, kLanes, prefetch);
  } else {
    VoxelUpdate<Pack>::run<false>(job, slot, 0, kLanes, prefetch);
  }
}

template <class Job>
[[gnu::flatten]] void cast_tile(const Job& job, int left, int top) {
  for (int y = top; y < top + kTileSide; y += kLanes / kTileSide) {
    job.template run<Pack>(left, y);
  }
}

}  // namespace

const WideLoops VOXWELD_WIDE_LOOPS{update_block, cast_tile<SampleMap>, cast_tile<RenderView>};

}  // namespace voxweld
