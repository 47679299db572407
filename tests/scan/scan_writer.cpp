#include "scan/scan_writer.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <stdexcept>

#include "io/output/image_file.hpp"

namespace voxweld::testing {
namespace {

namespace fs = std::filesystem;

constexpr int kFrames = Simulation::kFrames;
constexpr int kWidth = Simulation::kWidth;
constexpr int kHeight = Simulation::kHeight;
constexpr Intrinsics kCamera = Simulation::kIntrinsics;

const Pose& pose(int frame) { return Simulation::get().poses[frame]; }
const simulate::Images& images(int frame) { return Simulation::get().images[frame]; }

std::vector<double> entries(const Pose& pose) {
  const std::array<double, 16> matrix = pose.matrix();
  return {matrix.begin(), matrix.end()};
}

std::string camera_matrix(const Intrinsics& k, std::string_view separator = " ") {
  return fmt::format("{}\n{}\n{}\n", join({k.fx, 0, k.cx}, separator),
                     join({0, k.fy, k.cy}, separator), join({0, 0, 1}, separator));
}

template <class T>
void append_bytes(std::string& bytes, T value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

}  // namespace

const Simulation& Simulation::get() {
  static const Simulation simulation = [] {
    Simulation made;
    simulate::Sensor sensor;
    sensor.camera = {kWidth, kHeight, kIntrinsics};
    sensor.depth_scale = 1000;
    made.poses = simulate::pan(kFrames, 60);
    const simulate::Scene room = simulate::furnished_room();
    for (const Pose& at : made.poses) made.images.push_back(simulate::render(room, sensor, at));
    return made;
  }();
  return simulation;
}

std::string join(const std::vector<double>& numbers, std::string_view separator) {
  std::string text;
  for (const double value : numbers)
    text += fmt::format("{}{}", text.empty() ? "" : separator, value);
  return text;
}

std::string matrix_text(const Pose& pose) {
  const std::vector<double> m = entries(pose);
  std::string text;
  for (int row = 0; row < 16; row += 4)
    text += join({m[row], m[row + 1], m[row + 2], m[row + 3]}) + '\n';
  return text;
}

std::string tum_row(double stamp, const Pose& pose) {
  const auto [x, y, z] = pose.translation();
  const auto [qx, qy, qz, qw] = pose.quaternion();
  return join({stamp, x, y, z, qx, qy, qz, qw}) + '\n';
}

std::string open3d_json(int width, int height, const Intrinsics& k, std::string_view more) {
  return fmt::format(R"({{"width": {}, "height": {}, "intrinsic_matrix": [{}]{}}})", width, height,
                     join({k.fx, 0, 0, 0, k.fy, 0, k.cx, k.cy, 1}, ", "), more);
}

std::string read_bytes(const fs::path& file) {
  std::string bytes(fs::file_size(file), '\0');
  std::ifstream(file, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

ScanWriter::ScanWriter() {
  std::string name = (fs::temp_directory_path() / "voxweld scène XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
  root_ = name;
}

ScanWriter::~ScanWriter() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

fs::path ScanWriter::path(const std::string& name) const {
  fs::path file = root_ / "scan" / name;
  fs::create_directories(file.parent_path());
  return file;
}

void ScanWriter::write(const std::string& name, std::string_view bytes) const {
  std::ofstream(path(name), std::ios::binary) << bytes;
}

void ScanWriter::remove(const std::string& name) const {
  if (fs::remove_all(path(name)) == 0) throw std::runtime_error("there is no " + name);
}

void ScanWriter::write_depth(const std::string& name, int frame, double units_per_metre) const {
  std::vector<std::uint16_t> depth = images(frame).raw_depth;
  for (std::uint16_t& value : depth) value = std::lround(value * units_per_metre / 1000);
  io::write_grey16_png(path(name), depth, kWidth, kHeight);
}

void ScanWriter::write_color(const std::string& name, int frame) const {
  io::write_rgb_png(path(name), images(frame).color, kWidth, kHeight);
}

void ScanWriter::write_flat_depth(const std::string& name, int width, int height, int value) const {
  io::write_grey16_png(path(name), std::vector<std::uint16_t>(width * height, value), width,
                       height);
}

void ScanWriter::write_flat_color(const std::string& name, int width, int height, int level) const {
  io::write_rgb_png(path(name), std::vector<std::uint8_t>(3 * width * height, level), width,
                    height);
}

void ScanWriter::write_npy(const std::string& name, int frame, double units_per_metre) const {
  const std::string header = fmt::format(
      "{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}), }}\n", kHeight, kWidth);
  std::string bytes("\x93NUMPY\x01\x00", 8);
  append_bytes<std::uint16_t>(bytes, header.size());
  bytes += header;
  for (const int value : images(frame).raw_depth) {
    append_bytes<float>(bytes, value * units_per_metre / 1000);
  }
  write(name, bytes);
}

void ScanWriter::write_frame_files(const std::string& folder) const {
  for (int i = 0; i < kFrames; ++i) {
    const std::string stem = fmt::format("{}frame-{:06}", folder, 10 * i);
    write_depth(stem + ".depth.png", i);
    write_color(stem + ".color.png", i);
    write(stem + ".pose.txt", matrix_text(pose(i)));
  }
  write("camera-intrinsics.txt", camera_matrix(kCamera));
}

ScanOptions ScanWriter::with_poses_file() const {
  std::string rows;
  for (int i = 0; i < kFrames; ++i) {
    std::vector<double> numbers = entries(pose(i));
    numbers.resize(12);
    rows += join(numbers) + '\n';
  }
  write("../poses.txt", rows);
  return {.poses_file = path("../poses.txt")};
}

ScanOptions ScanWriter::seven_scenes() const {
  write_frame_files("");
  return {};
}

ScanOptions ScanWriter::three_d_match() const {
  write_frame_files("seq-01/");
  return {};
}

ScanOptions ScanWriter::tum() const {
  std::string depth = "# depth maps\n";
  std::string color = "# color images\n";
  std::string truth = "# timestamp tx ty tz qx qy qz qw\n";
  for (int i = 0; i < kFrames; ++i) {
    const double time = 1305031102.25 + i / 32.0;
    depth += fmt::format("{0:.6f} depth/{0:.6f}.png\n", time);
    write_depth(fmt::format("depth/{:.6f}.png", time), i, 5000);
    color += fmt::format("{:.6f} rgb/picture {}.png\n", time - 0.01, i);
    write_color(fmt::format("rgb/picture {}.png", i), i);
    // The frame's pose lies a quarter of the way between two rows.
    for (const double ticks : {-1, 3}) {
      const Pose away = Pose::from_rotation_vector({0, 0.02 * ticks, 0}, {0, 0.03 * ticks, 0});
      truth += tum_row(time + ticks / 256, pose(i) * away);
    }
  }
  write("depth.txt", depth);
  write("rgb.txt", color);
  write("groundtruth.txt", truth);
  return {.intrinsics = kCamera};
}

ScanOptions ScanWriter::icl_nuim() const {
  std::string associations;
  std::string truth;
  for (int i = 0; i < kFrames; ++i) {
    associations += fmt::format("{0} depth/{0}.png {0} rgb/{0}.png\n", i + 1);
    write_depth(fmt::format("depth/{}.png", i + 1), i, 5000);
    write_color(fmt::format("rgb/{}.png", i + 1), i);
    std::array<double, 16> mirrored = pose(i).matrix();
    for (const int entry : {1, 4, 6, 7, 9}) mirrored[entry] *= -1;
    truth += tum_row(i + 1, Pose::from_matrix(mirrored));
  }
  write("associations.txt", associations);
  write("livingRoom0.gt.freiburg", truth);
  return {.intrinsics = Intrinsics{kCamera.fx, -kCamera.fy, kCamera.cx, kCamera.cy}};
}

ScanOptions ScanWriter::scannet() const {
  for (int i = 0; i < kFrames; ++i) {
    write_depth(fmt::format("depth/{}.png", 8 + i), i);
    write_color(fmt::format("color/{}.png", 8 + i), i);
    write(fmt::format("pose/{}.txt", 8 + i), matrix_text(pose(i)));
  }
  const auto write_camera = [&](const std::string& name, double x, double y) {
    write("intrinsic/intrinsic_" + name,
          fmt::format("{} 0 {} 0\n0 {} {} 0\n0 0 1 0\n0 0 0 1\n", kCamera.fx * x, kCamera.cx * x,
                      kCamera.fy * y, kCamera.cy * y));
    write("intrinsic/extrinsic_" + name, matrix_text(Pose()));
  };
  write_camera("depth.txt", 640.0 / kWidth, 480.0 / kHeight);
  write_camera("color.txt", 1296.0 / kWidth, 968.0 / kHeight);
  return {};
}

ScanOptions ScanWriter::replica() const {
  std::string trajectory;
  for (int i = 0; i < kFrames; ++i) {
    write_depth(fmt::format("results/depth{:06}.png", i), i, 6553.5);
    write_color(fmt::format("results/frame{:06}.png", i), i);
    trajectory += join(entries(pose(i))) + '\n';
  }
  write("traj.txt", trajectory);
  write("../cam_params.json",
        fmt::format(R"({{"camera": {{"w": {}, "h": {}, "fx": {}, "fy": {}, "cx": {}, "cy": {},
                       "scale": 6553.5}}}})",
                    kWidth, kHeight, kCamera.fx, kCamera.fy, kCamera.cx, kCamera.cy));
  return {};
}

