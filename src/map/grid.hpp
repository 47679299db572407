// The voxel grid's coordinates. In grid units voxel v covers [v, v + 1).
#pragma once

#include "core/atomics.hpp"
#include "core/vector.hpp"
#include "voxweld/voxels.hpp"

namespace voxweld {

struct Grid {
  double voxel_size;
  double truncation;
};

// These two also take SIMD packs.
template <class Int>
VOXWELD_INLINE Vec3<Int> block_of(const Vec3<Int>& voxel) {
  return {voxel.x >> 3, voxel.y >> 3, voxel.z >> 3};
}

template <class Int>
VOXWELD_INLINE Int index_in_block(const Vec3<Int>& voxel) {
  return (voxel.x & 7) | (voxel.y & 7) << 3 | (voxel.z & 7) << 6;
}

VOXWELD_INLINE Vec3i voxel_in_block(int index) { return {index & 7, index >> 3 & 7, index >> 6}; }

VOXWELD_INLINE bool within_limits(const Vec3i& block) {
  const auto shifted = (block + Vec3i{kBlockLimit, kBlockLimit, kBlockLimit}).as<std::uint32_t>();
  return (shifted.x | shifted.y | shifted.z) < 2U * kBlockLimit;
}

/// A block's coordinates in one word that sorts by z, y, x. It is never 0.
using BlockKey = Word64;

VOXWELD_INLINE BlockKey key_of(const Vec3i& block) {
  const auto shifted = (block + Vec3i{kBlockLimit, kBlockLimit, kBlockLimit}).as<BlockKey>();
  return shifted.x | shifted.y << 21 | shifted.z << 42 | BlockKey{1} << 63;
}

VOXWELD_INLINE Vec3i block_at(BlockKey key) {
  constexpr BlockKey kField = 2 * kBlockLimit - 1;
  return Vec3<BlockKey>{key & kField, key >> 21 & kField, key >> 42 & kField}.as<int>() -
         Vec3i{kBlockLimit, kBlockLimit, kBlockLimit};
}

/// A camera in grid units, counted from its own block: floats are then as exact far from the
/// world's origin as near it.
struct GridPose {
  Vec3i origin_block;
  Affine3f grid_from_camera;
  Affine3f camera_from_grid;

  VOXWELD_INLINE static GridPose from(const Affine3d& world_from_camera, const Grid& grid) {
    const double per_metre = 1 / grid.voxel_size;
    const Vec3d position = world_from_camera.origin * per_metre;
    const Vec3d block{floor(position.x / kBlockSide), floor(position.y / kBlockSide),
                      floor(position.z / kBlockSide)};
    Affine3f forward = world_from_camera.as<float>();
    forward.origin = (position - block * kBlockSide).as<float>();
    const Affine3f back = forward.rigid_inverse();
    const auto up = static_cast<float>(per_metre);
    const auto down = static_cast<float>(grid.voxel_size);
    return {block.as<int>(),
            {forward.x * up, forward.y * up, forward.z * up, forward.origin},
            {back.x * down, back.y * down, back.z * down, back.origin * down}};
  }

  /// The block's lowest corner.
  VOXWELD_INLINE Vec3f corner_of(const Vec3i& block) const {
    return (block - origin_block).as<float>() * kBlockSide;
  }
};

}  // namespace voxweld
