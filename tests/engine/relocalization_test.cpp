// The scanner finds its place again, or says that it has not.
#include <gmock/gmock.h>

#include <numbers>

#include "engine/support.hpp"

namespace voxweld::test {
namespace {

using testing::ElementsAre;
using enum TrackStatus;

std::vector<TrackStatus> statuses_of(const std::vector<TrackResult>& results) {
  std::vector<TrackStatus> statuses(results.size());
  std::ranges::transform(results, statuses.begin(), &TrackResult::status);
  return statuses;
}

class Relocalization : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (IsSkipped()) return;
    volume.emplace(make({.voxel_size = 0.02}));
    scanner.emplace(*volume);
  }

  std::vector<TrackResult> track(const Recording& recording, int first, int count) {
    const auto begin = recording.frames.begin() + first;
    return track_all(*scanner, {begin, begin + count});
  }

  const simulate::Scene room = simulate::furnished_room();
  std::optional<Volume> volume;
  std::optional<Scanner> scanner;
};
VOXWELD_ON_BOTH_DEVICES(Relocalization);

TEST_P(Relocalization, BlankFramesAndAnotherRoomLeaveTheMapAloneUntilItsPlaceHolds) {
  const Recording pan(room, kinect(), simulate::pan(50, 130));
  ASSERT_EQ(count_poses(track(pan, 0, 50)), 50);
  const Voxels before = volume->export_voxels();

  const Recording elsewhere(simulate::furnished_room(1), kinect(), simulate::full_turn(12));
  EXPECT_EQ(count_status(track(elsewhere, 0, 12), lost), 12);
  EXPECT_THAT(statuses_of(track(Recording({}, kinect(), {Pose()}), 0, 1)), ElementsAre(no_depth));
  EXPECT_THAT(statuses_of(track(pan, 7, 2)), ElementsAre(lost, lost));
  EXPECT_TRUE(volume->export_voxels() == before);

  const auto back = track(pan, 9, 2);
  EXPECT_THAT(statuses_of(back), ElementsAre(relocalized, tracked));
  EXPECT_LT(pose_error(back[1], pan.frames[0].camera_to_world, pan.frames[10].camera_to_world),
            0.02);
}

TEST_P(Relocalization, ResumesInAMapMadeFromGivenPoses) {
  const std::vector<Pose> turn = simulate::full_turn(30);
  Volume given = make({.voxel_size = 0.02});
  given.integrate(Recording(room, kinect(), turn).frames);
  volume->merge(given);
  const Pose pose = turn[17] * Pose::from_rotation_vector({0.08, 0.03, -0.1}, {0.04, 0.1, 0.05});
  const auto results = track(Recording(room, kinect(), std::vector(5, pose)), 0, 5);
  EXPECT_EQ(count_status(results, relocalized), 1);
  EXPECT_LT(pose_error(results.back(), {}, pose), 0.01);
}

TEST_P(Relocalization, AJumpToAnUnmappedPartOfTheRoomIsNeverFused) {
  const Recording turn(room, kinect(), simulate::full_turn(120));
  ASSERT_EQ(count_poses(track(turn, 0, 32)), 32);
  EXPECT_EQ(count_status(track(turn, 62, 30), lost), 30);
}

TEST_P(Relocalization, ATwinOfAMappedPlaceIsToldApartByItsColor) {
  const Recording pan(simulate::symmetric_room(), kinect(), simulate::pan(32, 40));
  ASSERT_EQ(count_poses(track(pan, 0, 32)), 32);
  std::vector<Pose> opposite = simulate::pan(32, 40);
  for (Pose& pose : opposite)
    pose = Pose::from_rotation_vector({}, {0, std::numbers::pi, 0}) * pose;
  const Recording twin(simulate::symmetric_room(), kinect(), opposite);
  EXPECT_EQ(count_status(track(twin, 5, 20), lost), 20);
}

TEST_P(Relocalization, OfTwoMappedPlacesThatLookAlikeNeitherIsTaken) {
  simulate::Sensor sensor = kinect();
  sensor.color = false;
  std::vector<Pose> path;
  path.reserve(100);
  for (int i = 0; i < 100; ++i)
    path.push_back(Pose::from_rotation_vector({}, {0, 0.052 * i, 0}) *
                   Pose::from_rotation_vector({}, {-0.35, 0, 0}));
  const Recording turn(simulate::symmetric_room(), sensor, path);
  ASSERT_EQ(count_poses(track(turn, 0, 100)), 100);
  EXPECT_EQ(count_poses(track(turn, 10, 12)), 0);
}

