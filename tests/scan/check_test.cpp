#include "io/scan/check/check.hpp"

#include <functional>

#include "scan/checks.hpp"
#include "scan/stored_poses.hpp"
#include "simulate/random.hpp"
#include "simulate/simulate.hpp"

namespace voxweld::testing {
namespace {

using scan_io::CheckInput;
using scan_io::CheckResult;
using scan_io::Finding;
using simulate::Random;

// Frames in memory, with depth in millimetres, and what their owner believes of them.
struct Recording {
  Recording(const simulate::Scene& scene, const std::vector<Pose>& path, bool noise = true)
      : poses(path.begin(), path.end()) {
    const simulate::Sensor sensor{simulate::kinect_camera(80, 60), 1000, noise, false};
    intrinsics = sensor.camera.intrinsics;
    for (const Pose& pose : path) {
      images.push_back(simulate::render(scene, sensor, pose, images.size()));
    }
  }

  static const Recording& of_room() {
    static const Recording room(simulate::furnished_room(), simulate::walk_round(16, 100));
    return room;
  }

  Recording& change_poses(const std::function<Pose(const Pose&)>& change) {
    for (std::optional<Pose>& pose : poses) pose = change(pose.value_or(Pose()));
    return *this;
  }

  static void scale_depth(simulate::Images& image, double factor) {
    for (std::uint16_t& value : image.raw_depth) value = std::lround(value * factor);
  }

  [[nodiscard]] CheckResult check(CheckInput input = {}) const {
    input.poses = poses;
    input.intrinsics = intrinsics;
    input.depth_scale = depth_scale;
    input.has_quaternions = true;
    input.sample = [this](std::span<const std::size_t> positions) {
      std::vector<std::optional<scan_io::DepthSample>> samples;
      for (const std::size_t position : positions) {
        Frame frame = images.at(position).frame();
        frame.intrinsics = intrinsics;
        frame.depth_scale = depth_scale;
        samples.emplace_back(frame);
        ++decoded;
      }
      return samples;
    };
    return check_frames(input);
  }

