// Adds beams to voxels and takes them out. A beam gives its distance from the surface's plane to a
// column of two by two voxels across that plane: the least from which marching cubes makes a
// surface.
#pragma once

#include "fusion/beams.hpp"
#include "map/block_map.hpp"

namespace voxweld {

/// The most that one beam adds to a voxel.
inline constexpr int kBeamWeight = 16;

/// In grid units, from the sensor's block.
struct BeamColumn {
  VOXWELD_INLINE BeamColumn(const PlacedBeams& beams, std::uint32_t index, int half_length)
      : point(beams.end(index) - Vec3f{0.5F, 0.5F, 0.5F}),
        normal(beams.normals[index]),
        cube(floor_to_int(point)) {
    const Vec3f size{magnitude(normal.x), magnitude(normal.y), magnitude(normal.z)};
    axis = size.z >= greater(size.x, size.y) ? Vec3i{0, 0, 1}
           : size.y >= size.x                ? Vec3i{0, 1, 0}
                                             : Vec3i{1, 0, 0};
    low = cube - axis * (half_length - 1);
    high = cube + Vec3i{1, 1, 1} + axis * (half_length - 1);
  }

  template <class Visit>
  VOXWELD_INLINE void for_each_block(Visit visit) const {
    const Vec3i first = block_of(low);
    const Vec3i last = block_of(high);
    for (int z = first.z; z <= last.z; ++z) {
      for (int y = first.y; y <= last.y; ++y) {
        for (int x = first.x; x <= last.x; ++x) visit(Vec3i{x, y, z});
      }
    }
  }

  Vec3f point;  ///< Voxel v has its centre at v.
  Vec3f normal;
  Vec3i cube;  ///< The lowest of the eight voxels round the point.
  Vec3i axis{}, low{}, high{};
};

/// Lists the beams of each block. A slot's tasks are its first entry, and entry n is of beam
/// (n - 1) % count. So a block's voxels need no atomics, and stay in one cache.
struct ListColumns {
  std::uint32_t count;
  PlacedBeams beams;
  int half_length;
  BlockMap map;
  bool create;
  /// By entry.
  std::uint32_t* next;

  static constexpr int most_blocks(int half_length) {
    return 4 * ((2 * half_length + 14) / kBlockSide);
  }

  VOXWELD_INLINE void operator()(std::uint32_t index) const {
    if (!beams.has(index)) return;
    std::uint32_t entry = index + 1;
    BeamColumn(beams, index, half_length).for_each_block([&](const Vec3i& block) {
      Slot* const slot = map.slot_for(beams.pose.origin_block + block, create);
      if (slot == nullptr) return;
      next[entry] = atomic_exchange(slot->tasks, entry);
      if (next[entry] == 0) map.enqueue(&slot, 1);
      entry += count;
    });
  }
};

/// Over the pending slots.
struct UpdateColumns {
  std::uint32_t count;
  PlacedBeams beams;
  int half_length;
  BlockMap map;
  const std::uint32_t* next;
  float steps_per_voxel;
  /// -1 removes.
  int sign;

  VOXWELD_INLINE void operator()(std::uint32_t pending) const {
    Slot& slot = map.slots[map.pending[pending]];
    Voxel* const voxels = map.voxels(slot.block);
    const Vec3i first = (block_at(slot.key) - beams.pose.origin_block) * kBlockSide;
    for (std::uint32_t entry = slot.tasks; entry != 0; entry = next[entry]) {
      const BeamColumn column(beams, (entry - 1) % beams.count, half_length);
      const Vec3i low = each_greater(column.low, first);
      const Vec3i high = each_lesser(column.high, first + Vec3i{7, 7, 7});
      for (int z = low.z; z <= high.z; ++z) {
        for (int y = low.y; y <= high.y; ++y) {
          for (int x = low.x; x <= high.x; ++x)
            observe(column, {x, y, z}, voxels[index_in_block(Vec3i{x, y, z})]);
        }
      }
    }
    slot.tasks = 0;
    map.revisions[slot.block] = map.next_revision;
  }

  VOXWELD_INLINE void observe(const BeamColumn& column, const Vec3i& place, Voxel& voxel) const {
    // The limit itself stands for free space, which the mesher joins to nothing.
    constexpr auto kLimit = static_cast<float>(kDistanceSteps - 1);
    const float distance = dot(column.normal, place.as<float>() - column.point) * steps_per_voxel;
    const int steps = static_cast<int>(clamped(distance, -kLimit, kLimit) + (kLimit + 0.5F)) -
                      (kDistanceSteps - 1);
    // The ends of the column are a guess, and must yield to a beam that ends there.
    const int along = dot(column.axis, place - column.cube);
    const int weight = sign * ((along & ~1) == 0 ? kBeamWeight : 1);
    if (voxel.weight + weight < 0 || voxel.weight + weight > kMaxWeight) return;
    voxel = {voxel.sum + weight * steps, voxel.weight + weight};
  }
};

}  // namespace voxweld
