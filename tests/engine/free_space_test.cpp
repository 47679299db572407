#include <algorithm>
#include <random>

#include "engine/support.hpp"
#include "voxweld/error.hpp"
#include "voxweld/slam.hpp"

namespace voxweld::test {
namespace {

constexpr double kCell = 0.05;

class FreeSpace : public OnDevice {
 protected:
  [[nodiscard]] Volume with_cells(VolumeOptions options = {.voxel_size = 0.04}) const {
    options.free_space = kCell;
    return make(options);
  }

  static Occupancy at(const Volume& volume, const Point& point) {
    return volume.occupancy({&point, 1}).host()[0];
  }

  static void show(Volume& volume, const simulate::Scene& scene, int times, bool carve = false) {
    const Recording still(scene, {simulate::kinect_camera(80, 60)}, {Pose()});
    for (int i = 0; i < times; ++i) volume.integrate(still.frames, {.carve = carve});
  }

  static simulate::Scene wall_with_box() {
    simulate::Scene scene = wall(3.02);
    scene.primitives.push_back(simulate::box({0, 0, 1.72}, {0.4, 0.4, 0.4}));
    return scene;
  }

  static constexpr Point kOnBox{0.01F, 0.01F, 1.52F};
  const simulate::Scene room = simulate::furnished_room();
  const Recording turn{room, kinect(), simulate::walk_round(12, 330)};
  const std::span<const PosedFrame> frames{turn.frames};
};
VOXWELD_ON_BOTH_DEVICES(FreeSpace);

TEST_P(FreeSpace, IsWhatTheCameraSawThroughAndNothingInsideAnObstacle) {
  const Recording walk(room, {simulate::kinect_camera(160, 120)}, simulate::walk_round(40, 360));
  Volume volume = with_cells();
  volume.integrate(walk.frames);
  std::mt19937 random(1);
  std::uniform_real_distribution<float> share(0, 1);
  std::vector<Point> seen, solid;
  for (int i = 0; i < 100'000; ++i) {
    const std::size_t number = random() % walk.frames.size();
    const auto x = static_cast<int>(random() % 160), y = static_cast<int>(random() % 120);
    const Intrinsics& k = walk.frames[number].frame.intrinsics;
    const double z = walk.images[number].depth[y * 160 + x] * share(random);
    const Vec3 on_ray =
        walk.frames[number].camera_to_world * Vec3{(x - k.cx) / k.fx * z, (y - k.cy) / k.fy * z, z};
    if (room.signed_distance(on_ray) > kCell) seen.push_back(narrowed(on_ray));
    const Point anywhere{6 * share(random) - 3, 3 * share(random) - 1.5F, 6 * share(random) - 3};
    if (room.signed_distance(widened(anywhere)) < 0) solid.push_back(anywhere);
  }
  EXPECT_GT(std::ranges::count(volume.occupancy(seen).host(), Occupancy::free),
            0.99 * std::ssize(seen));
  EXPECT_GT(solid.size(), 20'000);
  EXPECT_EQ(std::ranges::count(volume.occupancy(solid).host(), Occupancy::free), 0);
}

TEST_P(FreeSpace, APoleOfTwoCentimetresIsOccupiedFromTopToBottom) {
  simulate::Scene scene = wall(4);
  scene.primitives.push_back(simulate::cylinder({0.113, 0, 2.026}, 0.01, 3));
  Volume volume = with_cells();
  volume.integrate(Recording(scene, kinect(320, 240), line(10, {0.03, 0, 0})).frames);
  for (int i = -30; i <= 30; ++i) {
    const float y = 0.02F * static_cast<float>(i);
    EXPECT_EQ(at(volume, {0.113F, y, 2.026F}), Occupancy::occupied) << y;
    EXPECT_EQ(at(volume, {0.113F, y, 1.8F}), Occupancy::free) << y;
  }
  EXPECT_EQ(at(volume, {0, 0, 4.3F}), Occupancy::unknown);
  EXPECT_EQ(at(volume, {NAN, 0, 1}), Occupancy::unknown);
  EXPECT_EQ(at(volume, {1e30F, 0, 1}), Occupancy::unknown);
}

TEST_P(FreeSpace, AFloorThatTheRaysGrazeIsNeverFree) {
  simulate::Scene scene = wall(8);
  scene.primitives.push_back(simulate::box({0, 0.72, 0}, {20, 1, 20}));
  Volume volume = with_cells();
  show(volume, scene, 1);
  for (int i = 0; i < 160; ++i)
    EXPECT_NE(at(volume, {0.01F, 0.23F, 0.05F * static_cast<float>(i)}), Occupancy::free) << i;
  EXPECT_EQ(at(volume, {0.01F, 0.12F, 4}), Occupancy::free);
}

TEST_P(FreeSpace, StrayReadingsAreNoObstacles) {
  std::vector<float> depth(std::size_t{160} * 120, 3.02F);
  for (std::size_t y = 0; y < 120; ++y) {
    std::fill_n(&depth[y * 160], 40, 1.02F);
    depth[y * 160 + 40] = 2.02F;
  }
  depth[60 * 160 + 120] = 2.02F;
  Volume volume = with_cells();
  for (int i = 0; i < 5; ++i)
    volume.integrate({{depth.data(), 160, 120}, {130, 130, 79.5, 59.5}}, {});
  for (const float x : {-39.5F, 40.5F})
    EXPECT_NE(at(volume, {x / 130 * 2.02F, 0.008F, 2.02F}), Occupancy::occupied) << x;
}

TEST_P(FreeSpace, ANewObstacleShowsHoweverLongItsPlaceWasFree) {
  Volume volume = with_cells();
  show(volume, wall(3.02), 100);
  EXPECT_EQ(at(volume, kOnBox), Occupancy::free);
  show(volume, wall_with_box(), kSureHits);
  EXPECT_EQ(at(volume, kOnBox), Occupancy::occupied);
  show(volume, wall(3.02), 100);
  EXPECT_EQ(at(volume, kOnBox), Occupancy::occupied);
}

TEST_P(FreeSpace, CarvingShowsAThingAtOnceAndFadesItWhenItHasLeft) {
  Volume volume = with_cells();
  show(volume, wall(3.02), 30, true);
  show(volume, wall_with_box(), 1, true);
  EXPECT_EQ(at(volume, kOnBox), Occupancy::occupied);
  show(volume, wall_with_box(), 50, true);
  show(volume, wall(3.02), 10, true);
  EXPECT_EQ(at(volume, kOnBox), Occupancy::free);
  EXPECT_EQ(at(volume, {0, 0, 3.02F}), Occupancy::occupied);
}

TEST_P(FreeSpace, IsTheSameBitForBitInAnyOrderMergedOrAfterRemoval) {
  Volume whole = with_cells({.voxel_size = 0.04, .initial_blocks = 16});
  whole.integrate(frames.first(8));
  const Voxels expected = geometry_of(whole);
  ASSERT_GT(expected.free_space.blocks.size(), 512);

  Volume merged = with_cells();
  Volume on_cpu({.voxel_size = 0.04, .device = "cpu", .threads = 1, .free_space = kCell});
  for (int i = 11; i >= 0; --i) (i % 2 == 0 ? merged : on_cpu).integrate(frames.subspan(i, 1));
  merged.merge(on_cpu);
  merged.remove(frames.last(4));
  EXPECT_TRUE(geometry_of(merged).free_space == expected.free_space);
  merged.remove(frames.first(8));
  EXPECT_TRUE(merged.export_voxels().free_space.blocks.empty());

  Volume plain = make({.voxel_size = 0.04});
  plain.integrate(frames.first(8));
  EXPECT_TRUE(geometry_of(plain).voxels == expected.voxels);
  EXPECT_EQ(refusal([&] { plain.merge(whole); }),
            "a map with free space in cells of 0.05 cannot join one without free space");
  EXPECT_THROW(at(plain, {}), Error);
}

TEST_P(FreeSpace, AFrameThatFindsNoRoomChangesNeitherGrid) {
  // One cap stops the cells first, and the other the voxels.
  for (const double voxel_size : {0.2, 0.025}) {
    VolumeOptions capped{.voxel_size = voxel_size, .initial_blocks = 16};
    Volume roomy = with_cells(capped);
    roomy.integrate(frames.first(1));
    capped.max_memory = roomy.memory_bytes() + 100'000;
    Volume volume = with_cells(capped);
    std::size_t fused = 0;
    const auto fill = [&] {
      for (; fused < frames.size(); ++fused) volume.integrate(frames.subspan(fused, 1));
    };
    EXPECT_THROW(fill(), OutOfMemory);
    EXPECT_LE(volume.memory_bytes(), capped.max_memory);
    ASSERT_GT(fused, 0);
    volume.integrate(frames.first(1));
    volume.remove(frames.first(1));
    roomy.integrate(frames.subspan(1, fused - 1));
    EXPECT_TRUE(geometry_of(volume).free_space == geometry_of(roomy).free_space);
    EXPECT_TRUE(geometry_of(volume).voxels == geometry_of(roomy).voxels);
  }
}

TEST_P(FreeSpace, IsErasedWithTheSurfaceAndItsMemoryReused) {
  Volume volume = with_cells({.voxel_size = 0.04, .initial_blocks = 16});
  std::size_t early_bytes = 0;
  for (int step = 0; step < 40; ++step) {
    volume.integrate(frames[0].frame, moved(1.6 * step, 0, 0));
    volume.erase({.center = {1.6 * step, 0, 0}, .radius = 3, .outside = true});
    if (step == 8) early_bytes = volume.memory_bytes();
  }
  EXPECT_EQ(volume.memory_bytes(), early_bytes);
  EXPECT_EQ(at(volume, {0, 0, 1}), Occupancy::unknown);
  EXPECT_EQ(at(volume, {62.4F, 0, 1}), Occupancy::free);

  // Erasing cells alone is enough to make removal inexact.
  Volume other = with_cells();
  other.integrate(frames[0].frame, {});
  other.erase({.center = {0, 0, 0.5}, .radius = 0.2});
  EXPECT_THROW(other.remove(frames[0].frame, {}), std::invalid_argument);
}

TEST_P(FreeSpace, TrackingKeepsItAsFusingAtTheTrackedPosesDoes) {
  const Recording pan(room, kinect(), simulate::pan(10, 20));
  for (const bool closes_loops : {false, true}) {
    Volume tracked = with_cells();
    std::vector<std::optional<Pose>> poses;
    if (closes_loops) {
      Slam slam(tracked);
      for (const PosedFrame& posed : pan.frames) slam.track(posed.frame);
      slam.finish();
      poses = slam.poses();
    } else {
      Scanner scanner(tracked, {.carve = false});
      for (const PosedFrame& posed : pan.frames)
        poses.push_back(scanner.track(posed.frame).camera_to_world);
    }
    Volume posed = with_cells();
    for (std::size_t i = 0; i < poses.size(); ++i)
      posed.integrate(pan.frames[i].frame, poses[i].value());
    EXPECT_TRUE(geometry_of(tracked).free_space == geometry_of(posed).free_space) << closes_loops;
  }
}

TEST_P(FreeSpace, MovesWithAMapOfAnotherOrigin) {
  Volume first = with_cells({.voxel_size = 0.04, .origin = {500'000, 0, 0}});
  Volume second = with_cells({.voxel_size = 0.04, .origin = {500'100.02, 0, 0}});
  show(second, wall_with_box(), 1);
  first.merge(second);
  EXPECT_EQ(at(first, {100.03F, kOnBox[1], kOnBox[2]}), Occupancy::occupied);
  EXPECT_EQ(at(first, {100, 0, 1}), Occupancy::free);
  EXPECT_EQ(at(first, {100, 0, 1.7F}), Occupancy::unknown);
  const Point before_box{100, 0, 1.48F};
  EXPECT_NEAR(first.query({&before_box, 1}).distances.host()[0], 0.04, 0.005);
}

}  // namespace
}  // namespace voxweld::test
