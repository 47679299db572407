// Loop closure on simulated scans.
#include "slam/two_pass.hpp"

#include <algorithm>

#include "engine/support.hpp"

namespace voxweld::test {
namespace {

class Loops : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (IsSkipped()) return;
    volume.emplace(make({.voxel_size = 0.03}));
    passes.emplace(*volume);
  }

  void track(const Recording& recording, std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      frames.push_back(recording.frames[i]);
      passes->track(frames.back().frame, nullptr, std::nullopt);
    }
  }

  std::optional<Volume> volume;
  std::optional<TwoPass> passes;
  std::vector<PosedFrame> frames;
};
VOXWELD_ON_BOTH_DEVICES(Loops);

TEST_P(Loops, ARingClosesAndItsMapIsAFreshFusionAtItsPoses) {
  simulate::Sensor sensor = kinect();
  sensor.bias = 0.02;
  const Recording walk(simulate::corridor_ring(24), sensor, simulate::walk_ring(24, 0.12, 215));
  track(walk, 0, 215);
  const slam::Path& path = passes->close_loops();
  ASSERT_EQ(count_poses(path.frames), 215);
  EXPECT_EQ(path.frames[0].camera_to_world, Pose());
  ASSERT_FALSE(path.loops.empty());
  EXPECT_GT(path.loops[0].second, path.loops[0].first + 170);
  // The 200th frame is back at the start.
  EXPECT_LT(pose_error(path.frames[200], frames[0].camera_to_world, frames[200].camera_to_world),
            0.03);

  Volume fresh = make({.voxel_size = 0.03});
  for (std::size_t i = 0; i < frames.size(); i += 10) {
    if (path.frames[i].moving_share > 0) continue;
    passes->fuse(i, frames[i].frame, *volume, {});
    fresh.integrate(frames[i].frame, *path.frames[i].camera_to_world);
  }
  EXPECT_GT(fresh.block_count(), 1000);
  EXPECT_TRUE(same_bytes(volume->extract_mesh(), fresh.extract_mesh()));
}

TEST_P(Loops, APartThatBeginsElsewhereJoinsOnceItMeetsTheRest) {
  const Recording turn(simulate::furnished_room(), kinect(), simulate::pan(90, 230));
  track(turn, 55, 90);
  track(turn, 0, 60);
  const slam::Path& path = passes->close_loops();
  EXPECT_EQ(count_poses(path.frames), 95);
  EXPECT_EQ(std::ranges::max(path.segments), 0);
  EXPECT_EQ(path.frames[35].status, TrackStatus::relocalized);
  EXPECT_LT(ate(path.frames, frames), 0.01);
}

TEST_P(Loops, APartThatSharesOnlyItsFirstFramesJoins) {
  const Recording turn(simulate::furnished_room(), kinect(), simulate::pan(30, 240));
  const Recording hand(wall(0.3), kinect(), std::vector(6, Pose()));
  track(turn, 0, 15);
  track(hand, 0, 6);
  track(turn, 16, 30);
  const slam::Path& path = passes->close_loops();
  EXPECT_EQ(count_poses(path.frames), 29);
  EXPECT_EQ(std::ranges::max(path.segments), 0);
  EXPECT_LT(ate(path.frames, frames), 0.01);
}

TEST_P(Loops, AnotherRoomIsASegmentOfItsOwnAndAFewStrayFramesAreLost) {
  const Recording first(simulate::furnished_room(1), kinect(), simulate::pan(15, 30));
  const Recording hand(wall(0.3), kinect(), std::vector(6, Pose()));
  const Recording second(simulate::furnished_room(2), kinect(), simulate::pan(20, 40));
  track(first, 0, 15);
  track(hand, 0, 6);
  track(second, 0, 20);
  const slam::Path& path = passes->close_loops();
  EXPECT_EQ(count_status(path.frames, TrackStatus::lost), 6);
  EXPECT_EQ(std::ranges::count(path.segments, 1), 15);
  EXPECT_EQ(path.segments[21], 0);
  EXPECT_EQ(path.frames[21].camera_to_world, Pose());
  EXPECT_TRUE(path.loops.empty());
}

TEST_P(Loops, IdenticalRoomsMakeNoLoopAndTakeNoSegmentThatFitsThemAll) {
  std::vector<Pose> truth;
  truth.reserve(110);
  for (int i = 0; i < 110; ++i)
    truth.push_back(simulate::look_at({0.1 * i, 0, 0}, {0.1 * i, 0.7, 2}));
  const Recording walk(simulate::identical_rooms(4), kinect(), truth);
  const Recording hand(wall(0.3), kinect(), std::vector(6, Pose()));
  track(walk, 0, 110);
  track(hand, 0, 6);
  track(walk, 45, 60);
  const slam::Path& path = passes->close_loops();
  EXPECT_TRUE(path.loops.empty());
  EXPECT_LT(pose_error(path.frames[109], truth[0], truth[109]), 0.1);
  EXPECT_EQ(std::ranges::count(path.segments, 1), 15);
}

TEST_P(Loops, FramesThatProveAPlaceAfterAGapAreKept) {
  Recording turn(simulate::furnished_room(), kinect(), simulate::pan(20, 40));
  for (int i = 0; i < 20; ++i) turn.frames[i].frame.timestamp = i < 12 ? i : 1000 + i;
  track(turn, 0, 20);
  const slam::Path& path = passes->close_loops();
  EXPECT_EQ(path.frames[14].status, TrackStatus::relocalized);
  EXPECT_EQ(count_poses(path.frames), 20);
  EXPECT_LT(ate(path.frames, frames), 0.005);
}

TEST_P(Loops, ACutToALikeCornerOfAnotherRoomIsNotTakenForMovement) {
  volume.emplace(make({.voxel_size = 0.02}));
  passes.emplace(*volume);
  simulate::Sensor sensor = kinect(320, 240);
  sensor.color = false;
  for (const auto& [seed, first] : {std::pair{1417, 161}, {417, 43}}) {
    const std::vector<Pose> path = simulate::walk_round(180, 400, seed);
    for (int i = first; i < first + 12; ++i) {
      const auto images = std::make_shared<simulate::Images>(
          render(simulate::furnished_room(seed), sensor, path[i], i));
      passes->track(images->frame(), images, std::nullopt);
    }
  }
  EXPECT_EQ(std::ranges::count(passes->close_loops().segments, 1), 12);
}

TEST_P(Loops, OdometryIsCorrectedInItsOwnWorldAndBridgesAJump) {
  const Recording turn(simulate::furnished_room(), kinect(), simulate::pan(60, 200));
  const Pose world = Pose::from_rotation_vector({10, -3, 4}, {0.3, 1, 0});
  for (int i = 0; i < 60; i += i == 19 ? 26 : 1) {
    const auto steps = static_cast<double>(frames.size());
    frames.push_back(turn.frames[i]);
    const Pose drift = i < 20 ? moved(0.005 * steps, 0, 0) : moved(0.095, 0, 0);
    passes->track(frames.back().frame, nullptr, world * drift * frames.back().camera_to_world);
  }
  const slam::Path& path = passes->close_loops();
  EXPECT_EQ(std::ranges::max(path.segments), 0);
  for (std::size_t i = 0; i < frames.size(); ++i) {
    EXPECT_LT(pose_error(path.frames[i], world.inverse(), frames[i].camera_to_world), 0.025) << i;
  }
}

}  // namespace
}  // namespace voxweld::test
