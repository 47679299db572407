// Clears voxels, and frees the blocks that have none left.
#pragma once

#include <span>

#include "map/block_store.hpp"
#include "map/select.hpp"
#include "map/zone.hpp"

namespace voxweld {

VOXWELD_INLINE Vec3d centre_of(BlockKey block, int voxel, double voxel_size) {
  const Vec3i place = block_at(block) * kBlockSide + voxel_in_block(voxel);
  return (place.as<double>() + Vec3d{0.5, 0.5, 0.5}) * voxel_size;
}

/// Chooses the blocks that lose an observation, and those without any that the region may meet.
struct InRegion {
  Zone region;
  double voxel_size;

  VOXWELD_INLINE int operator()(const BlockMap& map, std::uint32_t index) const {
    const auto number = static_cast<int>(index);
    const BlockKey key = map.keys[number];
    if (!region.may_meet(centre_of(key, 0, voxel_size),
                         centre_of(key, kBlockVoxels - 1, voxel_size))) {
      return kNoBlock;
    }
    const Voxel* const voxels = map.voxels(number);
    bool is_observed = false;
    for (int voxel = 0; voxel < kBlockVoxels; ++voxel) {
      if (voxels[voxel].weight == 0) continue;
      if (region.contains(centre_of(key, voxel, voxel_size))) return number;
      is_observed = true;
    }
    return is_observed ? kNoBlock : number;
  }
};

/// Over the voxels of some blocks.
struct ClearRegion {
  BlockMap map;
  const NumberedBlock* blocks;
  InRegion within;

  VOXWELD_INLINE void operator()(int voxel, int i) const {
    const auto [key, number] = blocks[i];
    if (voxel == 0) map.revisions[number] = map.next_revision;
    if (!within.region.contains(centre_of(key, voxel, within.voxel_size))) return;
    map.voxels(number)[voxel] = {};
    if (map.has_color) map.colors(number)[voxel] = {};
  }
};

/// Chooses among the `blocks`, or if that is null among those of the last pass.
struct Unobserved {
  const NumberedBlock* blocks;

  VOXWELD_INLINE int operator()(const BlockMap& map, std::uint32_t i) const {
    const int number = blocks != nullptr ? blocks[i].number : map.slots[map.pending[i]].block;
    const Voxel* const voxels = map.voxels(number);
    for (int voxel = 0; voxel < kBlockVoxels; ++voxel) {
      if (voxels[voxel].weight != 0) return kNoBlock;
    }
    return number;
  }
};

/// A freed block, and the one that takes its number, or kNoBlock.
struct Replacement {
  NumberedBlock freed;
  std::int32_t successor;
};

/// Over the voxels of the freed blocks. Every unused block is left as zeros.
struct FreeBlocks {
  BlockMap map;
  const Replacement* replacements;

  VOXWELD_INLINE void operator()(int voxel, int i) const {
    const auto [freed, successor] = replacements[i];
    const auto move = [&](auto* to, auto* from) {
      to[voxel] = from[voxel];
      from[voxel] = {};
    };
    const int source = successor != kNoBlock ? successor : freed.number;
    move(map.voxels(freed.number), map.voxels(source));
    if (map.has_color) move(map.colors(freed.number), map.colors(source));
    if (voxel != 0) return;
    atomic_replace(map.slot_of(freed.key).key, freed.key, kTombstone);
    if (successor == kNoBlock) return;
    map.slot_of(map.keys[successor]).block = freed.number;
    map.keys[freed.number] = map.keys[successor];
    map.revisions[freed.number] = map.revisions[successor];
  }
};

/// Block numbers have no gaps, so the last blocks that stay take the numbers of those that go.
/// `freed` is in the order of the numbers.
inline std::vector<Replacement> plan_replacements(std::span<const NumberedBlock> freed,
                                                  std::size_t block_count) {
  const auto remaining = static_cast<int>(block_count - freed.size());
  std::vector<Replacement> replacements;
  auto last_freed = freed.rbegin();
  int last = static_cast<int>(block_count) - 1;
  for (const NumberedBlock& block : freed) {
    for (; block.number < remaining && last_freed->number == last; --last) ++last_freed;
    replacements.push_back({block, block.number < remaining ? last-- : kNoBlock});
  }
  return replacements;
}

}  // namespace voxweld
