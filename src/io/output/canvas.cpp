#include "io/output/canvas.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace voxweld::io {
namespace {

// The pixels whose centres lie between two coordinates; the end is excluded.
struct PixelRange {
  PixelRange(float low, float high, int size)
      : begin(static_cast<int>(std::clamp<float>(std::ceil(low), 0, size))),
        end(static_cast<int>(std::clamp<float>(std::floor(high) + 1, 0, size))) {}

  int begin;
  int end;
};

// Twice the area of a triangle, positive if it is anticlockwise on the screen.
float twice_area(const Point& a, const Point& b, float x, float y) {
  return (a[1] - y) * (b[0] - x) - (a[0] - x) * (b[1] - y);
}

}  // namespace

Canvas::Canvas(int width, int height, Color background)
    : width_(width),
      height_(height),
      pixels_(static_cast<std::size_t>(width) * height, background),
      depths_(pixels_.size(), std::numeric_limits<float>::infinity()) {}

void Canvas::draw_triangle(const std::array<Point, 3>& corners,
                           const std::array<Color, 3>& colors) {
  const auto& [a, b, c] = corners;
  if (!(twice_area(a, b, c[0], c[1]) > 0)) return;
  const PixelRange columns(std::min({a[0], b[0], c[0]}), std::max({a[0], b[0], c[0]}), width_);
  const PixelRange rows(std::min({a[1], b[1], c[1]}), std::max({a[1], b[1], c[1]}), height_);
  for (int y = rows.begin; y < rows.end; ++y) {
    for (int x = columns.begin; x < columns.end; ++x) {
      const float of_a = twice_area(b, c, x, y);
      const float of_b = twice_area(c, a, x, y);
      const float of_c = twice_area(a, b, x, y);
      const float whole = of_a + of_b + of_c;
      if (of_a < 0 || of_b < 0 || of_c < 0 || whole == 0) continue;
      const auto blend = [&](float at_a, float at_b, float at_c) {
        return (of_a * at_a + of_b * at_b + of_c * at_c) / whole;
      };
      const int pixel = y * width_ + x;
      const float depth = blend(a[2], b[2], c[2]);
      if (!(depth < depths_[pixel])) continue;
      depths_[pixel] = depth;
      for (int i = 0; i < 3; ++i) {
        pixels_[pixel][i] =
            static_cast<std::uint8_t>(blend(colors[0][i], colors[1][i], colors[2][i]));
      }
    }
  }
}

void Canvas::draw_line(const Point& from, const Point& to, float radius, Color color) {
  const float length = std::hypot(to[0] - from[0], to[1] - from[1]);
  const int steps = 1 + static_cast<int>(std::min<float>(length, width_ + height_));
  for (int step = 0; step <= steps; ++step) {
    const float share = static_cast<float>(step) / static_cast<float>(steps);
    const float centre_x = std::lerp(from[0], to[0], share);
    const float centre_y = std::lerp(from[1], to[1], share);
    const PixelRange rows(centre_y - radius, centre_y + radius, height_);
    for (int y = rows.begin; y < rows.end; ++y) {
      const float half =
          std::sqrt(std::max(radius * radius - (y - centre_y) * (y - centre_y), 0.0F));
      const PixelRange columns(centre_x - half, centre_x + half, width_);
      for (int x = columns.begin; x < columns.end; ++x) pixels_[y * width_ + x] = color;
    }
  }
}

std::vector<std::uint8_t> Canvas::halved() const {
  std::vector<std::uint8_t> rgb;
  rgb.reserve(pixels_.size() / 4 * 3);
  for (int y = 0; y + 1 < height_; y += 2) {
    for (int x = 0; x + 1 < width_; x += 2) {
      const Color* const above = &pixels_[y * width_ + x];
      const Color* const below = above + width_;
      for (int i = 0; i < 3; ++i) {
        rgb.push_back((above[0][i] + above[1][i] + below[0][i] + below[1][i] + 2) / 4);
      }
    }
  }
  return rgb;
}

}  // namespace voxweld::io
