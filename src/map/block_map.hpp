// The hashed blocks, as kernels see them.
#pragma once

#include "core/lanes.hpp"
#include "map/grid.hpp"

namespace voxweld {

/// A slot of the open-addressed table. Key 0 marks a free one, and kTombstone an erased block's.
struct alignas(16) Slot {
  BlockKey key;
  std::int32_t block;
  /// The work that the current pass has for the block. It is 0 between passes.
  std::uint32_t tasks;
};

/// No block has this key, so a search passes over it.
inline constexpr BlockKey kTombstone = 1;
inline constexpr int kNoBlock = -1;
inline constexpr int kPageBlocks = 64;

/// Blocks live in pages, so that growing the map moves no voxel.
struct alignas(16) Page {
  Voxel* voxels;
  VoxelColor* colors;  ///< Null until colour is first fused.
};

/// Counts a map's changes. A new map is at 0.
using Revision = Word64;

/// One pass fuses up to this many frames. Task bit n is frame n.
inline constexpr int kPassFrames = 16;

/// What one pass over some frames found. It starts as zeros.
struct PassCounters {
  Word64 reading_counts[kPassFrames];
  std::uint32_t created;   ///< Blocks added to the table.
  std::uint32_t pending;   ///< Slots with tasks.
  std::uint32_t overflow;  ///< Not 0 if a block found no room. The pass then changes no voxel.
  std::uint32_t farthest;  ///< The bits of the greatest depth, if carving asks for them.
};

VOXWELD_INLINE std::uint32_t hash_of(const Vec3i& block) {
  const auto bits = block.as<std::uint32_t>();
  std::uint32_t hash = bits.x * 0x9e3779b1U + bits.y * 0x85ebca77U + bits.z * 0xc2b2ae3dU;
  hash = (hash ^ hash >> 15) * 0x2c1b3c6dU;
  return hash ^ hash >> 16;
}

struct BlockMap {
  Slot* slots;
  std::uint32_t slot_mask;
  std::int32_t count;  ///< Blocks before the current pass.
  std::int32_t capacity;
  bool has_color;
  BlockKey* keys;          ///< By block.
  Revision* revisions;     ///< By block: that of its last change.
  Revision next_revision;  ///< What a block that changes now gets.
  const Page* pages;
  std::uint32_t* pending;  ///< The slots with tasks, in no particular order.
  PassCounters* counters;

  VOXWELD_INLINE Voxel* voxels(int block) const {
    const auto index = static_cast<std::uint32_t>(block);
    return pages[index / kPageBlocks].voxels + index % kPageBlocks * kBlockVoxels;
  }

  VOXWELD_INLINE VoxelColor* colors(int block) const {
    const auto index = static_cast<std::uint32_t>(block);
    return pages[index / kPageBlocks].colors + index % kPageBlocks * kBlockVoxels;
  }

  VOXWELD_INLINE std::uint32_t home_slot(const Vec3i& block) const {
    return hash_of(block) & slot_mask;
  }

  /// The block's number, or kNoBlock. Not for use while blocks are being added.
  VOXWELD_INLINE int find(const Vec3i& block) const {
    return find_from(slots[home_slot(block)], block);
  }

  /// The same, given what its home slot holds.
  VOXWELD_INLINE int find_from(Slot slot, const Vec3i& block) const {
    if (!within_limits(block)) return kNoBlock;
    const BlockKey key = key_of(block);
    for (std::uint32_t index = home_slot(block); slot.key != key; slot = slots[index]) {
      if (slot.key == 0) return kNoBlock;
      index = (index + 1) & slot_mask;
    }
    return slot.block;
  }

  /// The same in each of the `wanted` lanes. The others may get any number.
  template <class Lanes, class Int>
  VOXWELD_INLINE Int find(const Vec3<Int>& blocks, Int wanted) const {
    if constexpr (Lanes::kCount == 1) {
      return find(blocks);
    } else {
      Int numbers = splat<Int>(kNoBlock);
      // Neighbouring lanes mostly share their block.
      Lanes::for_each_distinct(blocks, wanted, [&](const Vec3i& block, Int lanes) {
        numbers = lanes ? splat<Int>(find(block)) : numbers;
      });
      return numbers;
    }
  }

  /// The slot of a block that is in the table.
  VOXWELD_INLINE Slot& slot_of(BlockKey key) const {
    bool is_new = false;
    return *locate(block_at(key), false, is_new);
  }

  /// The block's slot, which it takes if `create`; else null. `is_new` tells one caller alone.
  VOXWELD_INLINE Slot* locate(const Vec3i& block, bool create, bool& is_new) const {
    const BlockKey key = key_of(block);
    std::uint32_t index = home_slot(block);
    // An overflowing pass may fill the table.
    for (std::uint32_t probes = 0; probes <= slot_mask; ++probes, index = (index + 1) & slot_mask) {
      BlockKey found = atomic_peek(slots[index].key);
      if (found == 0) {
        if (!create || atomic_peek(counters->overflow) != 0) return nullptr;
        found = atomic_replace(slots[index].key, BlockKey{0}, key);
        is_new = found == 0;
      }
      if (is_new || found == key) return &slots[index];
    }
    return nullptr;
  }

  /// The block's slot, first adding the block if `create`; else null. Any thread may call it.
  VOXWELD_INLINE Slot* slot_for(const Vec3i& block, bool create) const {
    if (!within_limits(block)) return nullptr;
    bool is_new = false;
    Slot* slot = locate(block, create, is_new);
    if (is_new) {
      slot->block = count + static_cast<int>(atomic_add(counters->created, 1U));
      if (slot->block < capacity) {
        keys[slot->block] = key_of(block);
      } else {
        atomic_or(counters->overflow, 1);
      }
    }
    return slot;
  }

  /// Gives that slot a task. Returns it if that is its first: the caller must then enqueue() it.
  VOXWELD_INLINE Slot* mark(const Vec3i& block, std::uint32_t task, bool create) const {
    Slot* const slot = slot_for(block, create);
    if (slot == nullptr) return nullptr;
    const bool first =
        (atomic_peek(slot->tasks) & task) != task && atomic_or(slot->tasks, task) == 0;
    return first ? slot : nullptr;
  }

  VOXWELD_INLINE void enqueue(Slot* const* marked, std::uint32_t size) const {
    const std::uint32_t start = atomic_add(counters->pending, size);
    for (std::uint32_t i = 0; i < size && start + i < static_cast<std::uint32_t>(capacity); ++i) {
      pending[start + i] = static_cast<std::uint32_t>(marked[i] - slots);
    }
  }

  VOXWELD_INLINE void request(const Vec3i& block, std::uint32_t task, bool create) const {
    if (Slot* const slot = mark(block, task, create)) enqueue(&slot, 1);
  }
};

}  // namespace voxweld
