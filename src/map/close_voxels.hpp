// A bit for each voxel, set where a ray is to stop and look. A CPU's rays march on these: a block's
// bits are one cache line, which serves a whole pack of rays without a gather.
#pragma once

#include "map/block_map.hpp"
#include "map/voxel_lanes.hpp"

namespace voxweld {

/// Whether a voxel is observed, and its distance below so many steps.
template <class Lanes>
VOXWELD_INLINE auto is_close(const VoxelLanes<Lanes>& voxel, int steps) {
  return voxel.sum < voxel.weight * steps;
}

/// By block. The first ray to meet a block after a change sets its bits anew.
struct CloseVoxels {
  static constexpr int kWords = kBlockVoxels / 32;

  std::int32_t* words;
  /// The map's next revision when they were set.
  Revision* stamps;
  /// When blocks last changed their numbers.
  Revision renumbered;

  /// Threads that meet here write the same values. `steps` is the same for all of a map's life.
  template <class Lanes>
  const std::int32_t* of(const BlockMap& map, int block, int steps) const {
    std::int32_t* const own = words + std::size_t{kWords} * block;
    const Revision stamp = __atomic_load_n(stamps + block, __ATOMIC_ACQUIRE);
    if (stamp > greater(map.revisions[block], renumbered)) [[likely]]
      return own;
    const Voxel* voxels = map.voxels(block);
    for (int i = 0; i < kBlockVoxels; i += kBlockSide) prefetch(voxels + i);
    for (int word = 0; word < kWords; ++word) {
      std::uint32_t bits = 0;
      VOXWELD_UNROLL
      for (int bit = 0; bit < 32; bit += Lanes::kCount, voxels += Lanes::kCount)
        bits |= Lanes::bits(is_close(VoxelLanes<Lanes>::load(voxels), steps)) << bit;
      __atomic_store_n(own + word, static_cast<std::int32_t>(bits), __ATOMIC_RELAXED);
    }
    __atomic_store_n(stamps + block, map.next_revision, __ATOMIC_RELEASE);
    return own;
  }
};

}  // namespace voxweld
