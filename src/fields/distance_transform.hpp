// The exact Euclidean distance to the nearest obstacle's centre, in a box of cells, one axis after
// another (Saito and Toriwaki, 1994). Squares are whole numbers of cells, which floats hold
// exactly.
#pragma once

#include "fields/occupancy.hpp"

namespace voxweld {

/// Both corners belong to it.
struct CellBox {
  Vec3i low, high;

  VOXWELD_INLINE Vec3i size() const { return high - low + Vec3i{1, 1, 1}; }
  VOXWELD_INLINE bool contains(const Vec3i& cell) const {
    return same(each_lesser(each_greater(cell, low), high), cell);
  }
  [[nodiscard]] CellBox widened(int cells) const {
    return {low - Vec3i{cells, cells, cells}, high + Vec3i{cells, cells, cells}};
  }
};

/// A step of each pass takes a run of cells along x, as long as a block's row.
inline constexpr int kRun = kBlockSide;

struct alignas(16) Run {
  float values[kRun];
};

/// The layout of the passes' arrays, which are indexed by z, y, x. Each reaches past the box on the
/// axes that are still to come.
struct DistanceWindow {
  DistanceWindow(const CellBox& cells, int reach_cells)
      : box(cells),
        size(cells.size()),
        reach(reach_cells),
        first_x((cells.low.x - reach_cells) & -kRun),
        runs(ceil_div(cells.high.x + reach_cells + kRun - first_x, kRun)) {}

  [[nodiscard]] int rows_with_margin() const { return size.y + 2 * reach; }
  /// Of the first and largest array.
  [[nodiscard]] double elements() const {
    return double{kRun} * runs * rows_with_margin() * size.z;
  }

  CellBox box;
  Vec3i size;
  int reach;
  int first_x;
  int runs;
};

/// Over the runs of a layer with its margins, and the box's blocks along z.
struct DistancesAlongZ {
  DistanceWindow window;
  BlockMap map;
  bool unknown_is_free;
  Run* squares;

  VOXWELD_INLINE static int blocks_along_z(const CellBox& box) {
    return block_of(box.high).z - block_of(box.low).z + 1;
  }

  VOXWELD_INLINE void operator()(int run, int stacked_row) const {
    const int rows = window.size.y + 2 * window.reach;
    const int row = stacked_row % rows;
    const Vec3i lowest{window.first_x + run * kRun, window.box.low.y - window.reach + row,
                       (window.box.low.z & -kBlockSide) + stacked_row / rows * kBlockSide};
    const Word64 own = obstacles(lowest);
    Run gaps[kBlockSide]{};
    if (~own != 0) {
      sweep<1>(lowest, own, gaps);
      sweep<-1>(lowest, own, gaps);
    }
    VOXWELD_UNROLL
    for (int z = 0; z < kBlockSide; ++z) {
      const int layer = lowest.z + z - window.box.low.z;
      if (layer < 0 || layer >= window.size.z) continue;
      for (float& gap : gaps[z].values) gap = squared(gap);
      squares[(layer * rows + row) * window.runs + run] = gaps[z];
    }
  }

  /// Bit 8 z + x is set if that cell from `lowest` on, within one block, is an obstacle.
  VOXWELD_INLINE Word64 obstacles(const Vec3i& lowest) const {
    const int number = map.find(block_of(lowest));
    if (number == kNoBlock) return unknown_is_free ? 0 : ~Word64{0};
    const Voxel* const cells = static_cast<const Voxel*>(
        __builtin_assume_aligned(map.voxels(number) + index_in_block(lowest), 16));
    Word64 bits = 0;
    VOXWELD_GPU_UNROLL
    for (int i = 0; i < kBlockSide * kRun; ++i) {
      const Occupancy state = occupancy_of(cells[i / kRun * kBlockSide * kBlockSide + i % kRun]);
      const bool is_open =
          unknown_is_free ? state != Occupancy::occupied : state == Occupancy::free;
      bits |= Word64{!is_open} << i;
    }
    return bits;
  }

