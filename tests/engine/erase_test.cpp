// Erasing from a map.
#include <algorithm>
#include <random>

#include "engine/private_support.hpp"
#include "map/voxels_check.hpp"

namespace voxweld::test {
namespace {

Voxels without(const Region& region, Voxels map) {
  for (std::size_t i = 0; i < map.voxels.size(); ++i) {
    const auto [x, y, z] = map.blocks[i / kBlockVoxels];
    const Vec3i voxel = Vec3i{x, y, z} * kBlockSide + voxel_in_block(i % kBlockVoxels);
    const Vec3d p = (voxel.as<double>() + Vec3d{0.5, 0.5, 0.5}) * map.voxel_size;
    const Vec3 centre{p.x, p.y, p.z};
    const Vec3d offset = p - as_vector(region.center);
    const bool is_inside = std::ranges::equal(region.low, centre, std::less()) &&
                           std::ranges::equal(centre, region.high, std::less()) &&
                           std::hypot(offset.x, offset.y, offset.z) < region.radius;
    if (is_inside == region.outside) continue;
    map.voxels[i] = {};
    map.colors[i] = {};
  }
  drop_unobserved_blocks(map);
  map.viewpoints.clear();
  map.removable.clear();
  return map;
}

class Erasing : public OnSharedDevice {
 protected:
  /// A box, a ball, or what lies outside both.
  Region any_region(int kind) {
    std::uniform_real_distribution<double> place(-2.5, 1);
    const Vec3 low{place(random), place(random), place(random)};
    if (kind == 0) return {low, {low[0] + 2, low[1] + 2, low[2] + 2}};
    if (kind == 1) return {.center = low, .radius = 1.5};
    return {{-1.9, -9, -9}, {9, 1, 9}, {0, 0, 0.3}, 2.6, true};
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
    const Region region = any_region(round);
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
  const MeshUpdates updates = map->mesh_updates(1, 0, Memory::host);
  EXPECT_TRUE(updates.starts_over);
  EXPECT_EQ(updates.changed.size(), map->mesh_updates(0, 0, Memory::host).changed.size());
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
