// The tracker weighs depth and colour by what the scan shows of them.
#include <algorithm>
#include <cmath>

#include "engine/support.hpp"

namespace voxweld::test {
namespace {

class Weighing : public OnDevice {
 protected:
  /// Of a scan that must be tracked whole. `scale` multiplies every length.
  [[nodiscard]] double ate_of(std::vector<PosedFrame> frames, double scale = 1) const {
    for (PosedFrame& posed : frames) {
      posed.frame.depth_scale = posed.frame.depth_scale.value_or(1) / scale;
      const auto [x, y, z] = posed.camera_to_world.translation();
      posed.camera_to_world = moved(scale * x, scale * y, scale * z);
    }
    Volume volume = make({.voxel_size = 0.02 * scale});
    Scanner scanner(volume);
    const auto results = track_all(scanner, frames);
    EXPECT_EQ(count_poses(results), frames.size());
    return ate(results, frames) / scale;
  }

  simulate::Scene room = simulate::furnished_room();
};
VOXWELD_ON_BOTH_DEVICES(Weighing);

TEST_P(Weighing, ReflectionsDoNotOverruleExactDepth) {
  for (simulate::Primitive& primitive : room.primitives) {
    primitive.paint.reflectance = 0.6;
    primitive.paint.gloss = 0.5;
  }
  const std::vector<Pose> path = simulate::walk_round(30, 25);
  const double depth_alone = ate_of(Recording(room, {.color = false}, path).frames);
  EXPECT_LT(ate_of(Recording(room, {}, path).frames), depth_alone + 0.0005);
}

TEST_P(Weighing, BlurredColorDoesNoHarm) {
  simulate::Sensor sensor = kinect();
  sensor.blur = Pose::from_rotation_vector({}, {0, 0.06, 0});
  EXPECT_LT(ate_of(Recording(room, sensor, simulate::pan(16, 40)).frames), 0.01);
}

TEST_P(Weighing, VignettingDoesNotHoldTheCameraBack) {
  Recording slide(wall(1.2, kTextured), kinect(), line(30, {0.02, 0, 0}));
  for (simulate::Images& images : slide.images) {
    for (int i = 0; i < std::ssize(images.color); ++i) {
      const int row = i / 3 / 160;
      const double radius = std::hypot(i / 3 % 160 - 80, row - 60) / 100;
      images.color[i] = static_cast<std::uint8_t>(images.color[i] * (1 - 0.5 * radius * radius));
    }
  }
  EXPECT_LT(ate_of(slide.frames), 0.01);
}

TEST_P(Weighing, AStereoCamerasNoiseIsLearnedFromTheFirstFrames) {
  simulate::Sensor sensor = kinect(320, 240);
  sensor.stereo = true;
  sensor.color = false;
  EXPECT_LT(ate_of(Recording(room, sensor, simulate::walk_round(15, 25)).frames), 0.03);
}

TEST_P(Weighing, TheErrorScalesWithTheScene) {
  const Recording pan(room, kinect(), simulate::pan(20, 30));
  const double in_metres = ate_of(pan.frames);
  for (const double scale : {1.0 / 64, 32.0}) {
    EXPECT_NEAR(ate_of(pan.frames, scale), in_metres, 0.05 * in_metres) << scale;
  }
}

}  // namespace
}  // namespace voxweld::test
