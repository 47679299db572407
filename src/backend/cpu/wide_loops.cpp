// Compiled once for each instruction set, as the table that VOXWELD_WIDE_LOOPS names.
// That table must be this file's only symbol: the linker could otherwise hand a wide copy of an
// inline function to a CPU that cannot run it. Hence `flatten`.
#include "backend/cpu/pack.hpp"
#include "backend/cpu/simd.hpp"

namespace voxweld {
namespace {

[[gnu::flatten]] void update_block(const UpdateJob& job, const Slot& slot, int next_block) {
  constexpr int kRuns = 4;
  constexpr int kVoxelsPerCacheLine = 8;
  for (int first = 0; first < kBlockVoxels; first += kRuns * kLanes) {
    for (int voxel = first; voxel < first + kRuns * kLanes; voxel += kVoxelsPerCacheLine) {
      __builtin_prefetch(job.map.voxels(next_block) + voxel);
      if (job.map.has_color) __builtin_prefetch(job.map.colors(next_block) + voxel);
    }
    if (job.map.has_color) {
      VoxelUpdate<Pack>::run<kRuns, true>(job, slot, first, kLanes);
    } else {
      VoxelUpdate<Pack>::run<kRuns, false>(job, slot, first, kLanes);
    }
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
