// The index by which a view passes over most of a map.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

#include "render/ray_bounds.hpp"

namespace voxweld {
namespace {

constexpr Grid kGrid{0.01, 0.04};
constexpr Pinhole kCamera{300, 280, 200, 100, 1.0F / 300, 1.0F / 280};

TEST(Frustum, KeepsTheChunkOfEveryBlockThatBoundsARayAndFewOthers) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> any(-1, 1);
  const auto any_vector = [&] { return Vec3d{any(random), any(random), any(random)}; };
  int in_view = 0;
  int kept = 0;
  for (int trial = 0; trial < 40; ++trial) {
    const Vec3d axis = any_vector() * 0.57;
    const GridPose pose = GridPose::from(
        Affine3d::rigid(axis, std::sqrt(1 - dot(axis, axis)), any_vector() * 1000), kGrid);
    std::vector<TileRange> tiles(std::size_t{80} * 60);
    const BoundRays bound{{{}, pose, kCamera, dense_image(tiles.data(), 80, 60), 4, 4, 1}};
    for (int i = 0; i < 400; ++i) {
      const Vec3i block = pose.origin_block + (any_vector() * 64).as<int>();
      bound(block);
      const bool is_kept = bound.frustum().may_see(key_of(block_of(block)));
      kept += is_kept ? 1 : 0;
      if (std::ranges::none_of(tiles, [](TileRange tile) { return tile.far_bits != 0; })) continue;
      ++in_view;
      EXPECT_TRUE(is_kept) << trial;
      std::ranges::fill(tiles, TileRange{});
    }
  }
  EXPECT_GT(in_view, 250);
  EXPECT_LT(kept, 4 * in_view);
}

TEST(Frustum, AnEndlessOneReachesTheEdgeOfTheMap) {
  const Frustum endless(GridPose::from(Affine3d::identity(), kGrid), kCamera, 320, 240, INFINITY);
  const BlockKey far_ahead = key_of({0, 0, kBlockLimit / kBlockSide - 1});
  EXPECT_TRUE(endless.may_see(far_ahead));
  EXPECT_FALSE(endless.may_see(key_of({0, 0, -3})));
  EXPECT_FALSE(Frustum().may_see(far_ahead));
}

TEST(ChunkTable, ItsChangesKeepACopyThatHoldsExactlyItsBlocks) {
  std::mt19937 random(2);
  std::uniform_int_distribution<int> place(-2, 1);
  ChunkTable table;
  std::vector<Chunk> copy;
  std::set<BlockKey> blocks;
  for (int step = 0; step < 2000; ++step) {
    const BlockKey key = key_of({5 * place(random), 9 * place(random), 3 * place(random)});
    blocks.erase(key) > 0 ? table.erase(key) : table.insert(*blocks.insert(key).first);
    if (step % 7 != 0) continue;
    copy.resize(table.chunks().size());
    for (const NumberedChunk& change : table.changes()) copy.at(change.number) = change.chunk;
    table.forget_changes();
    std::set<BlockKey> held;
    for (const Chunk& chunk : copy) {
      const std::size_t before = held.size();
      for (int bit = 0; bit < kBlockVoxels; ++bit) {
        if ((chunk.blocks[bit / 32] >> bit % 32 & 1) != 0) held.insert(key_of(chunk.block(bit)));
      }
      ASSERT_GT(held.size(), before);
    }
    ASSERT_EQ(held, blocks);
  }
}

}  // namespace
}  // namespace voxweld
