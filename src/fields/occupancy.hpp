// The cells of the occupancy grid. Each is a Voxel, so the grid is stored as the surface is.
#pragma once

#include "fusion/change.hpp"
#include "map/block_map.hpp"

namespace voxweld {

/// Within a pass, these bits of a cell's sum note that a reading lies in it or a beam crossed it.
inline constexpr std::uint32_t kHitMark = 1U << 30;
inline constexpr std::uint32_t kCrossedMark = 1U << 29;

/// Sets marks in the blocks of the current pass, quickly for neighbouring cells.
class CellMarker {
 public:
  VOXWELD_INLINE explicit CellMarker(const BlockMap& map) : map_(map) {}

  /// Sets the mark if `confirm()`, which is asked only if it is missing. Returns whether the cell
  /// needs it no more.
  template <class Confirm>
  VOXWELD_INLINE bool operator()(const Vec3i& cell, std::uint32_t mark, Confirm confirm) {
    if (!same(block_of(cell), block_)) {
      block_ = block_of(cell);
      const Slot* const slot = map_.slot_for(block_, false);
      cells_ = slot != nullptr && slot->tasks != 0 ? map_.voxels(slot->block) : nullptr;
    }
    if (cells_ == nullptr) return true;
    auto& sum = reinterpret_cast<std::uint32_t&>(cells_[index_in_block(cell)].sum);
    if ((atomic_peek(sum) & mark) != 0) return true;
    if (!confirm()) return false;
    atomic_or(sum, mark);
    return true;
  }

  VOXWELD_INLINE void operator()(const Vec3i& cell, std::uint32_t mark) {
    (*this)(cell, mark, [] { return true; });
  }

 private:
  const BlockMap& map_;
  Vec3i block_{kBlockLimit, 0, 0};
  Voxel* cells_ = nullptr;
};

/// Counts the marks of a cell in each lane, and clears them. A cell without any gets the weight
/// `seen`: kClearWeight, 1 or 0.
template <class Lanes, class Int = typename Lanes::Int>
VOXWELD_INLINE void count_views(Voxel* cells, Int seen, Change change) {
  // Carving leaves a cell so many hits at most, and a clear view takes one away.
  constexpr int kMostCarvedHits = 4 * kSureHits;
  auto [sum, weight] = Lanes::load(cells);
  const Int marks = sum & static_cast<int>(kHitMark | kCrossedMark);
  if (!Lanes::any(marks | seen)) return;
  const bool carves = change == Change::add_and_carve;
  const int sign = change == Change::remove ? -1 : 1;
  const Int hits = marks >= static_cast<int>(kHitMark) ? splat<Int>(carves ? kSureHits : 1) : Int{};
  const Int more = hits != 0 ? hits : marks != 0 ? splat<Int>(kClearWeight) : seen;

  // Unlike a voxel, a cell at its cap still takes hits: a new obstacle must show.
  weight = clamped(weight + more * sign, Int{}, splat<Int>(kMaxWeight));
  sum += hits * sign - marks;
  if (carves) {
    const Int faded =
        lesser(sum, splat<Int>(kMostCarvedHits)) - (more == kClearWeight ? splat<Int>(1) : Int{});
    sum = more != 0 ? faded : sum;
  }
  Lanes::store(cells, {clamped(sum, Int{}, weight), weight});
}

/// Whether a point, in cells, is a number and within the grid's limits.
VOXWELD_INLINE bool is_in_grid(const Vec3d& point) {
  constexpr double kLimit = double{kBlockLimit} * kBlockSide;
  return fabs(point.x) < kLimit && fabs(point.y) < kLimit && fabs(point.z) < kLimit;
}

VOXWELD_INLINE Vec3i cell_at(const Vec3d& point) {
  return Vec3d{floor(point.x), floor(point.y), floor(point.z)}.as<int>();
}

/// Volume::occupancy for one point.
struct SampleOccupancy {
  std::uint32_t count;
  BlockMap map;
  double cell_size;
  const Vec3f* points;
  Occupancy* states;

  VOXWELD_INLINE void operator()(std::uint32_t index) const {
    states[index] = Occupancy::unknown;
    const Vec3d point = points[index].as<double>() * (1 / cell_size);
    if (!is_in_grid(point)) return;
    const Vec3i cell = cell_at(point);
    const int number = map.find(block_of(cell));
    if (number != kNoBlock) states[index] = occupancy_of(map.voxels(number)[index_in_block(cell)]);
  }
};

}  // namespace voxweld