ScanOptions ScanWriter::open3d() const {
  std::string trajectory;
  std::string odometry;
  for (int i = 0; i < kFrames; ++i) {
    write_depth(fmt::format("depth/{:05}.png", i), i, 4000);
    write_color(fmt::format("color/{:05}.png", i), i);
    trajectory += fmt::format("{0}\t{0}\t{1}\n{2}", i, i + 1, matrix_text(pose(i)));
    odometry += fmt::format("{0}\t{0}\t{1}\n{2}", i, i + 1, matrix_text(Pose()));
  }
  write_color(fmt::format("color/{:05}.png", kFrames), 0);
  write("trajectory.log", trajectory);
  write("odometry.log", odometry);
  write("intrinsic.json", open3d_json(kWidth, kHeight, kCamera, R"(, "depth_scale": 4000)"));
  write("config.json", R"({"name": "no camera here"})");
  return {};
}

ScanOptions ScanWriter::stray_scanner() const {
  const Intrinsics video = kCamera.scaled(1920.0 / kWidth, 1440.0 / kHeight);
  std::string odometry =
      "timestamp, frame, x, y, z, qx, qy, qz, qw, fx, fy, cx, cy, distortion_center_x, "
      "distortion_center_y\n";
  for (int i = 0; i < kFrames; ++i) {
    write_depth(fmt::format("depth/{:06}.png", i), i);
    write_color(fmt::format("rgb/{:06}.png", i), i);
    write_flat_color(fmt::format("confidence/{:06}.png", i), kWidth, kHeight, 2);
    const auto [x, y, z] = pose(i).translation();
    const auto [qx, qy, qz, qw] = pose(i).quaternion();
    odometry +=
        fmt::format("{}, {:06}, {}, , \n", 7000 + i / 64.0, i,
                    join({x, y, z, qx, qy, qz, qw, video.fx, video.fy, video.cx, video.cy}, ", "));
  }
  write("odometry.csv", odometry);
  write("camera_matrix.csv", camera_matrix({1500, 1500, 959.5, 719.5}, ", "));
  return {};
}

