#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace voxweld::eval {

/// In doubles, since a surveyed reference may lie far from its origin.
struct Position {
  double x = 0;
  double y = 0;
  double z = 0;

  Position operator+(const Position& b) const { return {x + b.x, y + b.y, z + b.z}; }
  Position operator-(const Position& b) const { return {x - b.x, y - b.y, z - b.z}; }
  Position operator*(double factor) const { return {x * factor, y * factor, z * factor}; }
};

inline double dot(const Position& a, const Position& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

inline Position cross(const Position& a, const Position& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

using Corners = std::array<std::uint32_t, 3>;

/// A mesh or, without triangles, a point cloud.
struct Surface {
  std::vector<Position> vertices;
  std::vector<Corners> triangles;

  [[nodiscard]] bool is_cloud() const { return triangles.empty(); }
};

}  // namespace voxweld::eval
