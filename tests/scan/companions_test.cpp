#include <fmt/core.h>

#include "io/output/image_file.hpp"
#include "scan/checks.hpp"
#include "scan/scan_writer.hpp"

namespace voxweld::testing {
namespace {

namespace fs = std::filesystem;

constexpr Intrinsics kOwn{385, 386, 321, 241};
constexpr const char* kMatrix = "385 0 321\n0 386 241\n0 0 1\n";

class Companions : public ::testing::Test, protected ScanWriter {
 protected:
  void write_wall(const std::string& name) const { write_flat_depth(name, 640, 480, 4000); }

  std::string refusal(const ScanOptions& options = {}) const {
    return error_of([&] { open_scan(path(), options); });
  }

  // The first pixel of each frame's image, or -1 where it has none.
  std::vector<int> first_levels(ImageView Frame::*image, const ScanOptions& options) const {
    std::vector<int> levels;
    for (const ScanFrame& item : read_all(open_scan(path(), options))) {
      const ImageView& view = item.frame.*image;
      levels.push_back(view.empty() ? -1 : *static_cast<const std::uint8_t*>(view.data));
    }
    return levels;
  }
};

// Each layout that has a default camera, with one frame.
class BorrowedLayout : public Companions, public ::testing::WithParamInterface<std::string> {
 protected:
  BorrowedLayout() {
    write_wall(GetParam() == "SevenScenes" ? "frame-000000.depth.png" : "depth/1.png");
    if (GetParam() == "Tum") write("depth.txt", "1.5 depth/1.png\n");
    if (GetParam() == "IclNuim") write("room.gt.freiburg", tum_row(1, Pose()));
  }
};

TEST_P(BorrowedLayout, TakesItsOwnCameraInAnyUsualForm) {
  for (const auto& [name, text] : std::vector<std::pair<std::string, std::string>>{
           {"camera_intrinsics.txt", kMatrix},
           {"K.txt", "[[385.   0. 321.]\n [  0. 386. 241.]\n [  0.   0.   1.]]"},
           {"cam_K.txt", "385 386 321 241"},
           {"calib.csv", "cx,cy,fx,fy,width,height\n321,241,385,386,640,480\n"},
           {"calib.csv", "cx [px],cy [px],fx (px),fy (px)\nleft,top,across,down\n321,241,385,386"},
           {"Intrinsics.txt", "# fx: 1\nfx = 385, fy = 386\ncx=321\ncy: 241\n"},
           {"orb.yaml",
            "%YAML:1.0\nCamera.fx: 385\nCamera.fy: 386\nCamera.cx: 321\nCamera.cy: 241"},
           {"color_intrinsics.txt", kMatrix},
           {"calibration/depth.txt", kMatrix},
           {"d435.json", R"({"fx": 385, "fy": 386, "ppx": 321, "ppy": 241, "coeffs": [0, 0]})"},
           {"meta.json", R"({"K": [[385, 0, 321], [0, 386, 241], [0, 0, 1]]})"},
           {"intrinsic.json", open3d_json(640, 480, kOwn)}}) {
    write(name, text);
    const Scan scan = open_scan(path());
    EXPECT_EQ(scan.info().intrinsics, kOwn) << name;
    EXPECT_EQ(scan.info().intrinsics_source, name);
    EXPECT_EQ(warnings_of(scan), "");
    remove(name);
  }
}

TEST_P(BorrowedLayout, TakesNoDefaultOverACalibrationThatItCannotUse) {
  for (const auto& [name, text] : std::vector<std::pair<std::string, std::string>>{
           {"ost.yaml", "camera_matrix:\n  rows: 3\n  data: [385, 0, 321, 0, 386"},
           {"rig.yaml", "a: {K: [385, 386, 321, 241]}\nb: {K: [400, 400, 321, 241]}"},
           {"camera.yaml", "a: &a {b: *a}"},
           {"calibration.npz", "PK"},
           {"intrinsics.csv", "a,b,u0,v0\n385,386,321,241"},
           {"intrinsics.csv", "centre_x,centre_y,focal_x,focal_y\n321,241,320,240"},
           {"intrinsics.txt", "depth_scale: 1000\nfocal: 385"},
           {"stereo.ini", "fx = 385\nfy = 386\ncx = 321\ncy = 241\nfx = 600"},
           {"camera.json",
            R"({"fx": 385, "fy": 386, "cx": 321, "cy": 241, "camera_model": "omni"})"},
           {"K.txt", "770 772 642 482"}}) {
    write(name, text);
    EXPECT_TRUE(says(refusal(), {name.c_str(), "<intrinsics>"}));
    EXPECT_EQ(open_scan(path(), {.intrinsics = kOwn}).info().intrinsics, kOwn);
    remove(name);
  }
  write("camera_pose.txt", matrix_text(Pose()));
  write("report.json", R"({"layout": "TUM", "fused": 1, "intrinsics": [385, 386, 321, 241]})");
  EXPECT_TRUE(says(open_scan(path()).info().intrinsics_source, {"default"}));
}

TEST_P(BorrowedLayout, TakesItsOwnDepthScale) {
  for (const auto& [name, text] : {std::pair("depth_scale.txt", "0.00025"),
                                   {"config.json", R"({"depth_scale": 4000})"},
                                   {"orb.yaml", "DepthMapFactor: 4000.0"}}) {
    write(name, text);
    EXPECT_EQ(open_scan(path()).info().depth_scale, 4000) << name;
    remove(name);
  }
}

INSTANTIATE_TEST_SUITE_P(Scan, BorrowedLayout, ::testing::Values("SevenScenes", "Tum", "IclNuim"),
                         [](const auto& layout) { return layout.param; });

TEST_F(Companions, TheLayoutsOwnFileRulesAndTheOthersAreNamed) {
  write_wall("seq/frame-000000.depth.png");
  write("K.txt", kMatrix);
  EXPECT_EQ(open_scan(path()).info().intrinsics_source, "../K.txt");
  write("seq/K.txt", kMatrix);
  write("seq/intrinsics.txt", "500 500 320 240");
  EXPECT_TRUE(says(refusal(), {"K.txt", "intrinsics.txt", "differ"}));
  write("seq/camera-intrinsics.txt", kMatrix);
  write("seq/camera.xml", "<opencv_storage/>");
  EXPECT_TRUE(says(warnings_of(open_scan(path())), {"in intrinsics.txt", "camera.xml"}));
}

TEST_F(Companions, ColourOfAnotherShapeNeedsItsOwnCamera) {
  write_wall("depth/0.png");
  write_flat_color("rgb/0.png", 160, 90);
  write("depth_intrinsics.txt", kMatrix);
  EXPECT_TRUE(says(refusal(), {"160x90", "640x480", "<color>"}));
  // Such depth is the colour image's view, stretched.
  EXPECT_EQ(open_scan(path(), {.intrinsics = Intrinsics{300, 400, 320, 240}}).info().color_width,
            160);
  write("color_intrinsics.txt", "120 121 80 45");
  const ScanInfo info = open_scan(path()).info();
  EXPECT_EQ(info.intrinsics, kOwn);
  EXPECT_EQ(info.color_intrinsics, (Intrinsics{120, 121, 80, 45}));
}

TEST_F(Companions, ScanNetsExtrinsicsAreNotPassedOver) {
  scannet();
  write("intrinsic/extrinsic_depth.txt", matrix_text(Pose::from_rotation_vector({0.03, 0, 0}, {})));
  EXPECT_NEAR(read_all(open_scan(path())).at(0).frame.depth_to_color.translation()[0], 0.03, 1e-9);
  write("intrinsic/extrinsic_depth.txt", "1 2 3");
  EXPECT_TRUE(says(refusal(), {"extrinsic_depth.txt", "<color>"}));
  EXPECT_EQ(open_scan(path(), {.color = false}).info().posed_frames, 5);
}

TEST_F(Companions, NerfstudioHasItsOwnScaleAndNoHiddenLens) {
  write_wall("0.png");
  const auto with = [&](const char* settings) {
    write("transforms.json", fmt::format(R"({{"fl_x": 385, "fl_y": 386, "cx": 321, "cy": 241,
      "w": 640, {}, "frames": [{{"depth_path": "0.png"}}]}})",
                                         settings));
  };
  with(R"("h": 480, "integer_depth_scale": 0.0005, "k1": 0.002, "camera_model": "opencv")");
  EXPECT_EQ(open_scan(path()).info().depth_scale, 2000);
  with(R"("h": 480, "distortion_params": [0.1, 0.02, 0.003, 0, 0.004, 0.005])");
  EXPECT_EQ(open_scan(path()).info().distortion, (Distortion{0.1, 0.02, 0.004, 0.005, 0.003}));
  with(R"("h": 480, "k1": 0.1, "k4": 0.004, "camera_model": "OPENCV_FISHEYE")");
  EXPECT_EQ(open_scan(path()).info().distortion,
            (Distortion{.k1 = 0.1, .k4 = 0.004, .fisheye = true}));
  with(R"("h": 480, "camera_model": "EQUIRECTANGULAR")");
  EXPECT_TRUE(says(refusal(), {"equirectangular", "<intrinsics>"}));
  with(R"("h": 360)");
  EXPECT_TRUE(says(refusal(), {"640x360", "cropped", "<intrinsics>"}));
}

