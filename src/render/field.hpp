// Reads the map between its voxels.
#pragma once

#include "core/lanes.hpp"
#include "map/block_map.hpp"
#include "map/voxel_lanes.hpp"

namespace voxweld {

/// Reads voxels at positions counted from an origin block, and remembers the last block.
template <class Lanes>
class FieldReader {
  using Float = typename Lanes::Float;
  using Int = typename Lanes::Int;

 public:
  VOXWELD_INLINE FieldReader(const BlockMap& map, const Vec3i& origin_block)
      : map_(map), origin_(origin_block) {}

  VOXWELD_INLINE Int find(const Vec3<Int>& block, Int wanted) {
    const Vec3<Int> change = block - last_block_;
    const Int stale = wanted & ((change.x | change.y | change.z) != 0);
    if (Lanes::any(stale)) {
      last_number_ = stale ? look_up(block, stale) : last_number_;
      last_block_ = {stale ? block.x : last_block_.x, stale ? block.y : last_block_.y,
                     stale ? block.z : last_block_.z};
    }
    return last_number_;
  }

  /// A lane without a block reads from block 0, for which there is always room.
  VOXWELD_INLINE VoxelLanes<Lanes> voxel(Int block, Int index) const {
    return VoxelLanes<Lanes>::from(read<&Page::voxels>(block, index));
  }

  /// Loads the eight voxels round a point in grid units. Returns the `wanted` lanes in which all
  /// of them are observed.
  VOXWELD_INLINE Int surround(const Vec3<Float>& point, Int wanted) {
    const Vec3<Float> from_centres = point - splat<Float>(Vec3f{0.5F, 0.5F, 0.5F});
    base_ = each(from_centres, Lanes::floor);
    fraction_ = from_centres - each(base_, Lanes::to_float);
    wanted = find_blocks(wanted);
    if (!Lanes::any(wanted)) return wanted;

    VoxelLanes<Lanes> voxels[8];
    VOXWELD_UNROLL
    for (int corner = 0; corner < 8; ++corner) {
      voxels[corner] = voxel(blocks_[corner], index_of(corner));
    }
    least_weight_ = splat<Int>(kMaxWeight);
    VOXWELD_UNROLL
    for (int corner = 0; corner < 8; ++corner) {
      least_weight_ = lesser(least_weight_, voxels[corner].weight);
      distances_[corner] = voxels[corner].quick_distance();
    }
    return wanted & (least_weight_ > 0);
  }

  /// In full observations, at the point last surrounded.
  VOXWELD_INLINE Float weight() const {
    return Lanes::to_float(least_weight_) * (1.0F / kFullWeight);
  }

  /// In units of the truncation, and that per voxel.
  struct Slope {
    Float distance;
    Vec3<Float> gradient;
  };

  /// Trilinear, at the point last surrounded.
  VOXWELD_INLINE Slope slope() const {
    const Float* d = distances_;
    const Vec3<Float>& f = fraction_;
    const Float rows[4] = {mix(d[0], d[1], f.x), mix(d[2], d[3], f.x), mix(d[4], d[5], f.x),
                           mix(d[6], d[7], f.x)};
    const Float bottom = mix(rows[0], rows[1], f.y);
    const Float top = mix(rows[2], rows[3], f.y);
    return {mix(bottom, top, f.z),
            {mix(mix(d[1] - d[0], d[3] - d[2], f.y), mix(d[5] - d[4], d[7] - d[6], f.y), f.z),
             mix(rows[1] - rows[0], rows[3] - rows[2], f.z), top - bottom}};
  }

  /// From 0 to 255, at the point last surrounded. Returns the `wanted` lanes that have a colour.
  VOXWELD_INLINE Int color(Int wanted, Vec3<Float>& rgb) const {
    if (!map_.has_color || !Lanes::any(wanted)) return Int{};
    Vec3<Float> sum{};
    Float total{};
    VOXWELD_UNROLL
    for (int corner = 0; corner < 8; ++corner) {
      const Vec3i offset = corner_offset(corner);
      const ColorLanes<Lanes> own(read<&Page::colors>(blocks_[corner], index_of(corner)));
      const Float volume = (offset.x != 0 ? fraction_.x : 1.0F - fraction_.x) *
                           (offset.y != 0 ? fraction_.y : 1.0F - fraction_.y) *
                           (offset.z != 0 ? fraction_.z : 1.0F - fraction_.z);
      const Float share = own.weight() != 0 ? volume : Float{};
      sum = sum + each(own.levels(), Lanes::to_float) * share;
      total += share;
    }
    rgb = sum * quick_divide(splat<Float>(1.0F / 256), total);
    return wanted & (total > 0.0F);
  }

