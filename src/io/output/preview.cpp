#include "io/output/preview.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "io/output/canvas.hpp"
#include "io/output/image_file.hpp"

namespace voxweld::io {
namespace {

using Vector = std::array<double, 3>;

// Drawn at this size, then halved.
constexpr int kWidth = 2560;
constexpr int kHeight = 1920;
constexpr double kFilledShare = 0.92;
// The share of vertices that may fall off each side, so that a far speck cannot shrink the model.
constexpr double kStrayShare = 0.0005;
constexpr std::size_t kCamerasShown = 8;

constexpr Color kBackground{246, 246, 244};
constexpr Color kBareSurface{208, 204, 196};
constexpr Color kLoopColor{0, 110, 255};
constexpr Color kPathColor{255, 72, 0};
constexpr Color kPathEdge{255, 255, 255};
// In the view's frame: from above, the left and the front.
constexpr Vector kTowardsLight{-0.36, -0.48, -0.8};

double dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

Vector to_vector(const Point& point) { return {point[0], point[1], point[2]}; }

Pose rotation_of(const Pose& pose) { return Pose::from_quaternion({}, pose.quaternion()); }

// The mean of one of the cameras' axes, in the first camera's frame.
Vector mean_axis(std::span<const Pose> path, int axis) {
  Vector mean{};
  for (const Pose& pose : path) {
    const auto matrix = pose.matrix();
    for (int i = 0; i < 3; ++i) mean[i] += matrix[4 * i + axis] / static_cast<double>(path.size());
  }
  return rotation_of(path.front()).inverse() * mean;
}

// The world's up is unknown, so the cameras' mean stands in for it.
Pose choose_world_to_view(std::span<const Pose> path) {
  if (path.empty()) return {};
  const Vector down = mean_axis(path, 1);
  const Pose level =
      Pose::from_rotation_vector({}, {0, 0, std::atan2(-down[0], down[1])}) *
      Pose::from_rotation_vector({}, {std::atan2(down[2], std::hypot(down[0], down[1])), 0, 0});
  const Vector ahead = level.inverse() * mean_axis(path, 2);
  // 1 if every camera looks the same way, and 0 for a full turn, which is best seen from high up.
  const double agreement = std::hypot(ahead[0], ahead[2]);
  const double heading = agreement > 0.1 ? std::atan2(ahead[0], ahead[2]) : 0;
  const Pose view_to_world =
      path.front() * level *
      Pose::from_rotation_vector({}, {0, heading + std::lerp(0.65, 0, agreement), 0}) *
      Pose::from_rotation_vector({}, {-std::lerp(0.65, 0.15, agreement), 0, 0});
  return view_to_world.inverse();
}

// An orthographic view that holds the mesh and the path.
class Projection {
 public:
  Projection(std::span<const Point> vertices, std::span<const Pose> path)
      : world_to_view_(choose_world_to_view(path)) {
    double extent = 1e-6;
    for (int axis = 0; axis < 2; ++axis) {
      const auto [low, high] = bounds(vertices, path, axis);
      centre_[axis] = (low + high) / 2;
      extent = std::max(extent, (high - low) / (axis == 0 ? kWidth : kHeight));
    }
    pixels_per_metre_ = kFilledShare / extent;
  }

  Point operator()(const Vector& world) const {
    const Vector view = world_to_view_ * world;
    return {static_cast<float>((view[0] - centre_[0]) * pixels_per_metre_ + kWidth / 2.0),
            static_cast<float>((view[1] - centre_[1]) * pixels_per_metre_ + kHeight / 2.0),
            static_cast<float>(view[2])};
  }

  [[nodiscard]] double pixels_per_metre() const { return pixels_per_metre_; }
  [[nodiscard]] Pose view_to_world() const { return world_to_view_.inverse(); }

