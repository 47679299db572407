#include <fmt/core.h>

#include <cstring>

#include "scan/checks.hpp"
#include "scan/scan_writer.hpp"
#include "voxweld/volume.hpp"

namespace voxweld::testing {
namespace {

namespace fs = std::filesystem;

double metres_at(const Frame& frame, int x, int y) {
  const std::size_t index = std::size_t{1} * y * frame.depth.width + x;
  const double value = frame.depth.type == PixelType::uint16
                           ? static_cast<const std::uint16_t*>(frame.depth.data)[index]
                           : static_cast<const float*>(frame.depth.data)[index];
  return value == 65535 ? 0 : value / frame.depth_scale.value_or(NAN);
}

Mesh fuse(const std::vector<PosedFrame>& frames) {
  Volume volume({.voxel_size = 0.08, .device = "cpu", .threads = 1, .initial_blocks = 256});
  volume.integrate(frames);
  return volume.extract_mesh();
}

// The share of vertices that have one in the other mesh within a millimetre, and of their colour.
double share_matched(const Mesh& mesh, const Mesh& other) {
  const std::span<const Point> candidates = other.vertices.host();
  std::size_t matched = 0;
  for (std::size_t i = 0; i < mesh.vertices.size(); ++i) {
    const Point& p = mesh.vertices.host()[i];
    const auto near = std::find_if(candidates.begin(), candidates.end(), [&](const Point& q) {
      return std::abs(p[0] - q[0]) + std::abs(p[1] - q[1]) + std::abs(p[2] - q[2]) < 0.001;
    });
    if (near == candidates.end()) continue;
    const Color& a = mesh.colors.host()[i];
    const Color& b = other.colors.host()[near - candidates.begin()];
    if (std::abs(a[0] - b[0]) + std::abs(a[1] - b[1]) + std::abs(a[2] - b[2]) <= 3) ++matched;
  }
  return static_cast<double>(matched) / static_cast<double>(mesh.vertices.size());
}

struct LayoutCase {
  const char* name;
  const char* layout;
  ScanOptions (ScanWriter::*write)() const;
  double second_timestamp;
  /// Set where millimetres are no whole number of units.
  double rounds_to_scale = 0;

  friend void PrintTo(const LayoutCase& self, std::ostream* out) { *out << self.name; }
};

class EachLayout : public ::testing::TestWithParam<LayoutCase> {
 protected:
  ScanWriter folder_;
  ScanOptions options_ = (folder_.*GetParam().write)();
  const Simulation& truth_ = Simulation::get();

