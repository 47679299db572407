// Trackers and maps that share a device.
#include <gmock/gmock.h>

#include <Eigen/Eigenvalues>

#include "engine/odometry.hpp"
#include "engine/private_support.hpp"

namespace voxweld::test {
namespace {

using Matrix6 = Eigen::Matrix<double, 6, 6>;

class Trackers : public OnSharedDevice {
 protected:
  const Recording pan{simulate::furnished_room(), kinect(), simulate::pan(8, 20)};
};
VOXWELD_ON_BOTH_DEVICES(Trackers);

TEST_P(Trackers, OneFrameAlignsWithAnyMapAndChangesNone) {
  const Pose shift = Pose::from_rotation_vector({3, -1, 2}, {0.2, 1, 0});
  std::vector<PosedFrame> shifted = pan.frames;
  for (PosedFrame& posed : shifted) posed.camera_to_world = shift * posed.camera_to_world;
  const auto tracker = device->make_tracker();
  // Neither a frame that is dropped nor other work on the device disturbs the next.
  tracker->load_frame(checked(pan.frames)[0].frame);
  tracker->load_frame(checked(pan.frames)[4].frame);
  const auto coarse = map_of(pan.frames, 0.03);
  const auto fine = map_of(shifted, 0.02);
  device.reset();

  for (const auto& [map, world] : {std::pair(coarse.get(), Pose()), {fine.get(), shift}}) {
    const Voxels before = map->export_voxels();
    const Revision revision = map->revision();
    const Pose truth = world * pan.frames[4].camera_to_world;
    const engine::Alignment result =
        tracker->align(*map, truth * moved(0.03, 0, -0.02), kAlignOptions);
    EXPECT_TRUE(result.fit.confident());
    EXPECT_LT(separation(to_pose(result.fit.world_from_camera), truth), 0.01);
    EXPECT_EQ(tracker->readings().readings, make().integrate(pan.frames[4].frame, {}).readings);
    EXPECT_EQ(map->revision(), revision);
    EXPECT_TRUE(map->export_voxels() == before);
  }
}

TEST_P(Trackers, AMapOfAnotherDeviceIsRefused) {
  const auto tracker = engine::open_cpu(1)->make_tracker();
  tracker->load_frame(checked(pan.frames)[0].frame);
  EXPECT_THAT(refusal([&] { tracker->align(*map_of({}), {}, {}); }),
              testing::HasSubstr("another device"));
}

TEST_P(Trackers, ABareWallInformsOfThreeDirectionsInTheCamerasFrame) {
  const Pose slanted = Pose::from_rotation_vector({}, {0, 0.4, 0});
  const Recording views(wall(1), {.color = false}, {Pose(), slanted});
  const auto tracker = device->make_tracker();
  tracker->load_frame(checked(views.frames)[1].frame);
  const Pose guess = slanted * Pose::from_rotation_vector({}, {0, 0.05, 0});
  const engine::Alignment result = tracker->align(*map_of(views.frames), guess, kAlignOptions);
  const Matrix6 information(result.information.data());
  EXPECT_TRUE(information.isApprox(information.transpose()));

  const auto cost_of = [&](bool is_rotation, const Vec3& in_world) {
    Eigen::Matrix<double, 6, 1> step = Eigen::Matrix<double, 6, 1>::Zero();
    step.segment<3>(is_rotation ? 0 : 3) = Eigen::Vector3d((slanted.inverse() * in_world).data());
    return step.dot(information * step);
  };
  const double approach = cost_of(false, {0, 0, 1});
  EXPECT_GT(approach, 1e5);
  EXPECT_GT(cost_of(true, {1, 0, 0}), 0.02 * approach);
  EXPECT_GT(cost_of(true, {0, 1, 0}), 0.02 * approach);
  // Had it been left in the guess's frame, this would be 0.05 squared.
  EXPECT_LT(cost_of(false, {1, 0, 0}), 5e-4 * approach);
  EXPECT_LT(cost_of(false, {0, 1, 0}), 5e-4 * approach);
  EXPECT_LT(cost_of(true, {0, 0, 1}), 5e-4 * approach);
}

TEST_P(Trackers, DistantBlocksChangeNothingThoughTheyBringInTheIndex) {
  Voxels distant{0.02, 0.08, {}, {}, {}, {}};
  const int blocks = GetParam() == "cpu" ? 8200 : 263000;
  for (int i = 0; i < blocks; ++i) distant.blocks.push_back({i % 500, i / 500, 1000});
  distant.voxels.resize(distant.blocks.size() * kBlockVoxels, {-1, 1});
  const auto small = map_of(std::span(pan.frames).first(1), 0.02);
  const auto large = map_of(std::span(pan.frames).first(1), 0.02);
  large->import_voxels(distant);

  engine::Odometry in_small(*device, *small, Change::add_and_carve);
  engine::Odometry in_large(*device, *large, Change::add_and_carve);
  // Something stood here, which the frames must carve away.
  const Recording ghost({{simulate::sphere({0, 0.2, 1}, 0.1)}}, kinect(), {Pose()});
  for (engine::Map* map : {small.get(), large.get()}) map->fuse(checked(ghost.frames), Change::add);
  for (const FrameAtPose& posed : checked(pan.frames)) {
    const auto pose = in_small.track(posed.frame, posed.camera_to_world).result.camera_to_world;
    ASSERT_TRUE(pose);
    EXPECT_EQ(in_large.track(posed.frame, posed.camera_to_world).result.camera_to_world, pose);
  }
  const std::vector<Point> on_ghost{{0, 0.2F, 0.92F}};
  EXPECT_FALSE(large->query(on_ghost, Memory::host, nullptr).distances.host()[0] < 0);
  large->erase({{-1e3, -1e3, 100}, {1e3, 1e3, 1e3}});
  for (engine::Map* map : {small.get(), large.get()}) {
    map->fuse(checked({{{pan.frames[0].frame, moved(0, 0, 0.5)}}}), Change::add_and_carve);
  }
  EXPECT_TRUE(large->export_voxels() == small->export_voxels());
}

TEST_P(Trackers, AScannerStartsAnewOnceEveryFrameIsRemoved) {
  Volume volume = make({.voxel_size = 0.03});
  Scanner scanner(volume, {.carve = false});
  const std::vector<TrackResult> results = track_all(scanner, pan.frames);
  for (std::size_t i = 0; i < results.size(); ++i) {
    volume.remove(pan.frames[i].frame, results[i].camera_to_world.value());
  }
  EXPECT_EQ(volume.block_count(), 0);

  const Recording other(simulate::furnished_room(1), {.color = false}, simulate::pan(3, 4));
  Volume fresh = make({.voxel_size = 0.03});
  Scanner fresh_scanner(fresh, {.carve = false});
  track_all(fresh_scanner, other.frames);
  const TrackResult first = track_all(scanner, other.frames).front();
  EXPECT_EQ(first.status, TrackStatus::started);
  EXPECT_EQ(first.camera_to_world, Pose());
  EXPECT_TRUE(volume.export_voxels() == fresh.export_voxels());
}

}  // namespace
}  // namespace voxweld::test