 private:
  VOXWELD_INLINE Int look_up(const Vec3<Int>& block, Int wanted) const {
    return map_.find<Lanes>(block + splat<Int>(origin_), wanted);
  }

  template <auto kMember>
  VOXWELD_INLINE WordPair<Lanes> read(Int block, Int index) const {
    const Int present = greater(block, Int{});
    const Int page = present / kPageBlocks;
    const Int offset = (present & (kPageBlocks - 1)) * kBlockVoxels + index;
    return Lanes::load_each(
        [&](int i) { return map_.pages[Lanes::lane(page, i)].*kMember + Lanes::lane(offset, i); });
  }

  VOXWELD_INLINE Int index_of(int corner) const {
    return index_in_block(base_ + splat<Int>(corner_offset(corner)));
  }

  /// Returns the `wanted` lanes in which every corner has a block.
  VOXWELD_INLINE Int find_blocks(Int wanted) {
    const Vec3<Int> block = block_of(base_);
    blocks_[0] = find(block, wanted);
    wanted &= blocks_[0] != kNoBlock;
    const Int leaves[3] = {(base_.x & 7) == 7, (base_.y & 7) == 7, (base_.z & 7) == 7};
    if constexpr (Lanes::kCount == 1) {
      if (wanted && (leaves[0] | leaves[1] | leaves[2]))
        return find_at_once(block + origin_, {leaves[0], leaves[1], leaves[2]});
      VOXWELD_UNROLL
      for (Int& other : blocks_) other = blocks_[0];
      return wanted;
    }
    Int lowest = blocks_[0];
    VOXWELD_UNROLL
    for (int corner = 1; corner < 8; ++corner) {
      // A corner shares the block of the one before it along any axis that stays inside.
      Int elsewhere = wanted;
      blocks_[corner] = blocks_[0];
      VOXWELD_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        if ((corner >> axis & 1) == 0) continue;
        elsewhere &= leaves[axis];
        blocks_[corner] = leaves[axis] ? blocks_[corner] : blocks_[corner & ~(1 << axis)];
      }
      if (Lanes::any(elsewhere)) {
        const Int found = look_up(block + splat<Int>(corner_offset(corner)), elsewhere);
        blocks_[corner] = elsewhere ? found : blocks_[corner];
      }
      lowest = lesser(lowest, blocks_[corner]);
    }
    return wanted & (lowest != kNoBlock);
  }

  /// Among a warp's threads every corner is elsewhere for some, so their trips had better overlap.
  VOXWELD_INLINE bool find_at_once(const Vec3i& block, const Vec3i& leaves) {
    const auto block_of_corner = [&](int corner) {
      const Vec3i offset = corner_offset(corner);
      return block + Vec3i{offset.x * leaves.x, offset.y * leaves.y, offset.z * leaves.z};
    };
    Slot homes[8];
    VOXWELD_UNROLL
    for (int i = 1; i < 8; ++i) homes[i] = map_.slots[map_.home_slot(block_of_corner(i))];
    bool has_all = true;
    VOXWELD_UNROLL
    for (int i = 1; i < 8; ++i) {
      blocks_[i] = map_.find_from(homes[i], block_of_corner(i));
      has_all &= blocks_[i] != kNoBlock;
    }
    return has_all;
  }

  VOXWELD_INLINE static Float mix(Float from, Float to, Float share) {
    return quick_multiply_add(to - from, share, from);
  }

  Vec3<Int> last_block_{splat<Int>(4 * kBlockLimit), Int{}, Int{}};
  Int last_number_ = splat<Int>(kNoBlock);
  Vec3<Int> base_{};
  Vec3<Float> fraction_{};
  Int least_weight_{};
  Int blocks_[8]{};
  Float distances_[8]{};
  const BlockMap& map_;
  Vec3i origin_;
};

}  // namespace voxweld
