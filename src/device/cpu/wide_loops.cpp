// Compiled once for each instruction set, as the table that VOXWELD_WIDE_LOOPS names.
// That table must be this file's only symbol: the linker could otherwise hand a wide copy of an
// inline function to a CPU that cannot run it. Hence `flatten`.
#include "device/cpu/pack.hpp"
#include "device/cpu/simd.hpp"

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

template <class Job>
[[gnu::flatten]] void run(const Job& job, int left, int y, int width) {
  for (int x = left; x < lesser(left + kRunLength, width); x += kLanes) {
    job.template run<Pack>(x, y);
  }
}

template <class Job, class... More>
[[gnu::flatten]] Word64 sum(const Job& job, int left, int y, int width, More&... more) {
  Word64 total = 0;
  for (int x = left; x < lesser(left + kRunLength, width); x += kLanes) {
    total += job.template run<Pack>(x, y, more...);
  }
  return total;
}

template <class Job>
[[gnu::flatten]] Word64 request(const Job& job, int left, int y, int width, RequestBatch& batch) {
  const auto want = [&](const Vec3<Pack::Int>& blocks, Pack::Int wanted) {
    Pack::for_each_distinct(blocks, wanted,
                            [&](const Vec3i& block, Pack::Int /*lanes*/) { batch.add(block); });
  };
  return sum(job, left, y, width, want);
}

/// A row adds up in kRunLength lanes on every instruction set, so that they all round alike.
[[gnu::flatten]] Sums sum_residuals(const AlignJob& job, const Estimate& estimate, int y) {
  constexpr int kPacks = kRunLength / kLanes;
  const auto residuals = job.residuals<Pack>(estimate);
  SumsOf<Pack::Float> parts[kPacks]{};
  for (int x = 0; x < job.frame.levels[estimate.level].surfels.cols; x += kLanes) {
    residuals.add(x, y, parts[x / kLanes % kPacks]);
  }

  Sums sums;
  for (int i = 0; i < kSumCount; ++i) {
    const auto quad = [&](int first) {
      return reinterpret_cast<const Quad*>(&parts[first / kLanes][i])[first % kLanes / 4];
    };
    const Quad four = (quad(0) + quad(4)) + (quad(8) + quad(12));
    sums[i] = (four[0] + four[1]) + (four[2] + four[3]);
  }
  return sums;
}

}  // namespace

constinit const WideLoops VOXWELD_WIDE_LOOPS{{{run<IngestColor>},
                                              {sum<IngestDepth>},
                                              {request<IngestAndTrace>},
                                              {request<TraceIngested>},
                                              {run<SampleFrame>},
                                              {run<Shrink<Sample>>},
                                              {run<MakeSurfels>},
                                              {run<ReadSigns>},
                                              {run<FindCubes>},
                                              {run<FindVertices>},
                                              {run<EmitRows>},
                                              {run<EmitVertices>}},
                                             update_block,
                                             cast_tile<SampleMap>,
                                             cast_tile<RenderView>,
                                             sum_residuals};

}  // namespace voxweld