TEST_F(Companions, ColourIsFoundByAnyListOrWithoutOne) {
  ScanOptions options = tum();
  remove("rgb.txt");
  remove("rgb");
  std::string list;
  std::string associations;
  for (int i = 0; i < 5; ++i) {
    const double time = 1305031102.25 + i / 32.0;
    write_flat_color(fmt::format("shots/{}.png", 9 - i), 8, 6, i);
    list += fmt::format("{:.6f} shots/{}.png\n", time, 9 - i);
    associations += fmt::format("{0:.6f} shots/{1}.png {0:.6f} depth/{0:.6f}.png\n", time, 9 - i);
  }
  const std::vector<int> expected = {0, 1, 2, 3, 4};
  for (const auto& [name, text] : {std::pair("color.txt", list), {"associate.txt", associations}}) {
    write(name, text);
    EXPECT_EQ(first_levels(&Frame::color, options), expected) << name;
    remove(name);
  }
  for (const int i : expected) {
    write_flat_color(fmt::format("color/{:.6f}.png", 1305031102.255 + i / 32.0), 8, 6, i);
  }
  EXPECT_EQ(first_levels(&Frame::color, options), expected);
}

TEST_F(Companions, MasksAreUsedInEveryLayout) {
  using Writer = ScanOptions (ScanWriter::*)() const;
  const std::vector<int> expected = {255, 0, 255, 0, 255};
  struct Case {
    Writer write_scan;
    const char* name;
    double first;
    double step;
  };
  for (const auto& [write_scan, name, first, step] :
       {Case{&ScanWriter::open3d, "masks/{:05.0f}.png", 0, 1},
        {&ScanWriter::open3d, "mask/{:.0f}.png", 1, 1},
        {&ScanWriter::tum, "masks/{:.6f}.png", 1305031102.25, 1 / 32.0},
        {&ScanWriter::seven_scenes, "frame-{:06.0f}.mask.png", 0, 10},
        {&ScanWriter::stray_scanner, "masks/{:06.0f}.png", 0, 1},
        {&ScanWriter::nerfstudio, "masks/frame_{:05.0f}.png", 0, 1},
        {&ScanWriter::plain, "{:.0f}_mask.png", 8, 1}}) {
    SCOPED_TRACE(name);
    ScanOptions options = (this->*write_scan)();
    for (int i = 0; i < 5; ++i) {
      // Labels are often 16-bit, and start at 1.
      io::write_grey16_png(path(fmt::format(fmt::runtime(name), first + i * step)),
                           std::vector<std::uint16_t>(12, 1 - i % 2), 4, 3);
    }
    EXPECT_EQ(first_levels(&Frame::weight, options), expected);
    options.masks = false;
    EXPECT_NE(first_levels(&Frame::weight, options).at(1), 0);
    fs::remove_all(path());
  }
}

TEST_F(Companions, MasksThatCannotBeUsedAreNamed) {
  open3d();
  write_flat_color("masks/00000.png", 8, 6);
  EXPECT_TRUE(says(refusal(), {"1 of 5", "00000.png", "<masks>"}));
  for (const int i : {1, 2, 4}) write_flat_color(fmt::format("masks/{:05}.png", i), 8, 6);
  Scan scan = open_scan(path());
  EXPECT_EQ(read_all(scan).size(), 4);
  EXPECT_TRUE(says(scan.problems().at(0).cause, {"mask", "00003.png", "missing"}));
  write("masks/00003.bmp", "");
  EXPECT_TRUE(says(refusal(), {"00003.bmp", "<masks>"}));
  EXPECT_EQ(read_all(open_scan(path(), {.masks = false})).size(), 5);
}

}  // namespace
}  // namespace voxweld::testing