  std::vector<simulate::Images> images;
  std::vector<std::optional<Pose>> poses;
  Intrinsics intrinsics;
  double depth_scale = 1000;
  mutable std::size_t decoded = 0;
};

::testing::AssertionResult is_left_alone(const Recording& recording) {
  const CheckResult result = recording.check();
  if (result.refusal.empty() && result.corrections.empty()) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << result.refusal << ::testing::PrintToString(result.corrections);
}

TEST(Check, FindsEveryConvention) {
  for (const PoseConvention& convention : all_conventions()) {
    Recording recording = Recording::of_room();
    recording.change_poses([&](const Pose& pose) { return stored_as(pose, convention); });
    const CheckResult result = recording.check();
    EXPECT_EQ(result.refusal, "");
    EXPECT_EQ(result.convention, convention);
    EXPECT_EQ(result.depth_scale, 1000);
    EXPECT_EQ(result.corrections.size(), convention == PoseConvention() ? 0 : 1);
    EXPECT_LT(result.gap.value_or(1), 0.004);
  }
}

TEST(Check, FindsEveryUsualDepthScaleWithAnotherConventionToo) {
  for (const double scale : {100.0, 256.0, 4000.0, 5000.0, 6553.5, 10000.0}) {
    Recording recording = Recording::of_room();
    for (simulate::Images& image : recording.images) Recording::scale_depth(image, scale / 1000);
    if (scale == 5000) recording.change_poses(&Pose::inverse);
    const CheckResult result = recording.check();
    EXPECT_EQ(result.depth_scale, scale) << result.refusal;
    EXPECT_EQ(result.convention.world_to_camera, scale == 5000);
    EXPECT_TRUE(result.confirms_scale);
  }
}

TEST(Check, NamesTheLikeliestCause) {
  const auto refusal = [](const std::function<void(Recording&)>& spoil) {
    Recording recording = Recording::of_room();
    spoil(recording);
    return marked(recording.check().refusal);
  };
  EXPECT_TRUE(says(refusal([](Recording& r) { r.intrinsics.fx = r.intrinsics.fy *= 0.8; }),
                   {"focal length", "as 65.", "<intrinsics>"}));
  EXPECT_TRUE(says(refusal([](Recording& r) { r.intrinsics.fy *= 0.75; }), {"focal length"}));
  EXPECT_TRUE(says(refusal([](Recording& r) { r.intrinsics.cx += 14; }), {"principal point"}));
  EXPECT_TRUE(says(refusal([](Recording& r) { r.poses.erase(r.poses.begin()); }),
                   {"shifted by 1 frame", "before"}));
  EXPECT_TRUE(says(refusal([](Recording& r) {
                     r.change_poses(&Pose::inverse).intrinsics.fx = r.intrinsics.fy * 1.25;
                     r.intrinsics.fy *= 1.25;
                   }),
                   {"focal length"}));
  EXPECT_TRUE(says(refusal([](Recording& r) {
                     r.intrinsics.fx = r.intrinsics.fy *= 0.88;
                     r.depth_scale = 5000;
                   }),
                   {"focal length"}));
  // Millimetres fit a usual depth scale of 1, but would make the room kilometres wide.
  for (const auto& [unit, factor] : {std::pair(2.5, "by 0.4"), {1000, "by 0.001"}}) {
    const auto in_unit = [unit = unit](const Pose& pose) {
      return with_scaled_position(pose, unit);
    };
    EXPECT_TRUE(says(refusal([&](Recording& r) { r.change_poses(in_unit); }),
                     {"differ in scale", "<depth_scale>", factor}));
  }
  const Pose robot_axes = Pose::from_quaternion({}, {0.5, -0.5, 0.5, 0.5});
  for (const auto& change : std::vector<std::function<Pose(const Pose&)>>{
           [](const Pose&) { return Pose(); },
           [&](const Pose& pose) { return pose * robot_axes; }}) {
    EXPECT_TRUE(says(refusal([&](Recording& r) { r.change_poses(change); }),
                     {"poses are likeliest to be wrong"}));
  }
}

TEST(Check, NeverCorrectsWhatIsStated) {
  Recording recording = Recording::of_room();
  recording.change_poses(&Pose::inverse);
  CheckInput stated;
  stated.convention_is_stated = stated.depth_scale_is_stated = true;
  EXPECT_TRUE(says(marked(recording.check(stated).refusal), {"<pose_convention> world-to-camera"}));
  stated.convention.world_to_camera = true;
  EXPECT_EQ(recording.check(stated).finding, Finding::agree);
  recording.depth_scale = 5000;
  EXPECT_TRUE(says(marked(recording.check(stated).refusal), {"at 1000", "not 5000"}));
}

// OpenGL's axes and the inverse both undo a turn on the spot, and only one is upright.
TEST(Check, DoesNotChooseBetweenReadingsThatFitAlike) {
  std::vector<Pose> path(12);
  for (int i = 0; i < 12; ++i) path[i] = Pose::from_rotation_vector({}, {0, 0.1 * i, 0});
  Recording recording(simulate::furnished_room(), path);
  const CheckResult result = recording.change_poses(&Pose::inverse).check();
  EXPECT_TRUE(says(marked(result.refusal), {"<pose_convention> world-to-camera", "opengl"}));
}

TEST(Check, DecodesAFewFramesOfALongScan) {
  const Recording recording(simulate::furnished_room(), simulate::full_turn(300));
  EXPECT_EQ(recording.check().finding, Finding::agree);
  EXPECT_LE(recording.decoded, 13);
}

TEST(Check, LeavesAloneWhatItCannotJudge) {
  const simulate::Scene room = simulate::furnished_room();
  const Recording four_walls(room, simulate::pan(4, 270));
  EXPECT_EQ(four_walls.check().finding, Finding::no_overlap);
  Recording far_apart(room, std::vector<Pose>(8));
  for (int i = 0; i < 8; ++i) far_apart.poses[i] = Pose::from_rotation_vector({20.0 * i, 0, 0}, {});
  EXPECT_EQ(far_apart.check().finding, Finding::no_overlap);

  const Recording still(room, std::vector<Pose>(20));
  EXPECT_TRUE(is_left_alone(still));
  EXPECT_FALSE(still.check().confirms_scale);
  const simulate::Scene wall{{simulate::box({0, 0, 2.5}, {100, 100, 1})}};
  for (const double step : {0.02, 0.5, 5.0}) {
    std::vector<Pose> path(9);
    for (int i = 0; i < 9; ++i) path[i] = Pose::from_rotation_vector({step * i, 0, 0}, {});
    EXPECT_TRUE(is_left_alone(Recording(wall, path))) << step;
  }
  EXPECT_EQ(Recording({}, simulate::pan(5, 20)).check().finding, Finding::no_overlap);
}

TEST(Property, NoRightScanIsRefusedOrCorrected) {
  for (int trial = 0; trial < 24; ++trial) {
    Random random(5, trial);
    const int frames = 2 + random.below(30);
    const double degrees = random.uniform(0, 360);
    const int kind = random.below(3);
    const std::vector<Pose> path = kind == 0   ? simulate::pan(frames, degrees, trial)
                                   : kind == 1 ? simulate::walk_round(frames, degrees, trial)
                                               : simulate::all_round({}, 0.8, frames);
    simulate::Scene scene = simulate::furnished_room(trial);
    if (kind == 2) scene.primitives.push_back(simulate::box({}, {0.3, 0.2, 0.4}));
    Recording recording(scene, path, trial % 2 == 0);

    const int flaw = random.below(4);
    const auto noise = [&](double size) {
      return std::array{size * random.normal(), size * random.normal(), size * random.normal()};
    };
    for (int i = 0; i < frames; ++i) {
      simulate::Images& image = recording.images[i];
      if (flaw == 1) Recording::scale_depth(image, 1 + 0.05 * random.normal());
      if (flaw == 2)
        recording.poses[i] = path[i] * Pose::from_rotation_vector(noise(0.006), noise(0.005));
      if (flaw == 3) {  // A passer-by fills a quarter of the view.
        const int left = random.below(60);
        for (int y = 0; y < 60; ++y) std::fill_n(&image.raw_depth[80 * y + left], 20, 500);
      }
    }
    EXPECT_TRUE(is_left_alone(recording)) << "trial " << trial;
  }
}

}  // namespace
}  // namespace voxweld::testing
