// Adds beams to voxels and takes them out. A beam gives its distance from the surface's plane to a
// column of two by two voxels across that plane: the least from which marching cubes makes a
// surface.
#pragma once

#include "fusion/beams.hpp"
#include "map/block_map.hpp"

namespace voxweld {

/// The most that one beam adds to a voxel.
inline constexpr int kBeamWeight = 16;

/// A beam's voxels, and its distance from each. Both are in its own axes: the last is along it.
struct alignas(32) BeamColumn {
  /// Takes the grid's axes to those of a column along the grid's `axis`.
  template <class T>
  VOXWELD_INLINE static Vec3<T> turned(const Vec3<T>& v, int axis) {
    const T values[] = {v.y, v.z, v.x, v.y, v.z};
    return {values[axis], values[axis + 1], values[axis + 2]};
  }

  /// The lowest of the eight voxels round the point, counted from the sensor's block.
  Vec3i cube;
  int axis;
  /// At that voxel, in the steps that a voxel counts.
  float distance;
  Vec3f slope;
};

struct BlockBox {
  Vec3i first, last;
};

VOXWELD_INLINE BlockBox blocks_of_column(const Vec3i& cube, int axis, int half_length) {
  const Vec3i reach = corner_offset(1 << axis) * (half_length - 1);
  return {block_of(cube - reach), block_of(cube + reach + Vec3i{1, 1, 1})};
}

/// Lists the beams of each block. A slot's tasks are its first entry, and entry n is of beam
/// (n - 1) % count. So a block's voxels need no atomics, and stay in one cache.
struct ListColumns {
  std::uint32_t count;
  PlacedBeams beams;
  int half_length;
  BlockMap map;
  bool create;
  float steps_per_voxel;
  BeamColumn* columns;
  /// By entry.
  std::uint32_t* next;

  static constexpr int most_blocks(int half_length) {
    return 4 * ((2 * half_length + 14) / kBlockSide);
  }

  VOXWELD_INLINE void operator()(std::uint32_t index) const {
    if (!beams.has(index)) return;
    const Vec3f point = beams.end(index) - Vec3f{0.5F, 0.5F, 0.5F};
    const Vec3f slope = beams.normals[index] * steps_per_voxel;
    const Vec3i cube = floor_to_int(point);
    const Vec3f size{magnitude(slope.x), magnitude(slope.y), magnitude(slope.z)};
    const int axis = size.z >= greater(size.x, size.y) ? 2 : size.y >= size.x ? 1 : 0;
    columns[index] = {BeamColumn::turned(cube, axis), axis, dot(slope, cube.as<float>() - point),
                      BeamColumn::turned(slope, axis)};

    const auto [first, last] = blocks_of_column(cube, axis, half_length);
    std::uint32_t entry = index + 1;
    for (Vec3i block = first; block.z <= last.z;) {
      if (Slot* const slot = map.slot_for(beams.pose.origin_block + block, create)) {
        next[entry] = atomic_exchange(slot->tasks, entry);
        if (next[entry] == 0) map.enqueue(&slot, 1);
        entry += count;
      }
      // One loop, since a CPU would mispredict the end of each of three.
      const bool ends_row = block.x == last.x;
      const bool ends_layer = ends_row && block.y == last.y;
      block = {ends_row ? first.x : block.x + 1,
               ends_layer ? first.y : block.y + (ends_row ? 1 : 0), block.z + (ends_layer ? 1 : 0)};
    }
  }
};

/// Over the pending slots.
struct UpdateColumns {
  std::uint32_t count;
  kit::Divider<std::uint32_t> beam_count;
  Vec3i origin_block;
  int half_length;
  BlockMap map;
  const BeamColumn* columns;
  const std::uint32_t* next;
  /// -1 removes.
  int sign;
  /// The next step stands for free space, which the mesher joins to nothing. As a constant, GCC
  /// would clamp to it with branches.
  float limit = kDistanceSteps - 1;

  VOXWELD_INLINE void operator()(std::uint32_t pending) const {
    // A block has only a dozen beams, so a CPU would mostly wait for it. It fetches the next one's
    // voxels and beams meanwhile.
    prefetch(&map.slots[map.pending[lesser(pending + 4, count - 1)]]);
    const Slot& next_slot = map.slots[map.pending[lesser(pending + 1, count - 1)]];
    const Voxel* const soon = map.voxels(next_slot.block);
    std::uint32_t ahead = fetch(atomic_peek(next_slot.tasks));
    int fetched = 0;
    Slot& slot = map.slots[map.pending[pending]];
    Voxel* const voxels = map.voxels(slot.block);
    const Vec3i first = (block_at(slot.key) - origin_block) * kBlockSide;
    for (std::uint32_t entry = slot.tasks; entry != 0; entry = next[entry]) {
      const BeamColumn column = column_of(entry);
      fetch(next[entry]);
      if (ahead != 0) ahead = fetch(next[ahead]);
      for (int i = 0; i < 12 && fetched < kBlockVoxels; ++i, fetched += kBlockSide)
        prefetch(soon + fetched);
      add<false>(column, column.cube - BeamColumn::turned(first, column.axis), voxels);
    }
    finish(slot);
  }

