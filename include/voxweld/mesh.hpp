#pragma once

#include <array>
#include <cstdint>
#include <filesystem>

#include "voxweld/array.hpp"

namespace voxweld {

using Point = std::array<float, 3>;
using Color = std::array<std::uint8_t, 3>;
/// Vertex indices, anticlockwise as the camera saw them.
using Triangle = std::array<std::int32_t, 3>;

/// A surface with shared vertices. `colors` is empty if no colour was fused.
struct Mesh {
  Array<Point> vertices;
  Array<Point> normals;
  Array<Color> colors;
  Array<Triangle> triangles;

  /// Writes PLY, OBJ, STL or GLB, by the extension. The file appears whole or not at all.
  void save(const std::filesystem::path& file) const;
};

/// Points on a surface. `colors` is empty if no colour was fused.
struct PointCloud {
  Array<Point> points;
  Array<Point> normals;
  Array<Color> colors;

  /// Writes PLY or PCD, by the extension. The file appears whole or not at all.
  void save(const std::filesystem::path& file) const;
};

}  // namespace voxweld