  /// How far the nearest obstacle lies against the direction `kStep`, for each cell of the block.
  /// The way down keeps the lesser of that and the way up's.
  template <int kStep>
  VOXWELD_INLINE void sweep(const Vec3i& lowest, Word64 own, Run* gaps) const {
    constexpr int kFirst = kStep > 0 ? 0 : kBlockSide - 1;
    const auto reach = static_cast<float>(window.reach);
    Run gap = gaps_before<kStep>(lowest, own >> 8 * kFirst & 0xff);
    VOXWELD_UNROLL
    for (int i = 0; i < kBlockSide; ++i) {
      const int z = kFirst + kStep * i;
      const auto bits = static_cast<std::uint32_t>(own >> 8 * z);
      VOXWELD_GPU_UNROLL
      for (int x = 0; x < kRun; ++x) {
        gap.values[x] = (bits & 1U << x) != 0 ? 0 : lesser(gap.values[x] + 1, reach);
        gaps[z].values[x] = kStep > 0 ? gap.values[x] : lesser(gaps[z].values[x], gap.values[x]);
      }
    }
  }

  /// The same for the cells just before the block, but for the columns in `settled`.
  template <int kStep>
  VOXWELD_INLINE Run gaps_before(Vec3i lowest, std::uint32_t settled) const {
    Run gap;
    for (float& value : gap.values) value = static_cast<float>(window.reach);
    for (int passed = 0; passed < window.reach && settled != 0xff; passed += kBlockSide) {
      lowest.z -= kStep * kBlockSide;
      const Word64 block = obstacles(lowest);
      for (int i = 0; i < kBlockSide && block != 0; ++i) {
        const std::uint32_t met =
            block >> 8 * (kStep > 0 ? kBlockSide - 1 - i : i) & 0xff & ~settled;
        settled |= met;
        VOXWELD_GPU_UNROLL
        for (int x = 0; x < kRun; ++x)
          gap.values[x] = (met & 1U << x) != 0 ? static_cast<float>(passed + i) : gap.values[x];
      }
    }
    return gap;
  }
};

/// For each of a run's cells, the least of its square in `run_at(k)` plus k k. None is above the
/// reach's square, so the search stays within the margins.
template <class RunAt>
VOXWELD_INLINE Run least_along(RunAt run_at) {
  Run least = run_at(0);
  for (int k = 1;; ++k) {
    const auto across = static_cast<float>(k * k);
    int open = 0;
    for (const float value : least.values) open |= value > across ? 1 : 0;
    if (open == 0) return least;
    const Run before = run_at(-k);
    const Run after = run_at(k);
    for (int i = 0; i < kRun; ++i)
      least.values[i] = lesser(least.values[i], lesser(before.values[i], after.values[i]) + across);
  }
}

/// Over the runs with their margins in x, and the box's rows in all of its layers.
struct DistancesAlongY {
  DistanceWindow window;
  const Run* along_z;
  Run* squares;

  VOXWELD_INLINE void operator()(int run, int row) const {
    const int source_row = row + (2 * (row / window.size.y) + 1) * window.reach;
    squares[row * window.runs + run] =
        least_along([&](int k) { return along_z[(source_row + k) * window.runs + run]; });
  }
};

/// Over the box's own runs and rows. It gives metres.
struct DistancesAlongX {
  DistanceWindow window;
  const float* along_y;
  float cell_size;
  float max_distance;
  float* distances;

  VOXWELD_INLINE void operator()(int run, int row) const {
    const float* const own =
        along_y + (row * window.runs + run) * kRun + window.box.low.x - window.first_x;
    Run least = least_along([own](int k) {
      Run squares;
      for (int i = 0; i < kRun; ++i) squares.values[i] = own[k + i];
      return squares;
    });
    for (float& value : least.values) value = lesser(sqrtf(value) * cell_size, max_distance);
    const int first = row * window.size.x + run * kRun;
    const int count = lesser(int{kRun}, window.size.x - run * kRun);
    if (count == kRun && first % 4 == 0) {
      *reinterpret_cast<Run*>(distances + first) = least;
      return;
    }
    VOXWELD_GPU_UNROLL
    for (int i = 0; i < kRun; ++i) {
      if (i < count) distances[first + i] = least.values[i];
    }
  }
};

}  // namespace voxweld
