// Finds the patches that a map's changes have touched, and their blocks.
#pragma once

#include "map/block_map.hpp"

namespace voxweld {

/// A patch is a cube of blocks. Its key is that of a block with its coordinates.
inline constexpr int kPatchShift = 2;
inline constexpr int kPatchSide = 1 << kPatchShift;

/// Over the map's blocks, and then some erased ones. It enters the patches whose triangles may
/// depend on a changed block into a hashed set.
struct TouchPatches {
  std::uint32_t count;
  BlockMap map;
  Revision since;
  const BlockKey* erased;
  /// Zeros at first. One more follows the last slot, and is set if a patch found no room.
  BlockKey* slots;
  std::uint32_t slot_mask;

  VOXWELD_INLINE void operator()(std::uint32_t i) const {
    const auto blocks = static_cast<std::uint32_t>(map.count);
    if (i < blocks && map.revisions[i] <= since) return;
    const Vec3i block = block_at(i < blocks ? map.keys[i] : erased[i - blocks]);
    // Cubes and normals reach into the next block on every side.
    const auto patch_at = [](int coordinate) { return coordinate >> kPatchShift; };
    const Vec3i low = each(block - Vec3i{1, 1, 1}, patch_at);
    const Vec3i span = each(block + Vec3i{1, 1, 1}, patch_at) - low;
    for (int corner = 0; corner < 8; ++corner) {
      const Vec3i step = corner_offset(corner);
      if (same(each_lesser(step, span), step)) enter(low + step);
    }
  }

  VOXWELD_INLINE void enter(const Vec3i& patch) const {
    constexpr int kProbes = 16;
    const BlockKey key = key_of(patch);
    for (int probe = 0; probe < kProbes; ++probe) {
      BlockKey& slot = slots[(hash_of(patch) + probe) & slot_mask];
      BlockKey found = atomic_peek(slot);
      if (found == 0) found = atomic_replace(slot, BlockKey{0}, key);
      if (found == 0 || found == key) return;
    }
    if (BlockKey& full = slots[slot_mask + 1]; atomic_peek(full) == 0)
      atomic_replace(full, BlockKey{0}, key);
  }
};

/// A block by its patch's number in a list, and then by z, y, x within that patch.
using PatchMember = Word64;
inline constexpr int kMemberBits = 3 * kPatchShift;

/// Over the places in and round each patch. It lists the blocks there, in no particular order.
struct GatherPatches {
  static constexpr int kSide = kPatchSide + 2;
  static constexpr int kPlaces = kSide * kSide * kSide;

  BlockMap map;
  const BlockKey* patches;
  int first_patch;
  /// Zeros at first: the lengths of the two lists, and then a flag for each of the map's blocks.
  std::uint32_t* counts;
  PatchMember* members;
  /// The members and their neighbours, each once.
  BlockKey* keys;

  VOXWELD_INLINE void operator()(int place, int row) const {
    const int patch = first_patch + row;
    const Vec3i within{place % kSide - 1, place / kSide % kSide - 1, place / kSide / kSide - 1};
    const Vec3i block = block_at(patches[patch]) * kPatchSide + within;
    const int number = map.find(block);
    if (number == kNoBlock) return;
    if ((within.x | within.y | within.z) >> kPatchShift == 0) {
      members[atomic_add(counts[0], 1U)] =
          static_cast<PatchMember>(patch) << kMemberBits |
          static_cast<PatchMember>(within.x + kPatchSide * (within.y + kPatchSide * within.z));
    }
    if (atomic_exchange(counts[2 + number], 1) == 0)
      keys[atomic_add(counts[1], 1U)] = key_of(block);
  }
};

VOXWELD_INLINE Vec3i block_of_member(PatchMember member, const BlockKey* patches) {
  const auto bits = static_cast<int>(member & ((1 << kMemberBits) - 1));
  return block_at(patches[member >> kMemberBits]) * kPatchSide +
         Vec3i{bits % kPatchSide, bits / kPatchSide % kPatchSide, bits / kPatchSide / kPatchSide};
}

}  // namespace voxweld
