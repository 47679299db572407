// Erasing from a map, and following its changes.
#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "engine/private_support.hpp"
#include "map/voxels_check.hpp"

namespace voxweld::test {
namespace {

BlockKey key_at(const std::array<int, 3>& block) { return key_of({block[0], block[1], block[2]}); }

Voxels without(const Box& region, Voxels map) {
  for (std::size_t i = 0; i < map.voxels.size(); ++i) {
    const auto [x, y, z] = map.blocks[i / kBlockVoxels];
    const Vec3i voxel = Vec3i{x, y, z} * kBlockSide + voxel_in_block(i % kBlockVoxels);
    if (!region.contains((voxel.as<double>() + Vec3d{0.5, 0.5, 0.5}) * map.voxel_size)) continue;
    map.voxels[i] = {};
    map.colors[i] = {};
  }
  drop_unobserved_blocks(map);
  map.viewpoints.clear();
  map.removable.clear();
  return map;
}

/// Each triangle with all that its corners hold.
using Soup = std::multiset<std::vector<std::tuple<Point, Point, Color>>>;

Soup soup_of(const Mesh& mesh) {
  Soup soup;
  for (const Triangle& triangle : mesh.triangles.host()) {
    Soup::value_type corners;
    for (const int i : triangle) {
      corners.emplace_back(mesh.vertices.host()[i], mesh.normals.host()[i], mesh.colors.host()[i]);
    }
    soup.insert(corners);
  }
  return soup;
}

class Erasing : public OnSharedDevice {
 protected:
  Box any_box() {
    std::uniform_real_distribution<double> place(-2.5, 1);
    const Vec3d low{place(random), place(random), place(random)};
    return {low, low + Vec3d{2, 2, 2}};
  }

