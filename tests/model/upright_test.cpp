#include <numbers>
#include <random>

#include "model/support.hpp"

namespace voxweld::test {
namespace {

constexpr double kDegree = std::numbers::pi / 180;
constexpr double kFloor = 1.3;

Pose turned(const Vec3& rotation) { return Pose::from_rotation_vector({}, rotation); }

/// In the first camera's world, as tracking would leave it.
struct TiltedRoom {
  TiltedRoom(std::uint64_t seed, double degrees, const Pose& grip, const Pose& start = {})
      : volume({.voxel_size = 0.04, .device = "cpu", .initial_blocks = 1024}) {
    std::vector<Pose> path = simulate::walk_round(16, degrees, seed);
    for (Pose& pose : path) pose = pose * grip;
    path.insert(path.begin(), path.front() * start);
    world_from_room = path.front().inverse();
    simulate::Sensor sensor = kinect(96, 72);
    sensor.color = false;
    const Recording recording(simulate::furnished_room(seed), sensor, path);
    for (const PosedFrame& posed : recording.frames)
      volume.integrate(posed.frame, world_from_room * posed.camera_to_world);
  }

  /// The room's y points down.
  void expect_upright(const Pose& upright) const {
    const auto m = (upright * world_from_room).matrix();
    EXPECT_LT(std::acos(std::min(-m[9], 1.0)), kDegree);
    EXPECT_NEAR(m[9] * kFloor + m[11], 0, 0.015);
    EXPECT_GT(std::max(std::abs(m[0]), std::abs(m[4])), std::cos(kDegree));
  }

  Volume volume;
  Pose world_from_room;
};

TEST(Upright, FiftyRoomsBegunAtAnyRollAndTilt) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> any(-1, 1);
  for (int seed = 0; seed < 50; ++seed) {
    SCOPED_TRACE(seed);
    const Pose tilt = turned({20 * kDegree * any(random), 0, 0});
    const Pose grip = tilt * turned({0, 0, 180 * kDegree * any(random)});
    const TiltedRoom room(seed, 340, grip, turned({90 * kDegree * any(random), 0, 0}));
    room.expect_upright(find_upright(room.volume));
  }
}

TEST(Upright, ACornerInLandscapeOrPortrait) {
  for (const double roll : {0, 90, -90}) {
    SCOPED_TRACE(roll);
    const TiltedRoom room(3, 70, turned({0, 0, roll * kDegree}));
    room.expect_upright(find_upright(room.volume));
  }
}

TEST(Upright, AGivenWayUpIsTakenAsItIsOrRefined) {
  const TiltedRoom room(4, 200, {});
  const auto exactly = find_upright(room.volume, Up{{0, -2, 0}}).matrix();
  EXPECT_NEAR(exactly[9], -1, 1e-6);
  room.expect_upright(find_upright(room.volume, Up{{0, -1, 0}, true}));
  const auto over =
      (find_upright(room.volume, Up{{0, 1, 0}, true}) * room.world_from_room).matrix();
  EXPECT_GT(over[9], std::cos(kDegree));
  EXPECT_THAT(refusal([&] { find_upright(room.volume, Up{{0, 0, 0}}); }), HasSubstr("direction"));
}

TEST(Upright, ALoneWallStaysAWall) {
  const Volume volume =
      fused(Recording(wall(1.5), kinect(80, 60), line(3, {0.1, 0, 0})).frames, 0.04);
  EXPECT_LT(find_upright(volume).matrix()[9], -std::cos(kDegree));
}

TEST(Upright, AModelKnowsItFromItsOwnFrame) {
  const TiltedRoom room(5, 200, {});
  const Pose transform = Pose::from_rotation_vector({1, 2, 3}, {0.3, -1, 2});
  room.expect_upright(Model(room.volume, {.transform = transform}).upright * transform);
  EXPECT_EQ(Model(room.volume, {.upright = false}).upright, Pose());
}

}  // namespace
}  // namespace voxweld::test
