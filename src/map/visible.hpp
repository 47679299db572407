// Visits the blocks that a camera may see.
//
// A visitor has `frustum()`, and `operator()(block)`, which must itself reject a block outside it.
#pragma once

#include "core/camera.hpp"
#include "map/block_map.hpp"
#include "map/chunks.hpp"

namespace voxweld {

/// What a camera sees up to a depth. The default one sees nothing.
class Frustum {
 public:
  Frustum() = default;

  VOXWELD_INLINE Frustum(const GridPose& pose, const Pinhole& camera, int width, int height,
                         float max_depth)
      : origin_block_(pose.origin_block) {
    // A block's centre lies within 28 sqrt(3) voxels of its chunk's, and visitors test a box that
    // reaches up to 12 voxels from there.
    constexpr float kReachVoxels = 64;
    const Affine3f& m = pose.camera_from_grid;
    const auto side = [&](const Vec3f& inwards, float offset) {
      const Vec3f normal{dot(inwards, m.x), dot(inwards, m.y), dot(inwards, m.z)};
      return Side{normal,
                  dot(inwards, m.origin) + offset + kReachVoxels * sqrtf(dot(normal, normal))};
    };
    sides_[0] = side({0, 0, -1}, max_depth);
    sides_[1] = side({0, 0, 1}, 0);
    sides_[2] = side({camera.fx, 0, camera.cx}, 0);
    sides_[3] = side({-camera.fx, 0, static_cast<float>(width) - camera.cx}, 0);
    sides_[4] = side({0, camera.fy, camera.cy}, 0);
    sides_[5] = side({0, -camera.fy, static_cast<float>(height) - camera.cy}, 0);
  }

  /// False only if no block of the chunk is in view.
  VOXWELD_INLINE bool may_see(BlockKey chunk) const {
    const Vec3i middle = block_at(chunk) * kBlockSide + Vec3i{4, 4, 4};
    const Vec3f centre = (middle - origin_block_).as<float>() * kBlockSide;
    bool inside = true;
    VOXWELD_UNROLL
    for (const Side& side : sides_) inside &= dot(side.normal, centre) + side.offset > 0;
    return inside;
  }

 private:
  struct Side {
    Vec3f normal;
    float offset;
  };

  Vec3i origin_block_{};
  Side sides_[6]{};
};

/// Each of a map's blocks is either in a chunk or among the newest.
struct BlockIndex {
  const Chunk* chunks;
  std::uint32_t chunk_count;
  const BlockKey* newest;
  std::uint32_t newest_count;

  [[nodiscard]] BlockIndex without_newest() const { return {chunks, chunk_count, nullptr, 0}; }
};

/// The loop over the newest blocks alone. For a whole index, each executor has its own
/// `visit_blocks(executor, index, visitor)`.
template <class Visitor>
struct VisitNewest {
  VisitNewest(const BlockIndex& index, const Visitor& block_visitor)
      : count(index.newest_count), keys(index.newest), visitor(block_visitor) {}

  VOXWELD_INLINE void operator()(std::uint32_t i) const { visitor(block_at(keys[i])); }

  std::uint32_t count;
  const BlockKey* keys;
  Visitor visitor;
};

}  // namespace voxweld