TEST_P(Relocalization, AFrameAfterAGapInTimeMustHoldLikeAnyOther) {
  Recording pan(room, kinect(), simulate::pan(14, 15));
  // Two dropped frames are no gap, but a second is.
  for (int i = 0; i < 14; ++i)
    pan.frames[i].frame.timestamp = (i + (i < 5 ? 0 : i < 10 ? 2 : 32)) / 30.0;
  EXPECT_EQ(count_poses(track(pan, 0, 10)), 10);
  EXPECT_THAT(statuses_of(track(pan, 10, 4)), ElementsAre(lost, lost, relocalized, tracked));

  pan.frames[0].frame.timestamp = NAN;
  EXPECT_THAT(refusal([&] { track(pan, 0, 1); }), testing::HasSubstr("timestamp must be finite"));
}

TEST_P(Relocalization, FramesThatComeInBurstsLeaveNoGaps) {
  Recording pan(room, kinect(), simulate::pan(24, 20));
  for (int i = 0; i < 24; ++i) pan.frames[i].frame.timestamp = (i - i % 4) / 30.0 + 1e-4 * i;
  EXPECT_EQ(count_poses(track(pan, 0, 24)), 24);
}

TEST_P(Relocalization, APlaceIsStillFoundAfterSomethingWasPutThere) {
  simulate::Scene with_box = room;
  with_box.primitives.push_back(simulate::box({0, 0.3, 1.1}, {0.5, 0.5, 0.2}, kTextured));
  const Recording before(room, kinect(), {Pose()});
  const Recording after(with_box, kinect(), {Pose()});
  const Recording blank({}, kinect(), {Pose()});
  for (int i = 0; i < 110; ++i) track(i < 10 ? before : after, 0, 1);
  for (int i = 0; i < 5; ++i) track(blank, 0, 1);
  for (const TrackStatus status : {lost, lost, relocalized})
    EXPECT_EQ(track(after, 0, 1)[0].status, status);
}

TEST_P(Relocalization, AHandOverTheLensDoesNotReplaceAGoodStart) {
  track(Recording(room, kinect(), simulate::pan(2, 2)), 0, 2);
  const Recording hand(wall(0.15), kinect(), std::vector(12, Pose()));
  EXPECT_EQ(count_status(track(hand, 0, 12), lost), 12);
}

TEST_P(Relocalization, AHintRulesOutAPlaceThatFits) {
  const Recording pan(room, kinect(), simulate::pan(32, 40));
  for (const PosedFrame& posed : pan.frames) scanner->track(posed.frame, posed.camera_to_world);
  const Pose turned = Pose::from_rotation_vector({}, {0, 2.5, 0});
  for (int i = 5; i < 15; ++i) {
    const PosedFrame& posed = pan.frames[i];
    EXPECT_EQ(scanner->track(posed.frame, turned * posed.camera_to_world).status, lost);
  }
  EXPECT_TRUE(track(pan, 15, 4).back().camera_to_world);
}

TEST_P(Relocalization, AHandOverTheLensAtTheStartIsGivenUp) {
  EXPECT_EQ(track(Recording(wall(0.15), kinect(), {Pose()}), 0, 1)[0].status, started);
  const Recording pan(room, kinect(), simulate::pan(8, 10));
  const auto results = track(pan, 0, 8);
  EXPECT_THAT(statuses_of(results),
              ElementsAre(lost, lost, started, tracked, tracked, tracked, tracked, tracked));

  Volume clean = make({.voxel_size = 0.02});
  Scanner clean_scanner(clean);
  track_all(clean_scanner, {pan.frames.begin() + 2, pan.frames.end()});
  EXPECT_TRUE(volume->export_voxels() == clean.export_voxels());
}

TEST_P(Relocalization, AMapThatHoldsOtherFramesIsNeverGivenUp) {
  const Recording hand(wall(0.15), kinect(), {Pose()});
  track(hand, 0, 1);
  volume->integrate(hand.frames[0].frame, moved(0.01, 0, 0));
  const Voxels before = volume->export_voxels();
  EXPECT_EQ(count_status(track(Recording(room, kinect(), simulate::pan(8, 10)), 0, 8), lost), 8);
  EXPECT_TRUE(volume->export_voxels() == before);
}

TEST_P(Relocalization, FramesOfAnyShapeMayFollowEachOther) {
  const Recording pan(room, kinect(), simulate::pan(6, 6));
  ASSERT_EQ(count_poses(track(pan, 0, 6)), 6);
  for (const auto& [width, height] : {std::pair(1, 1), {7, 5}, {15, 300}, {700, 9}, {101, 75}}) {
    const Recording odd(simulate::furnished_room(1), kinect(width, height), simulate::pan(2, 2));
    volume->integrate(pan.frames[0].frame, {});
    EXPECT_EQ(count_poses(track(odd, 0, 2)), 0) << width;
  }
  EXPECT_TRUE(track(pan, 1, 5).back().camera_to_world);
}

}  // namespace
}  // namespace voxweld::test
