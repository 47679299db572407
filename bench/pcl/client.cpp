// pcl_kinfu_bench SCAN OUT [METRES] [RUNS]: a client as PCL's users write one, with a clock.
// voxweld's own API only reads the scan and writes the files.
#include <fmt/core.h>
#include <pcl/gpu/kinfu/kinfu.h>
#include <pcl/gpu/kinfu/marching_cubes.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <string>
#include <vector>
#include <voxweld/mesh.hpp>
#include <voxweld/scan.hpp>

#include "io/output/image_file.hpp"
#include "io/output/trajectory.hpp"

namespace {

namespace fs = std::filesystem;
using namespace pcl::gpu;
using voxweld::kit::PinnedArray;

struct Capture {
  voxweld::ScanFrame scanned;
  PinnedArray<unsigned short> depth;
  PinnedArray<PixelRGB> colors;
};

std::vector<Capture> read_scan(const fs::path& folder) {
  std::vector<Capture> captures;
  voxweld::Scan scan = voxweld::open_scan(folder, {.poses = voxweld::PoseUse::optional});
  while (const auto next = scan.next()) {
    const voxweld::ImageView &depth = next->frame.depth, &color = next->frame.color;
    if (depth.type != voxweld::PixelType::uint16 || next->frame.depth_scale != 1000 ||
        color.width != depth.width || color.height != depth.height) {
      throw std::runtime_error(next->name + " must be in millimetres, with colour of its size");
    }
    const std::size_t pixels = static_cast<std::size_t>(depth.width) * depth.height;
    Capture capture{*next, PinnedArray<unsigned short>(pixels), PinnedArray<PixelRGB>(pixels)};
    std::memcpy(capture.depth.ptr(), depth.data, pixels * sizeof(unsigned short));
    std::memcpy(capture.colors.ptr(), color.data, pixels * sizeof(PixelRGB));
    captures.push_back(capture);
  }
  if (captures.empty()) throw std::runtime_error("the scan has no frames");
  return captures;
}

template <class Work>
double time_ms(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  voxweld::kit::check(cudaDeviceSynchronize(), "waiting for the GPU");
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

double percentile(std::vector<double> values, std::size_t percent = 50) {
  std::sort(values.begin(), values.end());
  return values[(values.size() - 1) * percent / 100];
}

template <class Work>
void report_ms(const char* name, Work work) {
  std::vector<double> times(5);
  for (double& time : times) time = time_ms(work);
  fmt::print("{}, ms\t{:.4g}\n", name, percentile(times));
}

voxweld::Pose to_pose(const Eigen::Affine3f& pose) {
  std::array<double, 16> rows{};
  Eigen::Matrix4d::Map(rows.data()) = pose.matrix().transpose().cast<double>();
  return voxweld::Pose::from_matrix(rows);
}

struct Run {
  KinfuTracker kinfu;
  std::vector<double> frame_ms = {}, upload_ms = {};
  std::vector<voxweld::io::PathEntry> path = {};
};

Run track(const std::vector<Capture>& captures, float metres, bool pinned) {
  const voxweld::Frame& first = captures[0].scanned.frame;
  const int rows = first.depth.height, cols = first.depth.width;
  Run run{KinfuTracker(rows, cols)};
  KinfuTracker& kinfu = run.kinfu;
  const voxweld::Intrinsics& k = first.intrinsics;
  kinfu.setDepthIntrinsics(k.fx, k.fy, k.cx, k.cy);
  kinfu.volume().setSize(Eigen::Vector3f::Constant(metres));
  kinfu.volume().setTsdfTruncDist(4 * kinfu.volume().getVoxelSize().x());
  kinfu.setInitalCameraPose(
      Eigen::Affine3f(Eigen::Translation3f(Eigen::Vector3f(0.5F, 0.5F, -0.1F) * metres)));
  kinfu.initColorIntegration();

  KinfuTracker::DepthMap depth;
  KinfuTracker::View colors;
  for (const Capture& capture : captures) {
    const voxweld::Frame& pageable = capture.scanned.frame;
    bool tracked = false;
    Eigen::Affine3f pose;
    run.frame_ms.push_back(time_ms([&] {
      const auto start = std::chrono::steady_clock::now();
      depth.upload(pinned ? capture.depth.ptr() : pageable.depth.data,
                   cols * sizeof(unsigned short), rows, cols);
      colors.upload(pinned ? capture.colors.ptr() : pageable.color.data, cols * sizeof(PixelRGB),
                    rows, cols);
      const auto uploaded = std::chrono::steady_clock::now();
      tracked = kinfu(depth, colors);
      pose = kinfu.getCameraPose();
      run.upload_ms.push_back(std::chrono::duration<double, std::milli>(uploaded - start).count());
    }));
    const bool has_pose = tracked || run.path.empty();
    run.path.push_back({capture.scanned.position, capture.scanned.timestamp,
                        has_pose ? std::optional(to_pose(pose)) : std::nullopt});
  }
  return run;
}

/// The best of the runs, after one to warm up.
Run best_run(const std::vector<Capture>& captures, float metres, bool pinned, int runs) {
  Run best = track(captures, metres, pinned);
  for (int i = 0; i < runs; ++i) {
    Run run = track(captures, metres, pinned);
    if (i == 0 || percentile(run.frame_ms) < percentile(best.frame_ms)) best = std::move(run);
  }
  const char* memory = pinned ? "pinned" : "pageable";
  fmt::print("frame from {} memory, ms\t{:.4g}\n", memory, percentile(best.frame_ms));
  fmt::print("  its 99th percentile, ms\t{:.4g}\n", percentile(best.frame_ms, 99));
  fmt::print("  its uploads, ms\t{:.4g}\n", percentile(best.upload_ms));
  return best;
}

void report_path(const Run& run, const std::vector<Capture>& captures, const fs::path& out) {
  voxweld::io::write_trajectory(out / "path.txt", run.path, voxweld::io::TrajectoryFormat::tum);
  std::vector<voxweld::Pose> found, reference;
  for (std::size_t i = 0; i < captures.size(); ++i) {
    if (!run.path[i].camera_to_world || !captures[i].scanned.camera_to_world) continue;
    found.push_back(*run.path[i].camera_to_world);
    reference.push_back(*captures[i].scanned.camera_to_world);
  }
  fmt::print("frames\t{}\nposes\t{}\n", captures.size(), run.kinfu.getNumberOfPoses());
  if (found.empty()) return;
  fmt::print("ATE, cm\t{:.3f}\n", 100 * voxweld::io::absolute_trajectory_error(found, reference));
}

/// Points with their normals and colours, as the files take them.
voxweld::PointCloud gather(const KinfuTracker& kinfu, const DeviceArray<pcl::PointXYZ>& cloud) {
  DeviceArray<pcl::Normal> normals_device;
  DeviceArray<pcl::RGB> colors_device;
  kinfu.volume().fetchNormals(cloud, normals_device);
  kinfu.colorVolume().fetchColors(cloud, colors_device);
  std::vector<pcl::PointXYZ> points;
  std::vector<pcl::Normal> normals;
  std::vector<pcl::RGB> colors;
  cloud.download(points);
  normals_device.download(normals);
  colors_device.download(colors);

  std::vector<voxweld::Point> places, directions;
  std::vector<voxweld::Color> levels;
  for (std::size_t i = 0; i < points.size(); ++i) {
    places.push_back({points[i].x, points[i].y, points[i].z});
    directions.push_back({normals[i].normal_x, normals[i].normal_y, normals[i].normal_z});
    levels.push_back({colors[i].r, colors[i].g, colors[i].b});
  }
  return {std::move(places), std::move(directions), std::move(levels)};
}

void report_cloud(const KinfuTracker& kinfu, const fs::path& out) {
  DeviceArray<pcl::PointXYZ> buffer, cloud;
  DeviceArray<pcl::Normal> normals;
  DeviceArray<pcl::RGB> colors;
  report_ms("fetchCloud", [&] { cloud = kinfu.volume().fetchCloud(buffer); });
  report_ms("fetchNormals", [&] { kinfu.volume().fetchNormals(cloud, normals); });
  report_ms("fetchColors", [&] { kinfu.colorVolume().fetchColors(cloud, colors); });
  const voxweld::PointCloud all = gather(kinfu, cloud);
  fmt::print("points\t{}\n  without a normal\t{}\n  black\t{}\n", cloud.size(),
             std::ranges::count_if(all.normals.host(), [](auto n) { return std::isnan(n[0]); }),
             std::ranges::count(all.colors.host(), voxweld::Color{}));
  all.save(out / "cloud.ply");
}

void report_mesh(const KinfuTracker& kinfu, const fs::path& out) {
  MarchingCubes cubes;
  DeviceArray<pcl::PointXYZ> buffer, corners;
  report_ms("MarchingCubes::run", [&] { corners = cubes.run(kinfu.volume(), buffer); });
  std::vector<voxweld::Triangle> triangles;
  for (int i = 0; i < static_cast<int>(corners.size()); i += 3)
    triangles.push_back({i, i + 2, i + 1});
  fmt::print("triangles\t{}\n", triangles.size());
  const voxweld::PointCloud all = gather(kinfu, corners);
  voxweld::Mesh{all.points, all.normals, all.colors, std::move(triangles)}.save(out / "mesh.ply");
}

void save(const KinfuTracker::View& view, const fs::path& file) {
  std::vector<std::uint8_t> levels(static_cast<std::size_t>(view.colsBytes()) * view.rows());
  view.download(levels.data(), view.colsBytes());
  voxweld::io::write_rgb_png(file, levels, view.cols(), view.rows());
}

void report_views(const KinfuTracker& kinfu, const fs::path& out) {
  KinfuTracker::View view;
  report_ms("getImage", [&] { kinfu.getImage(view); });
  save(view, out / "last.png");

  float fx = 0, fy = 0, cx = 0, cy = 0;
  kinfu.getDepthIntrinsics(fx, fy, cx, cy);
  RayCaster caster(kinfu.rows(), kinfu.cols(), fx, fy, cx, cy);
  report_ms("RayCaster::run", [&] { caster.run(kinfu.volume(), kinfu.getCameraPose(0)); });
  caster.generateSceneView(view);
  save(view, out / "first.png");
  RayCaster::Depth depth;
  caster.generateDepthImage(depth);
  std::vector<unsigned short> readings;
  int cols = 0;
  depth.download(readings, cols);
  fmt::print("pixels with a surface\t{}\n", readings.size() - std::ranges::count(readings, 0));
}

}  // namespace

int main(int count, char** words) try {
  if (count < 3 || count > 5) {
    throw std::runtime_error("usage: pcl_kinfu_bench SCAN OUT [METRES, by default 5.12] [RUNS, 4]");
  }
  const fs::path out = words[2];
  const float metres = count > 3 ? std::stof(words[3]) : 5.12F;
  const int runs = count > 4 ? std::stoi(words[4]) : 4;
  fs::create_directories(out);
  const std::vector<Capture> captures = read_scan(words[1]);

  const Run run = best_run(captures, metres, true, runs);
  if (runs > 0) best_run(captures, metres, false, runs);
  report_path(run, captures, out);
  report_cloud(run.kinfu, out);
  report_mesh(run.kinfu, out);
  report_views(run.kinfu, out);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "pcl_kinfu_bench: %s\n", error.what());
  return 1;
}
