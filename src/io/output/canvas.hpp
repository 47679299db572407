#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "voxweld/mesh.hpp"

namespace voxweld::io {

/// A small software rasteriser. Points are (column, row, depth).
class Canvas {
 public:
  Canvas(int width, int height, Color background);

  /// Draws it where it is nearest, unless it faces away.
  void draw_triangle(const std::array<Point, 3>& corners, const std::array<Color, 3>& colors);
  /// Draws over everything.
  void draw_line(const Point& from, const Point& to, float radius, Color color);

  /// RGB at half the width and height, which smooths the edges.
  [[nodiscard]] std::vector<std::uint8_t> halved() const;

 private:
  int width_;
  int height_;
  std::vector<Color> pixels_;
  std::vector<float> depths_;
};

}  // namespace voxweld::io
