#include <fmt/core.h>

#include <atomic>
#include <stdexcept>

#include "io/folder_source.hpp"
#include "io/output/image_file.hpp"
#include "io/scan/read_ahead.hpp"
#include "scan/checks.hpp"
#include "scan/scan_writer.hpp"

namespace voxweld::testing {
namespace {

namespace fs = std::filesystem;

constexpr Intrinsics kCamera = Simulation::kIntrinsics;

class ScanFaults : public ::testing::Test, protected ScanWriter {
 protected:
  std::string refusal(const ScanOptions& options = {}) const {
    return error_of([&] { read_all(open_scan(path(), options)); });
  }

  // The positions of the frames that come, as digits.
  static std::string positions(Scan& scan) {
    std::string digits;
    for (const ScanFrame& frame : read_all(scan)) digits += std::to_string(frame.position);
    return digits;
  }
  std::string positions(const ScanOptions& options = {}) const {
    Scan scan = open_scan(path(), options);
    return positions(scan);
  }

  ScanOptions with_poses(const std::string& text) const {
    write("../given.txt", text);
    return {.poses_file = path("../given.txt")};
  }

  static const Pose& pose(int frame) { return Simulation::get().poses[frame]; }
};

TEST_F(ScanFaults, BadFramesAreSkippedAndNamed) {
  seven_scenes();
  write("frame-000000.depth.png", read_bytes(path("frame-000000.depth.png")).substr(0, 900));
  remove("frame-000010.depth.png");
  write_flat_depth("frame-000030.depth.png", 40, 30);
  Scan scan = open_scan(path());
  EXPECT_EQ(positions(scan), "24");
  ASSERT_EQ(scan.problems().size(), 3);
  const auto told = [&](int i) {
    return scan.problems()[i].name + ": " + scan.problems()[i].cause;
  };
  EXPECT_EQ(told(0), "frame-000000.depth.png: damaged PNG: the file is cut short");
  EXPECT_EQ(told(1), "frame-000010.depth.png: the file is missing");
  EXPECT_TRUE(says(told(2), {"frame-000030.depth.png", "40x30", "80x60"}));
  EXPECT_TRUE(scan.problems()[2].skipped);
  EXPECT_EQ(scan.problems()[2].position, 3);
  EXPECT_EQ(refusal({.strict = true}), told(0));
}

TEST_F(ScanFaults, ThreadsShareTheManyPoseFilesOfALongScanAndMissNone) {
  constexpr int kFrames = 151;
  const auto name = [](int frame, const char* end) {
    return fmt::format("frame-{:06}.{}", frame, end);
  };
  const auto is_bad = [](std::size_t frame) { return frame % 50 == 49; };
  const auto pose_of = [](std::size_t frame) {
    return Pose::from_rotation_vector({0.01 * static_cast<double>(frame), 0, 0}, {});
  };
  for (int i = 0; i < kFrames; ++i) {
    write_flat_depth(name(i, "depth.png"), 8, 6);
    write(name(i, "pose.txt"), is_bad(i) ? "junk" : matrix_text(pose_of(i)));
  }
  for (const int threads : {1, 3}) {
    ScanOptions options{.intrinsics = Intrinsics{8, 8, 4, 3}};
    options.threads = threads;
    options.check = false;
    Scan scan = open_scan(path(), options);
    const std::vector<ScanFrame> frames = read_all(scan);
    EXPECT_EQ(frames.size(), kFrames - 3);
    for (const ScanFrame& frame : frames)
      EXPECT_LT(difference(frame.camera_to_world, pose_of(frame.position)), 1e-12);
    ASSERT_EQ(scan.problems().size(), 3);
    EXPECT_TRUE(says(scan.problems()[2].cause, {"frame-000149.pose.txt"}));
    const std::vector<std::string> files = io::FolderSource(std::move(scan)).files();
    for (int i = 0; i < kFrames; ++i)
      EXPECT_EQ(std::ranges::count(files, path(name(i, "pose.txt")).string()), 1) << i;
  }
}

TEST_F(ScanFaults, TheFirstFramesDepthsCountOnlyReadings) {
  const std::vector<std::uint16_t> depth{0, 0, 0, 65535, 3000, 1, 2000, 65534};
  io::write_grey16_png(path("0.png"), depth, 4, 2);
  ScanOptions options{.intrinsics = Intrinsics{4, 4, 2, 1}};
  options.check = false;
  const ScanInfo info = open_scan(path(), options).info();
  EXPECT_EQ(info.nearest_depth, 0.001);
  EXPECT_EQ(info.median_depth, 3);
  EXPECT_EQ(info.farthest_depth, 65.534);
}

TEST_F(ScanFaults, BadColourCostsOnlyTheColour) {
  open3d();
  write("color/00000.png", "junk");
  remove("color/00002.png");
  Scan scan = open_scan(path(), {.threads = 1});
  const std::vector<ScanFrame> frames = read_all(scan);
  ASSERT_EQ(frames.size(), 5);
  for (int i = 0; i < 5; ++i) EXPECT_EQ(frames[i].frame.color.empty(), i == 0 || i == 2);
  ASSERT_EQ(scan.problems().size(), 2);
  EXPECT_FALSE(scan.problems()[0].skipped);
  EXPECT_TRUE(says(scan.problems()[1].cause, {"color/00002.png", "missing"}));
  EXPECT_TRUE(says(refusal({.strict = true}), {"color/00000.png"}));
  EXPECT_EQ(positions({.color = false, .strict = true}), "01234");
}

TEST_F(ScanFaults, AMissingFrameDoesNotShiftPosesGivenInOrder) {
  open3d();
  remove("depth/00002.png");
  Scan scan = open_scan(path());
  EXPECT_LT(difference(read_all(scan).at(2).camera_to_world, pose(3)), 1e-9);
  EXPECT_EQ(scan.problems().at(0).name, "depth/00002.png");
}

TEST_F(ScanFaults, AFrameWithoutAPoseIsStillGoodForTracking) {
  scannet();
  std::string lost;
  for (int row = 0; row < 4; ++row) lost += "-inf -inf -inf -inf\n";
  write("pose/9.txt", lost);
  remove("pose/11.txt");
  Scan scan = open_scan(path());
  EXPECT_EQ(scan.info().posed_frames, 3);
  EXPECT_EQ(positions(scan), "024");
  EXPECT_EQ(scan.problems().at(0).cause, "pose/9.txt: the pose is not finite");
  const auto frames = read_all(open_scan(path(), {.poses = PoseUse::optional, .strict = true}));
  ASSERT_EQ(frames.size(), 5);
  EXPECT_FALSE(frames[1].camera_to_world);
  EXPECT_TRUE(frames[2].camera_to_world);
  remove("pose");
  EXPECT_EQ(positions(), "01234");
  EXPECT_TRUE(says(refusal({.poses = PoseUse::required}), {"no poses", "<poses>"}));
}

TEST_F(ScanFaults, APoseCountThatDiffersIsRefused) {
  replica();
  write("traj.txt", "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1\n");
  EXPECT_TRUE(says(refusal(), {"traj.txt", "1 poses for 5 depth frames", "<poses_file>"}));
  const Scan tracked = open_scan(path(), {.poses = PoseUse::optional});
  EXPECT_FALSE(tracked.info().has_poses());
  EXPECT_TRUE(says(warnings_of(tracked), {"1 poses for 5 depth frames"}));
}

TEST_F(ScanFaults, StampedPosesGoByFrameNumberOrElseInOrder) {
  open3d();
  EXPECT_EQ(positions(with_poses(tum_row(3, pose(3)) + tum_row(1, pose(1)))), "13");
  for (const double period : {1.0, 0.5}) {
    std::string rows;
    for (int i = 0; i < 5; ++i) rows += tum_row(1 + i * period, pose(i));
    Scan scan = open_scan(path(), with_poses(rows));
    EXPECT_TRUE(says(warnings_of(scan), {"paired in order"}));
    EXPECT_LT(difference(read_all(scan).at(1).camera_to_world, pose(1)), 1e-9);
  }
  EXPECT_TRUE(says(refusal(with_poses(tum_row(0, pose(0)) + tum_row(0.1, pose(1)))),
                   {"2 poses for 5", "timestamps", "<poses_file>"}));
  EXPECT_TRUE(says(refusal(with_poses(tum_row(0, pose(0)) + tum_row(33, pose(1)))), {"2 poses"}));
}

TEST_F(ScanFaults, PosesAreNotInventedAcrossAGap) {
  const ScanOptions options = tum();
  std::string rows;
  for (const double offset : {-0.02, -0.01, 0.0, 5.0, 5.01}) {
    rows += tum_row(1305031102.25 + offset, Pose());
  }
  write("groundtruth.txt", rows);
  Scan scan = open_scan(path(), options);
  EXPECT_EQ(positions(scan), "0");
  EXPECT_TRUE(says(scan.problems().at(0).cause, {"groundtruth.txt", "no pose at 1305031102.28"}));
}

TEST_F(ScanFaults, StepsLongerThanTheViewArePointedOut) {
  open3d();
  std::string rows;
  for (int i = 0; i < 5; ++i) rows += fmt::format("{} {} 0 0 0 0 0 1\n", i, 20 * i);
  EXPECT_TRUE(says(warnings_of(open_scan(path(), with_poses(rows))), {"in metres"}));
}

TEST_F(ScanFaults, SeveralPoseLogsNeedAChoice) {
  open3d();
  write("recorder.log", "started at noon\n");
  fs::rename(path("trajectory.log"), path("slam.log"));
  EXPECT_TRUE(says(refusal(), {"odometry.log, slam.log", "<poses_file>"}));
  remove("odometry.log");
  EXPECT_EQ(open_scan(path()).info().poses_source, "slam.log");
}

TEST_F(ScanFaults, IntrinsicsMustExistAndFit) {
  write_depth("0.png", 0);
  EXPECT_TRUE(says(refusal(), {"no intrinsics", "<intrinsics>"}));
  EXPECT_TRUE(says(refusal({.intrinsics = Intrinsics{525, 525, 320, 240}}), {"not fit", "80x60"}));
  seven_scenes();
  write("camera-intrinsics.txt", "33 0 20\n0 33 15\n0 0 1\n");
  EXPECT_TRUE(says(refusal(), {"camera-intrinsics.txt", "not fit", "80x60", "<intrinsics>"}));
  remove("camera-intrinsics.txt");
  EXPECT_TRUE(says(refusal(), {"default", "640x480", "80x60", "<intrinsics>"}));
  write("camera-intrinsics.txt", "66 0 0\n0 68 0\n40 30 1\n");
  EXPECT_TRUE(says(refusal(), {"transposed", "<intrinsics>"}));
  EXPECT_EQ(open_scan(path(), {.intrinsics = kCamera}).info().intrinsics_source, "intrinsics");
}

TEST_F(ScanFaults, CameraFilesCountAsOneIfTheyAgree) {
  open3d();
  write("a stale.json", open3d_json(640, 480, {525, 525, 320, 240}, R"(, "depth_scale": 1000)"));
  write("later.json", open3d_json(80, 60, {66.06, 68, 40.25, 28.5}));
  const Scan scan = open_scan(path());
  EXPECT_EQ(scan.info().intrinsics, kCamera);
  EXPECT_EQ(scan.info().depth_scale, 4000);
  EXPECT_TRUE(says(warnings_of(scan), {"a stale.json", "ignored"}));
  write("later.json", open3d_json(80, 60, {66.07, 68, 40.25, 28.5}, R"(, "depth_scale": 1000)"));
  EXPECT_TRUE(says(refusal(), {"intrinsic.json", "later.json", "<intrinsics>"}));
  EXPECT_TRUE(says(refusal({.intrinsics = kCamera}), {"4000", "1000", "<depth_scale>"}));
  EXPECT_EQ(positions({.intrinsics = kCamera, .depth_scale = 4000}), "01234");
}

TEST_F(ScanFaults, EightBitDepthNeedsAScale) {
  write("0.png", read_bytes(VOXWELD_SEED_DIR "/image/grey8.png"));
  const Intrinsics camera{4, 4, 1.5, 1};
  EXPECT_TRUE(says(refusal({.intrinsics = camera}), {"0.png", "8-bit", "<depth_scale>"}));
  const Scan scan = open_scan(path(), {.intrinsics = camera, .depth_scale = 100});
  EXPECT_EQ(scan.info().nearest_depth, 0.6);
  EXPECT_EQ(scan.info().median_depth, 1.2);
  EXPECT_EQ(scan.info().farthest_depth, 1.8);
  write_color("0.png", 0);
  EXPECT_TRUE(says(refusal({.intrinsics = camera, .depth_scale = 100}), {"colour", "16-bit"}));
}

TEST_F(ScanFaults, AnUnlikelyDefaultScaleIsRefusedWithoutPoses) {
  write_depth("0.png", 0, 10000);
  EXPECT_TRUE(says(refusal({.intrinsics = kCamera}), {"unlikely", "at 1000", "<depth_scale>"}));
  EXPECT_EQ(positions({.intrinsics = kCamera, .depth_scale = 1000}), "0");
  write_flat_depth("0.png", 80, 60);
  write("depth.txt", "0.5 0.png\n");
  EXPECT_TRUE(says(refusal({.intrinsics = kCamera}), {"0.4 m at 5000", "<depth_scale>"}));
}

TEST_F(ScanFaults, SeveralScansInAFolderAreNamed) {
  EXPECT_TRUE(says(refusal(), {"no depth frames"}));
  EXPECT_TRUE(says(error_of([&] { open_scan(path("absent")); }), {"absent", "No such file"}));
  three_d_match();
  write_color("preview.png", 0);
  EXPECT_EQ(positions(), "01234");
  EXPECT_TRUE(says(error_of([&] { open_scan(path("preview.png")); }), {"is a file"}));
  fs::copy(path("seq-01"), path("seq-02"));
  EXPECT_TRUE(says(refusal(), {"several scans", "seq-01, seq-02"}));
  EXPECT_EQ(open_scan(path("seq-02")).info().intrinsics, kCamera);
}

TEST_F(ScanFaults, StrayImagesAreLeftOutButTwoSequencesAreRefused) {
  for (const char* name : {"0.5.png", "0.25.png", "1.png", "1 (copy).png", "preview.png"}) {
    write_depth(name, 0);
  }
  write("cloud.pcd", "an earlier result");
  Scan scan = open_scan(path(), {.intrinsics = kCamera});
  EXPECT_TRUE(says(warnings_of(scan), {"1 (copy).png", "preview.png"}));
  EXPECT_EQ(scan.info().total_frames, 3);
  EXPECT_EQ(read_all(scan).at(0).timestamp, 0.25);
  write_depth("right_0.png", 0);
  write_depth("right_1.png", 0);
  EXPECT_TRUE(says(refusal({.intrinsics = kCamera}), {"several sequences", "right_0.png"}));
}

TEST_F(ScanFaults, RangesCountPositionsBeforeAnyIsSkipped) {
  seven_scenes();
  write("frame-000010.depth.png", "");
  EXPECT_EQ(positions({.frames = {1, 4}}), "23");
  EXPECT_EQ(positions({.frames = {1, 99, 2}}), "3");
  EXPECT_EQ(positions({.frames = {2, std::nullopt, SIZE_MAX}}), "2");
  EXPECT_TRUE(says(refusal({.frames = {5}}), {"<frames>", "5 frames"}));
  EXPECT_THROW(open_scan(path(), {.frames = {.step = 0}}), std::invalid_argument);
  EXPECT_THROW(open_scan(path(), {.depth_scale = -1}), std::invalid_argument);
  EXPECT_THROW(open_scan(path(), {.intrinsics = Intrinsics{}}), std::invalid_argument);
}

TEST_F(ScanFaults, RecycledMemoryCarriesNothingOverAndFramesOutliveTheScan) {
  for (int i = 0; i < 30; ++i) {
    write_depth(fmt::format("depth/{}.png", i), i % 5);
    if (i != 25) write_flat_color(fmt::format("rgb/{}.png", i), 8, 6, i);
  }
  const auto level = [](const ScanFrame& item) {
    const ImageView& color = item.frame.color;
    return color.empty() ? -1 : *static_cast<const std::uint8_t*>(color.data);
  };
  std::vector<ScanFrame> kept;
  {
    Scan scan = open_scan(path(), {.intrinsics = kCamera, .threads = 3});
    for (int i = 0; i < 27; ++i) {
      const ScanFrame frame = scan.next().value_or(ScanFrame());
      EXPECT_EQ(level(frame), i == 25 ? -1 : i);
      if (i % 10 == 1) kept.push_back(frame);
    }
  }
  for (const ScanFrame& frame : kept) EXPECT_EQ(level(frame), frame.position);
}

TEST(ReadAhead, KeepsOrderStaysInItsWindowAndPassesFailuresOn) {
  constexpr std::size_t kWindow = 5;
  std::atomic<std::size_t> requested = 0;
  std::atomic<bool> ran_too_far = false;
  scan_io::ReadAhead<std::size_t, int> ahead(1000, 4, kWindow, [&](std::size_t index, int&) {
    if (index >= requested + kWindow) ran_too_far = true;
    if (index == 500) throw std::length_error("failed");
    return index;
  });
  for (std::size_t i = 0; i < 1000; ++i) {
    ++requested;
    if (i == 500) {
      EXPECT_THROW(ahead.take(), std::length_error);
    } else {
      ASSERT_EQ(ahead.take(), i);
    }
  }
  EXPECT_FALSE(ahead.take());
  EXPECT_FALSE(ran_too_far);
}

}  // namespace
}  // namespace voxweld::testing
