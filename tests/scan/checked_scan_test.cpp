#include <fmt/core.h>

#include <functional>

#include "io/output/image_file.hpp"
#include "scan/checks.hpp"
#include "scan/scan_writer.hpp"
#include "scan/stored_poses.hpp"

namespace voxweld::testing {
namespace {

// A walk round the room in TUM's form, with its depth in millimetres.
class CheckedScan : public ::testing::Test, protected ScanWriter {
 protected:
  static constexpr int kFrames = 18;
  using Change = std::function<Pose(const Pose&)>;

  CheckedScan() {
    const simulate::Sensor sensor{{80, 60, {66, 66, 39.5, 29.5}}, 1000, false, false};
    std::string list;
    for (int i = 0; i < kFrames; ++i) {
      const simulate::Images images = render(simulate::furnished_room(), sensor, path_[i]);
      io::write_grey16_png(path(fmt::format("depth/{}.png", i)), images.raw_depth, 80, 60);
      list += fmt::format("{} depth/{}.png\n", i / 8.0, i);
    }
    write("depth.txt", list);
    write("K.txt", "66 66 39.5 29.5");
    write("depth_scale.txt", "1000");
    write_poses([](const Pose& pose) { return pose; });
  }

  void write_poses(const Change& change, std::string rows = "", int from = 0) const {
    for (int i = 0; i < kFrames; ++i)
      rows += tum_row(i / 8.0, i < from ? path_[i] : change(path_[i]));
    write("groundtruth.txt", rows);
  }

  std::string refusal(const ScanOptions& options = {}) const {
    return error_of([&] { open_scan(path(), options); });
  }

  void expect_true_poses(Scan scan) const {
    const std::vector<ScanFrame> frames = read_all(scan);
    ASSERT_FALSE(frames.empty());
    for (const ScanFrame& frame : frames) {
      EXPECT_LT(difference(frame.camera_to_world, path_[frame.position]), 1e-9);
      EXPECT_EQ(frame.frame.depth_scale, 1000);
    }
  }

