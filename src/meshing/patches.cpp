#include "meshing/patches.hpp"

namespace voxweld {
namespace {

constexpr int kPatchShift = 2;
constexpr int kPatchSide = 1 << kPatchShift;

Vec3i patch_at(const Vec3i& block) {
  return {block.x >> kPatchShift, block.y >> kPatchShift, block.z >> kPatchShift};
}

}  // namespace

BlockKey patch_of(BlockKey block) { return key_of(patch_at(block_at(block))); }

std::vector<BlockKey> patches_touched(const Changes& changes) {
  std::vector<BlockKey> patches;
  for (const std::vector<BlockKey>* blocks : {&changes.changed, &changes.erased}) {
    for (const BlockKey block : *blocks) {
      // Cubes and normals reach into the next block on every side.
      const Vec3i low = patch_at(block_at(block) - Vec3i{1, 1, 1});
      const Vec3i span = patch_at(block_at(block) + Vec3i{1, 1, 1}) - low;
      for (int corner = 0; corner < 8; ++corner) {
        const Vec3i step = corner_offset(corner);
        if (same(each_lesser(step, span), step)) patches.push_back(key_of(low + step));
      }
    }
  }
  std::ranges::sort(patches);
  patches.erase(std::unique(patches.begin(), patches.end()), patches.end());
  return patches;
}

std::vector<BlockKey> blocks_of_patches(std::span<const BlockKey> patches) {
  std::vector<BlockKey> blocks;
  for (const BlockKey patch : patches) {
    for (int i = 0; i < kPatchSide * kPatchSide * kPatchSide; ++i) {
      const Vec3i block =
          block_at(patch) * kPatchSide +
          Vec3i{i % kPatchSide, i / kPatchSide % kPatchSide, i / kPatchSide / kPatchSide};
      if (within_limits(block)) blocks.push_back(key_of(block));
    }
  }
  return blocks;
}

}  // namespace voxweld