  std::mt19937 random{1};
  const Recording turn{simulate::furnished_room(), kinect(), simulate::full_turn(12)};
  const std::span<const PosedFrame> frames{turn.frames};
};
VOXWELD_ON_BOTH_DEVICES(Erasing);

TEST_P(Erasing, ClearsExactlyTheRegionAndLeavesAMapThatWorks) {
  // Fine enough for the CPU to index it.
  constexpr double kVoxel = 0.014;
  const auto map = map_of(frames, kVoxel);
  ASSERT_GT(map->block_count(), 8192);
  const auto view_of = [&](engine::Map& own) {
    return copied(own.raycast(Pinhole::from({20, 20, 19.5, 14.5}), 40, 30, {}, Memory::host).depth);
  };
  view_of(*map);
  for (int round = 0; round < 3; ++round) {
    const Box region = any_box();
    Voxels expected = without(region, map->export_voxels());
    map->erase(region);
    ASSERT_TRUE(without({{1, 1, 1}, {}}, map->export_voxels()) == expected) << round;

    // A map built from scratch shows what later frames and views must find.
    const auto rebuilt = map_of({}, kVoxel);
    rebuilt->import_voxels(map->export_voxels());
    for (engine::Map* own : {map.get(), rebuilt.get()}) {
      own->fuse(checked(frames.subspan(2 * round, 1)), Change::add);
    }
    ASSERT_TRUE(map->export_voxels() == rebuilt->export_voxels()) << round;
    const std::vector<float> view = view_of(*map);
    const std::vector<float> expected_view = view_of(*rebuilt);
    int differences = 0;
    for (std::size_t i = 0; i < view.size(); ++i) {
      differences += std::abs(view[i] - expected_view[i]) > 0.01F ? 1 : 0;
    }
    // Blocks without an observation, which only one of the two has, shift the rays' steps.
    EXPECT_LT(differences, 24) << round;
  }
}

TEST_P(Erasing, BehindAMovingCameraKeepsTheMapsMemoryFlat) {
  const auto map = map_of({});
  std::size_t early_bytes = 0;
  for (int step = 0; step < 60; ++step) {
    const double x = 4.8 * step;
    map->fuse(checked({{{frames[0].frame, moved(x, 0, 0)}}}), Change::add);
    map->erase({{-INFINITY, -INFINITY, -INFINITY}, {x - 2.4, INFINITY, INFINITY}});
    if (step == 3) early_bytes = map->memory_bytes();
  }
  EXPECT_GT(map->block_count(), 100);
  EXPECT_EQ(map->memory_bytes(), early_bytes);
  EXPECT_EQ(map->viewpoints().poses().size(), 1);
  const Changes changes = map->changes_since(1);
  EXPECT_TRUE(changes.starts_over);
  EXPECT_EQ(changes.changed.size(), map->block_count());
}

TEST_P(Erasing, TheChangesKeepACopyEqualToTheMap) {
  using Blocks = std::map<BlockKey, std::vector<Voxel>>;
  const auto map = map_of({});
  Blocks copy;
  Revision revision = 0;
  const auto catch_up = [&] {
    const Voxels all = map->export_voxels();
    Blocks truth;
    for (std::size_t i = 0; i < all.blocks.size(); ++i) {
      truth[key_at(all.blocks[i])].assign(&all.voxels[i * kBlockVoxels],
                                          &all.voxels[i * kBlockVoxels] + kBlockVoxels);
    }
    Changes changes = map->changes_since(revision);
    EXPECT_FALSE(changes.starts_over);
    EXPECT_GT(changes.revision, std::exchange(revision, changes.revision));
    for (const BlockKey key : changes.erased) copy.erase(key);
    for (const BlockKey key : changes.changed) {
      copy.erase(key);
      if (truth.contains(key)) copy[key] = truth[key];
    }
    EXPECT_TRUE(copy == truth);
    EXPECT_TRUE(map->changes_since(revision).changed.empty());
    return changes;
  };
  map->fuse(checked(frames), Change::add);
  EXPECT_EQ(catch_up().changed.size(), map->block_count());
  map->fuse(checked(frames.first(1)), Change::add);
  EXPECT_LT(catch_up().changed.size(), map->block_count() / 3);
  map->fuse(checked(frames.subspan(4, 3)), Change::remove);
  EXPECT_FALSE(catch_up().erased.empty());
  map->erase({{0, -9, 0}, {9, 9, 9}});
  map->fuse(checked(frames.first(1)), Change::add);
  EXPECT_FALSE(catch_up().erased.empty());
  map->fuse(checked({{{frames[0].frame, moved(0, 0, 0.5)}}}), Change::add_and_carve);
  catch_up();
  map->import_voxels(map_of(frames.subspan(5, 1))->export_voxels());
  catch_up();
}

TEST_P(Erasing, TheMeshesOfListsOfBlocksAddUpToTheWhole) {
  const auto map = map_of(frames.first(3));
  std::vector<BlockKey> blocks = map->changes_since(0).changed;
  blocks.push_back(key_of({kBlockLimit - 1, 0, 0}));
  std::shuffle(blocks.begin(), blocks.end(), random);
  Soup parts;
  for (std::span<const BlockKey> rest = blocks; !rest.empty();) {
    const auto some = rest.first(std::min<std::size_t>(rest.size(), 97));
    const Mesh part = map->mesh_blocks(some, 0, Memory::host);
    EXPECT_EQ(shape_of(part).unused_vertices, 0);
    parts.merge(soup_of(part));
    rest = rest.subspan(some.size());
  }
  EXPECT_GT(parts.size(), 10000);
  EXPECT_TRUE(parts == soup_of(map->extract_mesh({})));
  EXPECT_TRUE(map->mesh_blocks({}, 0, Memory::host).vertices.empty());
}

class Forgetting : public OnSharedDevice {};
VOXWELD_ON_BOTH_DEVICES(Forgetting);

TEST_P(Forgetting, OnlyTheBlocksThatHaveChangedSinceStay) {
  const Recording views(simulate::furnished_room(), kinect(), simulate::pan(2, 180));
  const auto both = map_of(std::span(views.frames).first(1));
  const Revision revision = both->revision();
  both->fuse(checked(std::span(views.frames).last(1)), Change::add);
  both->erase_unchanged(revision);
  const auto second = map_of(std::span(views.frames).last(1));
  EXPECT_EQ(both->block_count(), second->block_count());
  EXPECT_TRUE(same_bytes(both->extract_mesh({}), second->extract_mesh({})));
}

}  // namespace
}  // namespace voxweld::test