  const std::vector<Pose> path_ = simulate::walk_round(kFrames, 110);
};

TEST_F(CheckedScan, EverySelectionGetsTheSameCorrection) {
  remove("depth_scale.txt");
  const PoseConvention convention{.world_to_camera = true, .w_first = true};
  write_poses([&](const Pose& pose) { return stored_as(pose, convention); },
              "# timestamp tx ty tz qx qy qz qw\n");
  for (const FrameRange& frames : {FrameRange{}, {7, 8}, {1, 99, 9}}) {
    Scan scan = open_scan(path(), {.frames = frames});
    EXPECT_EQ(scan.info().pose_convention, convention);
    ASSERT_EQ(scan.info().corrections.size(), 2);
    EXPECT_TRUE(says(scan.info().corrections[0], {"at 1000", "not 5000"}));
    EXPECT_TRUE(says(scan.info().corrections[1], {"world-to-camera,w-first"}));
    EXPECT_GT(scan.info().median_depth, 1.5);
    expect_true_poses(std::move(scan));
  }
}

TEST_F(CheckedScan, PosesAreConvertedBeforeTheyAreInterpolated) {
  std::string rows;
  for (int i = 0; i < kFrames; ++i) {
    for (const double ticks : {-1, 3}) {
      const Pose away = Pose::from_rotation_vector({0, 0.01 * ticks, 0}, {0, 0.02 * ticks, 0});
      rows += tum_row(i / 8.0 + ticks / 64, (path_[i] * away).inverse());
    }
  }
  write("groundtruth.txt", rows);
  expect_true_poses(open_scan(path()));
}

TEST_F(CheckedScan, AStatedConventionNeedsNoCheckAndNoCheckTakesAnything) {
  write_poses(&Pose::inverse);
  const PoseConvention inverse{.world_to_camera = true};
  expect_true_poses(open_scan(path(), {.pose_convention = inverse, .check = false}));
  EXPECT_TRUE(open_scan(path(), {.pose_convention = inverse}).info().corrections.empty());
  EXPECT_TRUE(says(refusal({.pose_convention = PoseConvention()}),
                   {"groundtruth.txt", "<pose_convention> world-to-camera", "<check>"}));
  Scan unchecked = open_scan(path(), {.check = false});
  EXPECT_FALSE(unchecked.info().disagreement);
  EXPECT_LT(difference(read_all(unchecked).at(3).camera_to_world, path_[3].inverse()), 1e-9);
}

TEST_F(CheckedScan, TheScansOwnScaleIsCheckedButNotOverruled) {
  write("depth_scale.txt", "4000");
  EXPECT_TRUE(says(refusal(), {"at 1000", "not 4000", "<depth_scale>"}));
  EXPECT_EQ(refusal({.poses = PoseUse::optional}), refusal());
}

TEST_F(CheckedScan, TrackingLosesABadReferenceButStopsForABadLens) {
  const ScanOptions tracked{.poses = PoseUse::optional};
  write_poses(&Pose::inverse);
  expect_true_poses(open_scan(path(), tracked));
  write_poses([](const Pose& pose) { return with_scaled_position(pose, 2.5); });
  EXPECT_TRUE(says(refusal(), {"differ in scale", "<poses>"}));
  Scan scan = open_scan(path(), tracked);
  EXPECT_FALSE(scan.info().has_poses());
  EXPECT_TRUE(says(warnings_of(scan), {"groundtruth.txt is no reference"}));
  EXPECT_FALSE(read_all(scan).at(0).camera_to_world);

  write_poses([](const Pose& pose) { return pose; });
  write("K.txt", "50 50 39.5 29.5");
  EXPECT_TRUE(says(refusal(tracked), {"focal length", "<intrinsics>"}));
}

TEST_F(CheckedScan, ASelectionMayAvoidPosesThatGoWrong) {
  write_poses([&](const Pose&) { return path_[6]; }, "", 6);
  EXPECT_TRUE(says(refusal(), {"disagree"}));
  EXPECT_TRUE(says(refusal({.frames = {6}}), {"disagree"}));
  expect_true_poses(open_scan(path(), {.frames = {0, 7}}));
}

TEST_F(CheckedScan, DamagedFramesAreLeftToTheRun) {
  write_poses(&Pose::inverse);
  for (const char* name : {"depth/0.png", "depth/1.png", "depth/6.png"}) write(name, "junk");
  expect_true_poses(open_scan(path()));
}

TEST_F(CheckedScan, AHeaderThatIsNotUnderstoodNeedsAStatedOrder) {
  const PoseConvention w_first{.w_first = true};
  const auto stored = [&](const Pose& pose) { return stored_as(pose, w_first); };
  write_poses(stored, "time p0 p1 p2 q0 q1 q2 q3\n");
  EXPECT_TRUE(says(refusal(), {"groundtruth.txt", "q0 q1", "<pose_convention> w-first"}));
  expect_true_poses(open_scan(path(), {.pose_convention = w_first}));
  write_poses(stored, "time px py pz qw qx qy qz\n");
  expect_true_poses(open_scan(path(), {.pose_convention = w_first, .check = false}));
}

TEST_F(CheckedScan, MatricesByColumnsAreReadEvenAtTheOrigin) {
  remove("groundtruth.txt");
  const Pose shift = Pose::from_rotation_vector(path_[0].translation(), {}).inverse();
  std::string rows;
  for (const Pose& pose : path_) {
    const std::array<double, 16> matrix = (shift * pose).matrix();
    std::vector<double> by_columns(16);
    for (int i = 0; i < 16; ++i) by_columns[i] = matrix[i % 4 * 4 + i / 4];
    rows += join(by_columns) + '\n';
  }
  write("poses.txt", rows);
  for (const ScanFrame& frame : read_all(open_scan(path(), {.check = false}))) {
    EXPECT_LT(difference(frame.camera_to_world, shift * path_[frame.position]), 1e-9);
  }
}

TEST_F(CheckedScan, PosesOfKeyframesAreNotInterpolated) {
  std::string rows;
  for (int i = 0; i < kFrames; i += 4) rows += tum_row(i / 8.0, path_[i]);
  write("groundtruth.txt", rows);
  EXPECT_EQ(open_scan(path()).info().posed_frames, 5);
  expect_true_poses(open_scan(path()));
}

TEST_F(CheckedScan, OnlyPosesCanVouchForAnUnlikelyCameraOrScale) {
  // The left part of the image, which puts the principal point far from its centre.
  const simulate::Sensor cropped{{60, 60, {66, 66, 39.5, 29.5}}, 1000, false, false};
  for (int i = 0; i < kFrames; ++i) {
    io::write_grey16_png(path(fmt::format("depth/{}.png", i)),
                         render(simulate::furnished_room(), cropped, path_[i]).raw_depth, 60, 60);
  }
  expect_true_poses(open_scan(path()));
  remove("groundtruth.txt");
  EXPECT_TRUE(says(refusal(), {"K.txt", "far from the centre", "<intrinsics>"}));
  const Intrinsics camera = cropped.camera.intrinsics;
  EXPECT_EQ(warnings_of(open_scan(path(), {.intrinsics = camera})), "");
  EXPECT_TRUE(says(refusal({.intrinsics = Intrinsics{3.6, 3.6, 30, 30}}), {"in pixels"}));

  write("depth_scale.txt", "10");
  EXPECT_TRUE(says(refusal({.intrinsics = camera}), {"unlikely", "<depth_scale>"}));
  EXPECT_TRUE(says(warnings_of(open_scan(path(), {.intrinsics = camera, .depth_scale = 10})),
                   {"unlikely"}));
}

TEST(RealScans, PassTheCheckAndShowAnotherConvention) {
  const std::filesystem::path data = VOXWELD_DATA_DIR;
  if (!std::filesystem::exists(data)) GTEST_SKIP() << "the real scans are not in " << data;
  for (const char* folder : {"7scenes-kitchen", "rgbd_dataset_freiburg1_xyz",
                             "rgbd_dataset_freiburg1_rpy", "icl-nuim-kt2", "hololens", "bonn-crowd",
                             "layouts/3dmatch", "layouts/icl-nuim", "layouts/redwood"}) {
    SCOPED_TRACE(folder);
    const ScanInfo info = open_scan(data / folder).info();
    EXPECT_TRUE(info.disagreement);
    EXPECT_TRUE(info.corrections.empty());
    const ScanOptions inverse{.pose_convention = PoseConvention{.world_to_camera = true}};
    EXPECT_TRUE(says(error_of([&] { open_scan(data / folder, inverse); }),
                     {"<pose_convention> camera-to-world"}));
  }
}

}  // namespace
}  // namespace voxweld::testing
