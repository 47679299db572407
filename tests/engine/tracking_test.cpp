// The scanner on simulated scans, whose poses are exact.
#include <algorithm>
#include <cmath>

#include "engine/support.hpp"

namespace voxweld::test {
namespace {

class Tracking : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (IsSkipped()) return;
    volume.emplace(make({.voxel_size = 0.02}));
    scanner.emplace(*volume);
  }

  const simulate::Scene room = simulate::furnished_room();
  std::optional<Volume> volume;
  std::optional<Scanner> scanner;
};
VOXWELD_ON_BOTH_DEVICES(Tracking);

TEST_P(Tracking, AFullTurnEndsWhereItBegan) {
  const Recording turn(room, kinect(320, 240), simulate::full_turn(150));
  Volume fine = make();
  Scanner fine_scanner(fine);
  const auto results = track_all(fine_scanner, turn.frames);
  EXPECT_EQ(results[0].status, TrackStatus::started);
  EXPECT_EQ(results[0].camera_to_world, Pose());
  EXPECT_EQ(count_poses(results), 150);
  EXPECT_GT(results.back().inlier_share, 0.9);
  EXPECT_LT(results.back().residual, 0.01);
  RecordProperty("ate_cm", std::to_string(100 * ate(results, turn.frames)));
  EXPECT_LE(ate(results, turn.frames), 0.01);

  // A second sheet would add to the area that the true poses give.
  Volume given = make();
  given.integrate(turn.frames, {.carve = true});
  const Pose& first = turn.frames[0].camera_to_world;
  const auto seen_first = [&](const Volume& map, const Pose& map_to_camera) {
    const Mesh mesh = map.extract_mesh();
    return static_cast<double>(std::count_if(
        mesh.vertices.host().begin(), mesh.vertices.host().end(), [&](const Point& p) {
          const Vec3 seen = map_to_camera * widened(p);
          return std::abs(seen[0]) < 0.5 * seen[2] && room.distance(first * seen) > 0.03;
        }));
  };
  EXPECT_LE(seen_first(fine, Pose()), seen_first(given, first.inverse()) + 100);
  EXPECT_LT(pose_error(results.back(), first, first), 0.015);
}

TEST_P(Tracking, DepthAloneIsEnoughInARoom) {
  simulate::Sensor sensor = kinect();
  sensor.color = false;
  const Recording pan(room, sensor, simulate::pan(40, 60));
  const auto results = track_all(*scanner, pan.frames);
  EXPECT_EQ(count_poses(results), 40);
  EXPECT_LT(ate(results, pan.frames), 0.01);
}

TEST_P(Tracking, ATexturedWallIsTrackedByItsTextureThroughExposureChanges) {
  const std::vector<Pose> path = line(51, {0.02, 0, 0});
  Volume fine = make();
  Scanner fine_scanner(fine);
  simulate::Sensor sensor = kinect(320, 240);
  std::vector<TrackResult> results;
  std::vector<PosedFrame> truth;
  for (const Pose& pose : path) {
    sensor.exposure = results.size() % 20 < 10 ? 1.0 : 0.7;
    results.push_back(fine_scanner.track(
        simulate::render(wall(1.2, kTextured), sensor, pose, results.size()).frame()));
    truth.push_back({{}, pose});
  }
  EXPECT_EQ(count_status(results, TrackStatus::tracked), 50);
  RecordProperty("ate_cm", std::to_string(100 * ate(results, truth)));
  EXPECT_LE(ate(results, truth), 0.005);
}

TEST_P(Tracking, ABareWallIsDegenerateAndFollowsTheHint) {
  const Recording approach(wall(1.2), kinect(320, 240), line(20, {0.01, 0, 0.01}));
  for (int i = 0; i < 20; ++i) {
    // The hint knows the slide, which the wall hides, but not the approach, which it shows.
    const TrackResult result =
        scanner->track(approach.frames[i].frame, moved(0.01 * i, 0, 0.008 * i));
    EXPECT_EQ(result.status, i == 0 ? TrackStatus::started : TrackStatus::degenerate) << i;
    EXPECT_LT(pose_error(result, {}, approach.frames[i].camera_to_world), 0.005) << i;
  }
}

TEST_P(Tracking, OnABareWallTheCameraCoasts) {
  const Recording slide(wall(1.2), kinect(320, 240), line(12, {0.01, 0, 0}));
  for (int i = 0; i < 6; ++i)
    scanner->track(slide.frames[i].frame, slide.frames[i].camera_to_world);
  const auto results = track_all(*scanner, {slide.frames.begin() + 6, slide.frames.end()});
  EXPECT_EQ(count_status(results, TrackStatus::degenerate), 6);
  EXPECT_LT(pose_error(results.back(), {}, slide.frames.back().camera_to_world), 0.015);
}