  void expect_the_simulated_frames() {
    Scan scan = open_scan(folder_.path(), options_);
    EXPECT_EQ(scan.info().layout, GetParam().layout);
    EXPECT_EQ(warnings_of(scan), "");
    const std::vector<ScanFrame> frames = read_all(scan);
    EXPECT_TRUE(scan.problems().empty());
    ASSERT_EQ(frames.size(), Simulation::kFrames);
    EXPECT_EQ(frames[1].timestamp, GetParam().second_timestamp);
    for (std::size_t i = 0; i < frames.size(); ++i) {
      const Frame& frame = frames[i].frame;
      const simulate::Images& expected = truth_.images[i];
      EXPECT_EQ(frames[i].position, i);
      EXPECT_LT(difference(frames[i].camera_to_world, truth_.poses[i]), 1e-9);
      EXPECT_LT(difference(frame.intrinsics, Simulation::kIntrinsics), 1e-4);
      EXPECT_LT(difference(frame.color_intrinsics.value_or(frame.intrinsics), frame.intrinsics),
                1e-9);
      ASSERT_EQ(frame.depth.width * frame.depth.height, expected.raw_depth.size());
      double worst = 0;
      for (int at = 0; at < std::ssize(expected.raw_depth); ++at) {
        const double metres = metres_at(frame, at % Simulation::kWidth, at / Simulation::kWidth);
        worst = std::max(worst, std::abs(metres - expected.raw_depth[at] / 1000.0));
      }
      EXPECT_LT(worst, 1e-4);
      ASSERT_EQ(frame.color.width * frame.color.height * 3, expected.color.size());
      EXPECT_EQ(std::memcmp(frame.color.data, expected.color.data(), expected.color.size()), 0);
    }
  }
};

TEST_P(EachLayout, GivesTheFramesThatWereWritten) { expect_the_simulated_frames(); }

TEST_P(EachLayout, GivesTheSameMesh) {
  const std::vector<ScanFrame> frames = read_all(open_scan(folder_.path(), options_));
  std::vector<simulate::Images> images = truth_.images;
  if (const double scale = GetParam().rounds_to_scale; scale > 0) {
    for (simulate::Images& own : images) {
      own.sensor.depth_scale = scale;
      for (std::uint16_t& value : own.raw_depth) value = std::lround(value * scale / 1000);
    }
  }
  std::vector<PosedFrame> read;
  std::vector<PosedFrame> simulated;
  for (std::size_t i = 0; i < truth_.poses.size(); ++i) {
    read.push_back({frames.at(i).frame, frames.at(i).camera_to_world.value_or(Pose())});
    simulated.push_back({images[i].frame(), truth_.poses[i]});
  }
  const Mesh mesh = fuse(read);
  const Mesh expected = fuse(simulated);
  ASSERT_GT(expected.vertices.size(), 1000);
  ASSERT_EQ(mesh.colors.size(), mesh.vertices.size());
  // Not all, since the last bit of a float may move a voxel to the next pixel.
  EXPECT_GT(share_matched(mesh, expected), 0.999);
  EXPECT_GT(share_matched(expected, mesh), 0.999);
}

TEST_P(EachLayout, ReadsItAsWindowsAndMacsSaveIt) {
  const std::vector<fs::path> entries(fs::recursive_directory_iterator(folder_.path("..")), {});
  const bool lists_files = fs::exists(folder_.path("depth.txt")) ||
                           fs::exists(folder_.path("associations.txt")) ||
                           fs::exists(folder_.path("transforms.json"));
  for (const fs::path& entry : entries) {
    if (fs::is_directory(entry)) {
      folder_.write(entry / ".DS_Store", "junk");
      folder_.write(entry / "Thumbs.db", "junk");
      continue;
    }
    folder_.write(entry.parent_path() / ("._" + entry.filename().string()), "junk");
    const std::string extension = entry.extension();
    const bool is_binary = extension == ".png" || extension == ".npy" || extension == ".pcd";
    if (!is_binary) {
      std::string text = "\xEF\xBB\xBF\r\n";
      for (const char letter : read_bytes(entry))
        text += letter == '\n' ? " \r\n" : std::string{letter};
      folder_.write(entry, text + "\r\n");
    }
    if ((is_binary && lists_files) || entry.filename() == "poses.txt") continue;
    std::string capitals = extension;
    for (char& letter : capitals) letter = static_cast<char>(std::toupper(letter));
    fs::rename(entry, fs::path(entry).replace_extension(capitals));
  }
  expect_the_simulated_frames();
}

INSTANTIATE_TEST_SUITE_P(
    Scan, EachLayout,
    ::testing::Values(LayoutCase{"SevenScenes", "7-Scenes", &ScanWriter::seven_scenes, 10},
                      LayoutCase{"ThreeDMatch", "7-Scenes", &ScanWriter::three_d_match, 10},
                      LayoutCase{"Tum", "TUM", &ScanWriter::tum, 1305031102.28125},
                      LayoutCase{"IclNuim", "ICL-NUIM", &ScanWriter::icl_nuim, 2},
                      LayoutCase{"ScanNet", "ScanNet", &ScanWriter::scannet, 9},
                      LayoutCase{"Replica", "Replica", &ScanWriter::replica, 1, 6553.5},
                      LayoutCase{"Open3D", "Open3D", &ScanWriter::open3d, 1},
                      LayoutCase{"Stray", "Stray Scanner", &ScanWriter::stray_scanner, 7000.015625},
                      LayoutCase{"Nerfstudio", "nerfstudio", &ScanWriter::nerfstudio, 1},
                      LayoutCase{"Pcd", "organised PCD", &ScanWriter::pcd, 1},
                      LayoutCase{"Plain", "plain folder", &ScanWriter::plain, 9}));

TEST(LayoutDefaults, SevenScenesHasItsOwnColourCamera) {
  const ScanWriter folder;
  folder.write_flat_depth("frame-000000.depth.png", 640, 480);
  folder.write_flat_color("frame-000000.color.png", 640, 480);
  for (const char* source : {"the 7-Scenes layout's default", "camera-intrinsics.txt"}) {
    Scan scan = open_scan(folder.path());
    EXPECT_EQ(scan.info().intrinsics, (Intrinsics{585, 585, 320, 240}));
    EXPECT_EQ(scan.info().intrinsics_source, source);
    EXPECT_TRUE(says(scan.info().color_intrinsics_source, {"estimate"}));
    EXPECT_EQ(read_all(scan).at(0).frame.color_intrinsics, (Intrinsics{526, 526, 312, 240}));
    folder.write("camera-intrinsics.txt", "585 0 320\n0 585 240\n0 0 1\n");
  }
  folder.write("camera-intrinsics.txt", "570 0 320\n0 570 240\n0 0 1\n");
  EXPECT_FALSE(read_all(open_scan(folder.path())).at(0).frame.color_intrinsics);
}

TEST(LayoutDefaults, TumTakesItsCameraFromAFileTheNameOrTheComments) {
  const ScanWriter folder;
  folder.write_flat_depth("copy/depth/1.png", 640, 480, 10000);
  folder.write("copy/depth.txt", "1.5 depth/1.png\n");
  EXPECT_EQ(open_scan(folder.path()).info().intrinsics, (Intrinsics{525, 525, 319.5, 239.5}));
  folder.write("copy/depth.txt", "# file: 'rgbd_dataset_freiburg2_desk.bag'\n1.5 depth/1.png\n");
  EXPECT_EQ(open_scan(folder.path()).info().intrinsics, (Intrinsics{520.9, 521, 325.1, 249.7}));
  fs::rename(folder.path("copy"), folder.path("rgbd_dataset_freiburg1_xyz"));
  EXPECT_EQ(open_scan(folder.path("rgbd_dataset_freiburg1_xyz/.")).info().intrinsics,
            (Intrinsics{517.3, 516.5, 318.6, 255.3}));
  folder.write("rgbd_dataset_freiburg1_xyz/calibration.txt", "500 501 322 243");
  EXPECT_EQ(open_scan(folder.path()).info().intrinsics, (Intrinsics{500, 501, 322, 243}));
}

TEST(LayoutDefaults, AssociationsAloneAreTumWithTimesAndIclNuimWithNumbers) {
  const ScanWriter folder;
  folder.write_flat_depth("depth/a 1.png", 640, 480, 10000);
  folder.write_flat_color("rgb/1.png", 64, 48);
  folder.write("associations.txt", "1.25 rgb/1.png 1.26 depth/a 1.png\n");
  EXPECT_EQ(open_scan(folder.path()).info().layout, "TUM");
  EXPECT_EQ(read_all(open_scan(folder.path())).at(0).timestamp, 1.26);
  folder.write("associations.txt", "1 depth/a 1.png 1 rgb/1.png\n");
  EXPECT_EQ(open_scan(folder.path()).info().intrinsics, (Intrinsics{481.2, 480, 319.5, 239.5}));
}

TEST(StrayScanner, WeighsByConfidenceAndExplainsItsVideo) {
  const ScanWriter folder;
  folder.stray_scanner();
  folder.remove("rgb");
  folder.write("rgb.mp4", "video");
  for (const int level : {0, 1}) {
    folder.write_flat_color(fmt::format("confidence/{:06}.png", level), 80, 60, level);
  }
  Scan scan = open_scan(folder.path());
  EXPECT_TRUE(says(warnings_of(scan), {"rgb.mp4", "pip install", "[video]"}));
  const std::vector<ScanFrame> frames = read_all(scan);
  for (const auto& [i, weight] : {std::pair(0, 0), {1, 128}, {2, 255}}) {
    ASSERT_EQ(frames.at(i).frame.weight.width, 80);
    EXPECT_EQ(*static_cast<const std::uint8_t*>(frames[i].frame.weight.data), weight);
  }
  EXPECT_EQ(warnings_of(open_scan(folder.path(), {.color = false})), "");
}

TEST(StrayScanner, TakesImagesCountedFromOneAndScansWithoutPoses) {
  const ScanWriter folder;
  folder.stray_scanner();
  folder.remove("rgb");
  std::string odometry = "timestamp, frame, x, y, z, qx, qy, qz, qw\n";
  for (int i = 0; i < Simulation::kFrames; ++i) {
    folder.write_flat_color(fmt::format("rgb/{}.png", i + 1), 8, 6, i);
    odometry += fmt::format("{0}.5, {0:06}, nan, nan, nan, nan, nan, nan, nan\n", i);
  }
  folder.write("odometry.csv", odometry);
  Scan scan = open_scan(folder.path());
  EXPECT_FALSE(scan.info().has_poses());
  EXPECT_LT(difference(scan.info().intrinsics, {62.5, 62.5, 39.5, 29.5}), 1e-9);
  EXPECT_EQ(*static_cast<const std::uint8_t*>(read_all(scan).at(3).frame.color.data), 3);
}

TEST(Nerfstudio, AppliesMasksAndSurvivesAPoseOfNan) {
  const ScanWriter folder;
  folder.write_depth("1.png", 0);
  folder.write_depth("2.png", 1);
  folder.write_flat_color("mask.png", 160, 120, 1);
  folder.write("transforms.json", R"({"fl_x": 66, "fl_y": 66, "cx": 40, "cy": 30, 
    "frames": [{"depth_file_path": "1.png", "transform_matrix":
                  [[NaN, 0, 0, -Infinity], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]},
               {"depth_file_path": "2.png", "mask_path": "mask.png", "transform_matrix":
                  [[1, 0, 0, 0], [0, -1, 0, 0], [0, 0, -1, 0]]}]})");
  Scan scan = open_scan(folder.path());
  const ScanFrame frame = read_all(scan).at(0);
  EXPECT_TRUE(says(scan.problems().at(0).cause, {"not finite"}));
  EXPECT_EQ(difference(frame.camera_to_world, Pose()), 0);
  ASSERT_EQ(frame.frame.weight.width, 80);
  EXPECT_EQ(*static_cast<const std::uint8_t*>(frame.frame.weight.data), 255);
}

// How far each frame's points lie from the surface that the others see at the same pixels.
double median_disagreement(const std::vector<ScanFrame>& frames) {
  std::vector<double> gaps;
  for (const ScanFrame& from : frames) {
    for (const ScanFrame& to : frames) {
      if (&from == &to) continue;
      const Pose move =
          to.camera_to_world.value_or(Pose()).inverse() * from.camera_to_world.value_or(Pose());
      const Intrinsics& k = from.frame.intrinsics;
      for (int v = 0; v < from.frame.depth.height; v += 16) {
        for (int u = 0; u < from.frame.depth.width; u += 16) {
          const double z = metres_at(from.frame, u, v);
          const auto p = move * std::array{(u - k.cx) / k.fx * z, (v - k.cy) / k.fy * z, z};
          const double x = std::round(p[0] / p[2] * k.fx + k.cx);
          const double y = std::round(p[1] / p[2] * k.fy + k.cy);
          const bool is_in_view =
              x >= 0 && x < to.frame.depth.width && y >= 0 && y < to.frame.depth.height;
          if (z == 0 || p[2] <= 0 || !is_in_view) continue;
          const double seen = metres_at(to.frame, static_cast<int>(x), static_cast<int>(y));
          if (seen > 0) gaps.push_back(std::abs(seen - p[2]));
        }
      }
    }
  }
  std::sort(gaps.begin(), gaps.end());
  return gaps.size() < 500 ? INFINITY : gaps[gaps.size() / 2];
}

TEST(RealScans, FramesAgreeWithEachOther) {
  const fs::path data = VOXWELD_DATA_DIR;
  if (!fs::exists(data)) GTEST_SKIP() << "the real scans are not in " << data;
  struct Case {
    const char* folder;
    const char* layout;
    std::size_t step;
    double metres;
  };
  for (const auto& [folder, layout, step, metres] :
       {Case{"7scenes-kitchen", "7-Scenes", 75, 0.02},
        {"rgbd_dataset_freiburg1_xyz", "TUM", 75, 0.02},
        {"layouts/3dmatch", "7-Scenes", 1, 0.06},
        {"layouts/icl-nuim", "ICL-NUIM", 1, 0.003},
        {"layouts/redwood", "Open3D", 1, 0.01},
        {"layouts/pcd", "organised PCD", 1, 0.02}}) {
    SCOPED_TRACE(folder);
    Scan scan = open_scan(data / folder, {.frames = {.step = step}, .strict = true});
    EXPECT_EQ(scan.info().layout, layout);
    EXPECT_EQ(scan.info().color_width, 640);
    EXPECT_EQ(warnings_of(scan), "");
    const double disagreement = median_disagreement(read_all(scan));
    RecordProperty(fs::path(folder).filename(), fmt::format("{:.4f}", disagreement));
    EXPECT_LT(disagreement, metres);
  }
}

}  // namespace
}  // namespace voxweld::testing