 private:
  [[nodiscard]] std::pair<double, double> bounds(std::span<const Point> vertices,
                                                 std::span<const Pose> path, int axis) const {
    std::vector<double> values;
    for (const Point& vertex : vertices)
      values.push_back((world_to_view_ * to_vector(vertex))[axis]);
    if (!values.empty()) {
      const auto strays = static_cast<std::ptrdiff_t>(kStrayShare * values.size());
      std::nth_element(values.begin(), values.begin() + strays, values.end());
      const double low = values[strays];
      std::nth_element(values.begin(), values.end() - 1 - strays, values.end());
      values = {low, *(values.end() - 1 - strays)};
    }
    for (const Pose& pose : path) values.push_back((world_to_view_ * pose.translation())[axis]);
    if (values.empty()) return {};
    const auto [low, high] = std::minmax_element(values.begin(), values.end());
    return {*low, *high};
  }

  Pose world_to_view_;
  std::array<double, 2> centre_{};
  double pixels_per_metre_;
};

void draw_mesh(Canvas& canvas, const Projection& project, const Mesh& mesh) {
  const Vector towards_light = rotation_of(project.view_to_world()) * kTowardsLight;
  const auto vertices = mesh.vertices.host();
  const auto normals = mesh.normals.host();
  const auto colors = mesh.colors.host();
  // A camera's colours carry shading already, so they need less of ours.
  const double ambient = colors.empty() ? 0.25 : 0.65;
  std::vector<Point> corners(vertices.size());
  std::vector<Color> shades(vertices.size());
  for (std::size_t i = 0; i < vertices.size(); ++i) {
    corners[i] = project(to_vector(vertices[i]));
    const double lit = normals.empty() ? 1 : dot(to_vector(normals[i]), towards_light);
    const double brightness = std::lerp(ambient, 1.2, lit > 0 ? lit : 0);
    shades[i] = colors.empty() ? kBareSurface : colors[i];
    for (auto& level : shades[i])
      level = static_cast<std::uint8_t>(std::min(level * brightness, 255.0));
  }
  for (const auto& [a, b, c] : mesh.triangles.host()) {
    canvas.draw_triangle({corners[a], corners[b], corners[c]}, {shades[a], shades[b], shades[c]});
  }
}

void draw_steps(Canvas& canvas, const Projection& project,
                std::span<const std::optional<Pose>> path, float radius, Color color) {
  for (std::size_t i = 1; i < path.size(); ++i) {
    if (!path[i - 1] || !path[i]) continue;
    canvas.draw_line(project(path[i - 1]->translation()), project(path[i]->translation()),
                     radius + 1.5F, color);
  }
}

void draw_cameras(Canvas& canvas, const Projection& project, std::span<const Pose> path,
                  float radius, Color color) {
  const double size = 0.022 * kWidth / project.pixels_per_metre();
  for (std::size_t i = 0; i < path.size(); i += (path.size() + kCamerasShown - 1) / kCamerasShown) {
    const auto corner = [&](int k) {
      return project(path[i] * Vector{(k % 4 < 2 ? 0.6 : -0.6) * size,
                                      ((k + 1) % 4 < 2 ? 0.45 : -0.45) * size, size});
    };
    for (int k = 0; k < 4; ++k) {
      canvas.draw_line(project(path[i].translation()), corner(k), radius, color);
      canvas.draw_line(corner(k), corner(k + 1), radius, color);
    }
  }
}

}  // namespace

void write_preview(const std::filesystem::path& file, const Mesh& mesh,
                   std::span<const std::optional<Pose>> camera_path,
                   std::span<const std::pair<Pose, Pose>> loops) {
  std::vector<Pose> cameras;
  for (const std::optional<Pose>& pose : camera_path) {
    if (pose) cameras.push_back(*pose);
  }
  const Projection project(mesh.vertices.host(), cameras);
  Canvas canvas(kWidth, kHeight, kBackground);
  draw_mesh(canvas, project, mesh);
  for (const auto& [radius, color] : {std::pair(3.5F, kPathEdge), {1.8F, kPathColor}}) {
    draw_steps(canvas, project, camera_path, radius, color);
    draw_cameras(canvas, project, cameras, radius, color);
  }
  for (const auto& [earlier, later] : loops) {
    canvas.draw_line(project(earlier.translation()), project(later.translation()), 11, kLoopColor);
  }
  write_rgb_png(file, canvas.halved(), kWidth / 2, kHeight / 2);
}

}  // namespace voxweld::io