TEST_P(Tracking, ASteadyWalkDownABareCorridorLosesNoFrame) {
  // Its walls are seen at such a slant that the first frame leaves little to overlap with.
  const simulate::Scene corridor{{simulate::room({}, {2.4, 2.6, 100})}};
  simulate::Sensor sensor = kinect(320, 240);
  sensor.color = false;
  const Recording walk(corridor, sensor, line(6, {0, 0, 0.02}));
  Volume fine = make();
  Scanner fine_scanner(fine);
  for (const TrackResult& result : track_all(fine_scanner, walk.frames)) {
    EXPECT_TRUE(result.camera_to_world) << to_string(result.status);
  }
}

TEST_P(Tracking, CoastingEndsBeforeAnUnsteadyCameraIsFarOff) {
  // The wall shows that the camera lurches towards it, and hides that it lurches along it too.
  std::vector<Pose> path{Pose()};
  for (int i = 1; i < 30; ++i) path.push_back(moved(0.001 * i * i, 0, 0.015 * (i % 2)));
  const Recording slide(wall(1.2), kinect(), path);
  Pose first;
  int lost = 0;
  for (const PosedFrame& posed : slide.frames) {
    const TrackResult result = scanner->track(posed.frame);
    if (result.status == TrackStatus::started) first = posed.camera_to_world;
    lost += result.camera_to_world ? 0 : 1;
    if (result.camera_to_world) {
      EXPECT_LT(pose_error(result, first, posed.camera_to_world), 0.2);
    }
  }
  EXPECT_GT(lost, 0);
}

TEST_P(Tracking, RoughlyRegisteredColorDoesNoHarm) {
  simulate::Sensor sensor = kinect();
  sensor.color_camera = sensor.camera;
  sensor.color_camera->intrinsics.fx *= 0.9;
  sensor.color_camera->intrinsics.fy *= 0.9;
  sensor.depth_to_color = moved(-0.025, 0, 0);
  Recording pan(room, sensor, simulate::pan(40, 60));
  const auto error_with = [&](auto describe) {
    std::vector<PosedFrame> frames = pan.frames;
    for (PosedFrame& posed : frames) describe(posed.frame);
    Volume own = make({.voxel_size = 0.02});
    Scanner own_scanner(own);
    const auto results = track_all(own_scanner, frames);
    EXPECT_EQ(count_poses(results), 40);
    return ate(results, frames);
  };
  const double depth_alone = error_with([](Frame& frame) { frame.color = {}; });
  EXPECT_LT(error_with([](Frame& frame) { frame.depth_to_color = {}; }), depth_alone + 0.001);
  EXPECT_LT(error_with([](Frame& frame) {
              frame.depth_to_color = {};
              frame.color_intrinsics.reset();
            }),
            depth_alone + 0.001);
}

TEST_P(Tracking, AJerkIsCaughtByTheWiderSearch) {
  std::vector<Pose> path = simulate::pan(8, 8);
  path.push_back(path.back() * Pose::from_rotation_vector({0.05, 0, 0}, {0.05, -0.4, 0}));
  const auto results = track_all(*scanner, Recording(room, kinect(), path).frames);
  EXPECT_LT(pose_error(results.back(), path[0], path.back()), 0.02);
}

TEST_P(Tracking, RunsRepeatExactlyAndTheirPosesReproduceTheMap) {
  const Recording pan(room, kinect(), simulate::pan(10, 15));
  Volume first = make({.voxel_size = 0.02, .threads = 1});
  Volume second = make({.voxel_size = 0.02, .threads = 3, .initial_blocks = 1});
  Scanner first_scanner(first);
  Scanner second_scanner(second);
  for (const PosedFrame& posed : pan.frames) {
    const TrackResult a = first_scanner.track(posed.frame);
    const TrackResult b = second_scanner.track(posed.frame);
    ASSERT_TRUE(a.camera_to_world);
    EXPECT_EQ(a.camera_to_world, b.camera_to_world);
    EXPECT_EQ(b.fusion.readings,
              volume->integrate(posed.frame, *a.camera_to_world, {.carve = true}).readings);
  }
  EXPECT_TRUE(same_bytes(first.extract_mesh(), second.extract_mesh()));
  Voxels tracked = first.export_voxels();
  tracked.world = kGivenWorld;
  EXPECT_TRUE(tracked == volume->export_voxels());
}

}  // namespace
}  // namespace voxweld::test