  VOXWELD_INLINE void finish(Slot& slot) const {
    for (int i = 0; sign < 0 && map.has_color && i < kBlockVoxels; ++i) {
      if (map.voxels(slot.block)[i].weight == 0) map.colors(slot.block)[i] = {};
    }
    // Another thread may be fetching ahead.
    atomic_exchange(slot.tasks, 0);
    map.revisions[slot.block] = map.next_revision;
  }

  VOXWELD_INLINE const BeamColumn& column_of(std::uint32_t entry) const {
    return columns[beam_count.divmod(entry - 1).remainder];
  }

  VOXWELD_INLINE std::uint32_t fetch(std::uint32_t entry) const {
    prefetch(&next[entry]);
    prefetch(&column_of(greater(entry, 1U)));
    return entry;
  }

  /// Without branches, so that the voxels are fetched together. `cube` is within the block's own.
  template <bool kAtomic>
  VOXWELD_INLINE void add(const BeamColumn& column, const Vec3i& cube, Voxel* voxels) const {
    const Vec3i stride =
        BeamColumn::turned(Vec3i{1, kBlockSide, kBlockSide * kBlockSide}, column.axis);
    int places[4], signs[4];
    float distances[4];
    VOXWELD_UNROLL
    for (int i = 0; i < 4; ++i) {
      const Vec3i offset = corner_offset(i);
      const Vec3i place = cube + offset;
      places[i] = clamped(place.x, 0, 7) * stride.x + clamped(place.y, 0, 7) * stride.y;
      signs[i] = ((place.x | place.y) & ~7) == 0 ? sign : 0;
      distances[i] = column.distance + dot(column.slope, offset.as<float>());
    }
    for (int along = greater(1 - half_length, -cube.z); along <= lesser(half_length, 7 - cube.z);
         ++along) {
      // The ends of the column are a guess, and must yield to a beam that ends there.
      const int share = (along & ~1) == 0 ? kBeamWeight : 1;
      const float rise = column.slope.z * static_cast<float>(along);
      int steps[4];
      for (int i = 0; i < 4; ++i)
        steps[i] = static_cast<int>(clamped(distances[i] + rise, -limit, limit) + (limit + 0.5F));
      VOXWELD_UNROLL
      for (int i = 0; i < 4; ++i) {
        Voxel& voxel = voxels[places[i] + (cube.z + along) * stride.z];
        const int weight = signs[i] * share;
        const int sum = weight * (steps[i] - (kDistanceSteps - 1));
        if constexpr (kAtomic) {
          if (weight == 0) continue;
          const bool fits = has_room(atomic_add(voxel.weight, weight) + weight);
          atomic_add(fits ? voxel.sum : voxel.weight, fits ? sum : -weight);
        } else if (has_room(voxel.weight + weight)) {
          voxel = {voxel.sum + sum, voxel.weight + weight};
        }
      }
    }
  }

  VOXWELD_INLINE static bool has_room(int weight) {
    return static_cast<unsigned>(weight) <= unsigned{kMaxWeight};
  }
};

/// Where atomics are quick, this and FinishColumns stand in for UpdateColumns, which takes as long
/// as its fullest block. Over the blocks that each beam may meet.
struct ScatterColumns {
  UpdateColumns update;
  PlacedBeams beams;

  VOXWELD_INLINE void operator()(int index, int place) const {
    if (!beams.has(index)) return;
    const BeamColumn column = update.columns[index];
    const auto [first, last] = blocks_of_column(column.cube, 2, update.half_length);
    const Vec3i block = first + Vec3i{place & 1, place >> 1 & 1, place >> 2};
    if (!same(each_lesser(block, last), block)) return;
    // Turning by the other of the first two axes turns back.
    const int back = column.axis == 2 ? 2 : 1 - column.axis;
    const int number = update.map.find(update.origin_block + BeamColumn::turned(block, back));
    if (number != kNoBlock)
      update.add<true>(column, column.cube - block * kBlockSide, update.map.voxels(number));
  }
};

struct FinishColumns {
  std::uint32_t count;
  UpdateColumns update;

  VOXWELD_INLINE void operator()(std::uint32_t pending) const {
    update.finish(update.map.slots[update.map.pending[pending]]);
  }
};

}  // namespace voxweld
