#include "engine/support.hpp"

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>
#include <cstring>

namespace voxweld::test {

bool has_gpu() { return devices().size() > 1; }

void OnDevice::SetUp() {
  if (GetParam() != "cpu" && !has_gpu()) GTEST_SKIP() << "no GPU";
}

Recording::Recording(const simulate::Scene& scene, const simulate::Sensor& sensor,
                     const std::vector<Pose>& path) {
  images.reserve(path.size());
  for (const Pose& pose : path) {
    images.push_back(simulate::render(scene, sensor, pose, images.size()));
    frames.push_back({images.back().frame(), pose});
  }
}

simulate::Sensor kinect(int width, int height) {
  return {.camera = simulate::kinect_camera(width, height), .depth_scale = 1000, .noise = true};
}

simulate::Scene wall(double distance, const simulate::Paint& paint) {
  return {{simulate::box({0, 0, distance + 0.5}, {100, 100, 1}, paint)}};
}

Pose moved(double x, double y, double z) { return Pose::from_rotation_vector({x, y, z}, {}); }

std::vector<Pose> line(int frames, const Vec3& step) {
  std::vector<Pose> path;
  path.reserve(frames);
  for (int i = 0; i < frames; ++i) path.push_back(moved(i * step[0], i * step[1], i * step[2]));
  return path;
}

Voxels geometry_of(const Volume& volume) {
  Voxels voxels = volume.export_voxels();
  voxels.colors.clear();
  voxels.viewpoints.clear();
  voxels.removable.clear();
  return voxels;
}

testing::AssertionResult same_bytes(const Mesh& a, const Mesh& b) {
  const auto same = [](const auto& x, const auto& y) {
    return x.size() == y.size() &&
           (x.empty() || std::memcmp(x.data(), y.data(), x.host().size_bytes()) == 0);
  };
  if (a.vertices.empty()) return testing::AssertionFailure() << "the mesh is empty";
  if (!same(a.vertices, b.vertices)) return testing::AssertionFailure() << "vertices differ";
  if (!same(a.normals, b.normals)) return testing::AssertionFailure() << "normals differ";
  if (!same(a.colors, b.colors)) return testing::AssertionFailure() << "colours differ";
  if (!same(a.triangles, b.triangles)) return testing::AssertionFailure() << "triangles differ";
  return testing::AssertionSuccess();
}

double length(const Vec3& v) { return std::hypot(v[0], v[1], v[2]); }

double separation(const Pose& a, const Pose& b) {
  const Pose between = a.inverse() * b;
  return length(between.translation()) + length(between.rotation_vector());
}

double rms_distance(const Mesh& mesh, const simulate::Scene& scene) {
  double sum = 0;
  for (const Point& vertex : mesh.vertices.host())
    sum += std::pow(scene.distance(widened(vertex)), 2);
  return std::sqrt(sum / static_cast<double>(mesh.vertices.size()));
}

MeshShape shape_of(const Mesh& mesh) {
  MeshShape shape;
  std::vector<std::pair<int, int>> sides;
  std::vector<bool> used(mesh.vertices.size());
  for (const Triangle& triangle : mesh.triangles.host()) {
    const auto corner = [&](int i) {
      return Eigen::Vector3f(mesh.vertices.host()[triangle[i]].data());
    };
    shape.area += (corner(1) - corner(0)).cross(corner(2) - corner(0)).norm() / 2;
    for (int i = 0; i < 3; ++i) {
      sides.emplace_back(triangle[i], triangle[(i + 1) % 3]);
      used.at(triangle[i]) = true;
    }
  }
  std::sort(sides.begin(), sides.end());
  for (std::size_t i = 0; i < sides.size(); ++i) {
    const auto [from, to] = sides[i];
    const bool paired = std::binary_search(sides.begin(), sides.end(), std::pair(to, from));
    shape.open_edges += paired ? 0 : 1;
    shape.edges += !paired || from < to ? 1 : 0;
    shape.bad_edges += i > 0 && sides[i] == sides[i - 1] ? 1 : 0;
  }
  shape.unused_vertices = static_cast<int>(std::count(used.begin(), used.end(), false));
  return shape;
}

std::vector<TrackResult> track_all(Scanner& scanner, const std::vector<PosedFrame>& frames) {
  std::vector<TrackResult> results;
  results.reserve(frames.size());
  for (const PosedFrame& posed : frames) results.push_back(scanner.track(posed.frame));
  return results;
}

int count_status(const std::vector<TrackResult>& results, TrackStatus status) {
  return static_cast<int>(std::count_if(results.begin(), results.end(),
                                        [&](const TrackResult& r) { return r.status == status; }));
}

double pose_error(const TrackResult& result, const Pose& first, const Pose& truth) {
  if (!result.camera_to_world) return INFINITY;
  return separation(first * *result.camera_to_world, truth);
}

int count_poses(const std::vector<TrackResult>& results) {
  return static_cast<int>(std::count_if(results.begin(), results.end(), [](const TrackResult& r) {
    return r.camera_to_world.has_value();
  }));
}

double ate(const std::vector<TrackResult>& results, const std::vector<PosedFrame>& truth) {
  std::vector<std::pair<Eigen::Vector3d, Eigen::Vector3d>> pairs;
  Eigen::Vector3d our_mean = Eigen::Vector3d::Zero();
  Eigen::Vector3d true_mean = our_mean;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (!results[i].camera_to_world) continue;
    pairs.emplace_back(Eigen::Vector3d(results[i].camera_to_world->translation().data()),
                       Eigen::Vector3d(truth[i].camera_to_world.translation().data()));
    our_mean += pairs.back().first / count_poses(results);
    true_mean += pairs.back().second / count_poses(results);
  }
  // Kabsch: the least squared error follows from the covariance's singular values.
  Eigen::Matrix3d covariance = Eigen::Matrix3d::Zero();
  double squares = 0;
  for (const auto& [ours, real] : pairs) {
    covariance += (real - true_mean) * (ours - our_mean).transpose();
    squares += (real - true_mean).squaredNorm() + (ours - our_mean).squaredNorm();
  }
  const Eigen::Vector3d values = Eigen::JacobiSVD<Eigen::Matrix3d>(covariance).singularValues();
  squares -= 2 * (values[0] + values[1] + std::copysign(values[2], covariance.determinant()));
  return std::sqrt(std::abs(squares) / static_cast<double>(pairs.size()));
}

}  // namespace voxweld::test