ScanOptions ScanWriter::nerfstudio() const {
  const Intrinsics full = kCamera.scaled(2, 2);
  std::string frames;
  for (int i = kFrames - 1; i >= 0; --i) {
    write_npy(fmt::format("depths/frame_{:05}.npy", i), i, 1000);
    write_color(fmt::format("images/frame_{:05}.png", i), i);
    const std::vector<double> m = entries(pose(i));
    std::string rows;
    for (int row = 0; row < 12; row += 4) {
      rows += fmt::format("[{}], ", join({m[row], -m[row + 1], -m[row + 2], m[row + 3]}, ", "));
    }
    frames += fmt::format(R"({{"file_path": "./images/frame_{0:05}.png", "fl_x": {1},
        "depth_file_path": "depths\\frame_{0:05}.npy", "transform_matrix": [{2}[0, 0, 0, 1]]}}{3})",
                          i, full.fx, rows, i > 0 ? ",\n" : "");
  }
  write("transforms.json",
        fmt::format(R"({{"fl_y": {}, "cx": {}, "cy": {}, "w": {}, "h": {}, "frames": [{}]}})",
                    full.fy, full.cx + 0.5, full.cy + 0.5, 2 * kWidth, 2 * kHeight, frames));
  return {};
}

ScanOptions ScanWriter::pcd() const {
  for (int i = 0; i < kFrames; ++i) {
    // PCL pads its points with fields named "_".
    std::string bytes = fmt::format(
        "VERSION 0.7\nFIELDS x y z _ rgba\nSIZE 4 4 4 1 4\nTYPE F F F U U\nCOUNT 1 1 1 4 1\n"
        "WIDTH {}\nHEIGHT {}\nPOINTS {}\nDATA binary\n",
        kWidth, kHeight, kWidth * kHeight);
    for (int v = 0; v < kHeight; ++v) {
      for (int u = 0; u < kWidth; ++u) {
        const int depth = images(i).raw_depth[v * kWidth + u];
        const double z = depth > 0 ? depth / 1000.0 : NAN;
        append_bytes<float>(bytes, (u - kCamera.cx) / kCamera.fx * z);
        append_bytes<float>(bytes, (v - kCamera.cy) / kCamera.fy * z);
        append_bytes<float>(bytes, z);
        append_bytes<std::uint32_t>(bytes, 0);
        const std::uint8_t* const rgb = &images(i).color[3 * (v * kWidth + u)];
        append_bytes<std::uint32_t>(bytes, rgb[0] << 16 | rgb[1] << 8 | rgb[2]);
      }
    }
    write(fmt::format("frame_20121214T14225{}.{}00000.pcd", i, 9 - i), bytes);
  }
  return with_poses_file();
}

ScanOptions ScanWriter::plain() const {
  for (int i = 0; i < kFrames; ++i) {
    write_npy(fmt::format("{}_depth.npy", 8 + i), i, 1);
    write_color(fmt::format("{}_color.png", 8 + i), i);
  }
  ScanOptions options = with_poses_file();
  options.intrinsics = kCamera;
  return options;
}

}  // namespace voxweld::testing
