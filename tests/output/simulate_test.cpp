#include "simulate/simulate.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

// The simulator is the other tests' ground truth. Its ray caster and its distance function share no
// arithmetic, so each checks the other, and both are checked against figures worked out by hand.
namespace voxweld::simulate {
namespace {

Vec3 back_project(const Camera& camera, int pixel, double z) {
  const Intrinsics& k = camera.intrinsics;
  const int row = pixel / camera.width;
  return {(pixel % camera.width - k.cx) * z / k.fx, (row - k.cy) * z / k.fy, z};
}

TEST(Simulator, DistancesAreExact) {
  EXPECT_DOUBLE_EQ(Scene{{box({1, 0, 0}, {2, 4, 6})}}.distance({5, 6, 0}), 5);
  EXPECT_DOUBLE_EQ(Scene{{box({1, 0, 0}, {2, 4, 6})}}.signed_distance({1.25, 0, 0}), -0.75);
  EXPECT_DOUBLE_EQ(Scene{{room({}, {2, 4, 6})}}.signed_distance({0, 1.5, 0}), 0.5);
  EXPECT_DOUBLE_EQ(Scene{{sphere({0, 0, 1}, 2)}}.distance({3, 0, 5}), 3);
  EXPECT_DOUBLE_EQ(Scene{{cylinder({}, 2, 2)}}.distance({3, 5, 4}), 5);
}

TEST(Simulator, EveryPixelIsTheFirstSurfaceOnItsRayAndHasItsColour) {
  const Scene scene = furnished_room(3);
  const Sensor sensor{.camera = {33, 25, {30, 27, 15, 13.5}}};
  for (const Pose& pose : all_round({0, 0.2, 0}, 0.7, 12)) {
    const Images images = render(scene, sensor, pose);
    for (int pixel = 0; pixel < 33 * 25; ++pixel) {
      const double z = images.depth[pixel];
      const Vec3 point = pose * back_project(sensor.camera, pixel, z);
      ASSERT_LT(scene.distance(point), 1e-5);
      ASSERT_NEAR(images.color[3 * pixel + 1], scene.color(point)[1], 1);
      const double nearer = z * (0.7 + 0.029 * (pixel % 11));
      ASSERT_GT(scene.signed_distance(pose * back_project(sensor.camera, pixel, nearer)), 0);
    }
  }
}

TEST(Simulator, AMirrorShowsWhatIsBehindTheCameraAndKeepsItsOwnDepth) {
  const Scene scene{{box({0, 0, 1.5}, {9, 9, 1}, {.base = {0, 0, 200}, .reflectance = 0.25}),
                     box({0, 0, -2}, {20, 20, 1}, {{200, 0, 0}})}};
  const Images images = render(scene, {.camera = kinect_camera(5, 5)}, {});
  EXPECT_FLOAT_EQ(images.depth[12], 1);
  EXPECT_EQ((Color{images.color[36], images.color[37], images.color[38]}), (Color{50, 0, 150}));
}

TEST(Simulator, AHighlightLiesWhereTheLampIsMirrored) {
  const Scene scene{{box({0, 0, 1.5}, {9, 9, 1}, {.base = {50, 50, 50}, .gloss = 0.4})}};
  const Images images = render(scene, {.camera = kinect_camera(5, 5)}, {});
  EXPECT_EQ(images.color[36], 50 + 102);
  EXPECT_EQ(images.color[0], 50);
}

TEST(Simulator, MotionBlursTheColourButNotTheDepth) {
  const Scene scene{
      {box({0, 0, 2}, {9, 9, 1}, {{0, 0, 0}}), box({2, 0, 1.5}, {4, 9, 1}, {{210, 210, 210}})}};
  Sensor sensor{.camera = kinect_camera(40, 1)};
  const Images sharp = render(scene, sensor, {});
  sensor.blur = Pose::from_rotation_vector({}, {0, 0.2, 0});
  const Images blurred = render(scene, sensor, {});
  const auto is_grey = [](int level) { return level > 0 && level < 210; };
  EXPECT_EQ(std::ranges::count_if(sharp.color, is_grey), 0);
  // Seven views span 0.17 radians, which is about six pixels.
  EXPECT_EQ(std::ranges::count_if(blurred.color, is_grey), 3 * 6);
  EXPECT_EQ(blurred.depth, sharp.depth);
}

TEST(Simulator, AStereoCamerasErrorsAreSharedByNeighbours) {
  const Scene scene{{box({0, 0, 2.5}, {9, 9, 1})}};
  const Images images = render(scene, {.noise = true, .stereo = true}, {});
  EXPECT_EQ(images.depth[0], 0);
  double errors = 0;
  double steps = 0;
  for (std::size_t i = 0; i + 1 < images.depth.size(); ++i) {
    if (images.depth[i] == 0 || images.depth[i + 1] == 0) continue;
    errors += std::pow(images.depth[i] - 2, 2);
    steps += std::pow(images.depth[i] - images.depth[i + 1], 2);
  }
  EXPECT_NEAR(std::sqrt(errors / static_cast<double>(images.depth.size())), 0.03, 0.012);
  // Independent errors would give twice the sum.
  EXPECT_LT(steps, 0.5 * errors);
}

TEST(Simulator, ASymmetricRoomDiffersFromItsHalfTurnOnlyInColour) {
  const Scene scene = symmetric_room(2);
  const Sensor sensor{.camera = kinect_camera(32, 24)};
  const Images one = render(scene, sensor, look_at({0.1, 0, 0}, {1, 1, 2}));
  const Images other = render(scene, sensor, look_at({-0.1, 0, 0}, {-1, 1, -2}));
  for (std::size_t i = 0; i < one.depth.size(); ++i)
    ASSERT_NEAR(one.depth[i], other.depth[i], 1e-4);
  EXPECT_NE(one.color, other.color);
}

TEST(Simulator, AnOffsetColourCameraSeesFromItsOwnPlace) {
  const Scene scene = furnished_room();
  const Sensor rig{.camera = kinect_camera(32, 24),
                   .color_camera = kinect_camera(41, 31),
                   .depth_to_color = Pose::from_rotation_vector({-0.1, 0, 0}, {})};
  const Images moved_right =
      render(scene, {.camera = kinect_camera(41, 31)}, Pose::from_rotation_vector({0.1, 0, 0}, {}));
  EXPECT_EQ(render(scene, rig, {}).color, moved_right.color);
}

TEST(Simulator, ExposureAndDepthScaleApply) {
  const Scene wall{{box({0, 0, 2.5}, {9, 9, 1}, {.base = {100, 50, 200}})}};
  const Images images =
      render(wall, {.camera = kinect_camera(1, 1), .depth_scale = 5000, .exposure = 1.5}, {});
  EXPECT_EQ(images.raw_depth, std::vector<std::uint16_t>{10000});
  EXPECT_EQ(images.color, (std::vector<std::uint8_t>{150, 75, 255}));
}

TEST(Simulator, NoiseIsSeededUnbiasedAndGrowsWithDepth) {
  const Sensor sensor{.camera = kinect_camera(160, 120), .noise = true, .color = false};
  for (const double z : {1.0, 3.0}) {
    const Scene wall{{box({0, 0, z + 0.5}, {9, 9, 1})}};
    const std::vector<float> depth = render(wall, sensor, {}, 1).depth;
    EXPECT_TRUE(depth == render(wall, sensor, {}, 1).depth);
    EXPECT_FALSE(depth == render(wall, sensor, {}, 2).depth);
    double mean = 0;
    double variance = 0;
    for (const float reading : depth) {
      mean += (reading - z) / depth.size();
      variance += (reading - z) * (reading - z) / depth.size();
    }
    const double axial = 0.0012 + 0.0019 * (z - 0.4) * (z - 0.4);
    const double from_steps = z * z / 348 / std::sqrt(12);
    EXPECT_NEAR(mean, 0, 0.05 * axial);
    EXPECT_NEAR(std::sqrt(variance), std::hypot(axial, from_steps), 0.05 * axial);
  }
}

TEST(Simulator, ReadingsDropOutAtGrazingAngles) {
  const Scene floor{{box({0, 0.6, 0}, {99, 1, 99})}};
  const auto reads = [&floor](double ahead) {
    const Sensor sensor{.camera = kinect_camera(1, 1), .noise = true};
    return render(floor, sensor, look_at({}, {0, 0.1, ahead})).depth[0] > 0;
  };
  EXPECT_TRUE(reads(0.3));
  EXPECT_FALSE(reads(1.5));
}

TEST(Simulator, AFullTurnIsSmoothStaysClearAndEndsWhereItBegan) {
  const Scene scene = furnished_room(1);
  const std::vector<Pose> path = full_turn(240, 1);
  EXPECT_TRUE(path.front() == path.back());
  EXPECT_LT(path[120].matrix()[10], -0.8);
  for (std::size_t i = 1; i < path.size(); ++i) {
    const Pose step = path[i - 1].inverse() * path[i];
    const auto length = [](const Vec3& v) { return std::hypot(v[0], v[1], v[2]); };
    ASSERT_LT(length(step.translation()), 0.03);
    ASSERT_LT(length(step.rotation_vector()), 0.05);
    ASSERT_GT(scene.signed_distance(path[i].translation()), 0.6);
  }
}

TEST(Simulator, AWalkRoundStaysClearOfTheFurniture) {
  for (int variant = 0; variant < 20; ++variant) {
    const Scene scene = furnished_room(variant);
    for (const Pose& pose : walk_round(60, 360, variant)) {
      ASSERT_GT(scene.signed_distance(pose.translation()), 0.2) << "variant " << variant;
    }
  }
}

}  // namespace
}  // namespace voxweld::simulate
