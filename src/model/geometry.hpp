// What the steps of finishing share. Every mesh here is on the host.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "core/camera.hpp"
#include "voxweld/mesh.hpp"

namespace voxweld::model {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

inline Vec3f to_vector(const Point& p) { return {p[0], p[1], p[2]}; }
inline Vec3f to_vector(const Color& c) { return Vec3i{c[0], c[1], c[2]}.as<float>(); }
inline Point to_point(const Vec3f& v) { return {v.x, v.y, v.z}; }
inline Color to_color(const Vec3f& v) {
  const auto level = [](float value) {
    return static_cast<std::uint8_t>(std::clamp(value + 0.5F, 0.0F, 255.0F));
  };
  return {level(v.x), level(v.y), level(v.z)};
}

inline float length(const Vec3f& v) { return std::sqrt(dot(v, v)); }
inline Vec3f position_of(const Pose& pose) { return to_affine(pose).origin.as<float>(); }

inline std::array<Vec3f, 3> corners_of(const Mesh& mesh, const Triangle& triangle) {
  const Point* const vertices = mesh.vertices.data();
  return {to_vector(vertices[triangle[0]]), to_vector(vertices[triangle[1]]),
          to_vector(vertices[triangle[2]])};
}

inline Vec3f centroid(const std::array<Vec3f, 3>& c) { return (c[0] + c[1] + c[2]) * (1.0F / 3); }

/// The normal, times the area.
inline Vec3f area_vector(const std::array<Vec3f, 3>& c) {
  return cross(c[1] - c[0], c[2] - c[0]) * 0.5F;
}

/// There is at least one value, and `share` is below 1.
inline float quantile(std::vector<float> values, double share) {
  const auto place =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, place);
  return *place;
}

struct Bounds {
  Vec3f low{kInfinity, kInfinity, kInfinity};
  Vec3f high{-kInfinity, -kInfinity, -kInfinity};

  void add(const Vec3f& p) {
    low = {std::min(low.x, p.x), std::min(low.y, p.y), std::min(low.z, p.z)};
    high = {std::max(high.x, p.x), std::max(high.y, p.y), std::max(high.z, p.z)};
  }
  [[nodiscard]] float longest_side() const {
    return std::max({high.x - low.x, high.y - low.y, high.z - low.z});
  }
};

/// Orders cells by z, y and x. Those 2^21 apart share a key.
inline std::uint64_t cell_key(const Vec3i& cell) {
  const auto field = [](int value) {
    return static_cast<std::uint64_t>(value + (1 << 20)) & 0x1fffff;
  };
  return field(cell.z) << 42 | field(cell.y) << 21 | field(cell.x);
}

inline std::uint64_t cell_key(const Vec3f& point, float cell_size) {
  return cell_key(floor_to_int(point * (1 / cell_size)));
}

inline Mesh transformed(const Mesh& mesh, const Pose& motion) {
  if (motion == Pose()) return mesh;
  const Affine3d exact = to_affine(motion);
  const Affine3f turn = exact.as<float>();
  std::vector<Point> vertices(mesh.vertices.size());
  std::vector<Point> normals(vertices.size());
  for (std::size_t i = 0; i < vertices.size(); ++i) {
    vertices[i] = to_point((exact * to_vector(mesh.vertices.data()[i]).as<double>()).as<float>());
    normals[i] = to_point(turn.linear(to_vector(mesh.normals.data()[i])));
  }
  return {std::move(vertices), std::move(normals), mesh.colors, mesh.triangles};
}

}  // namespace voxweld::model
