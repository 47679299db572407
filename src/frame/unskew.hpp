// Undoes a rolling shutter: shows every row as the camera would have at the middle one.
#pragma once

#include "frame/ingest.hpp"

namespace voxweld {

/// How the camera moved from its first row to its last, in its own frame.
struct Skew {
  Vec3f rotation{}, translation{};
  /// The scene's, for places without a reading.
  float depth = 0;

  [[nodiscard]] bool empty() const { return depth == 0; }

  /// What takes a point, seen in a row at that share of the image's height, to the middle row's
  /// camera.
  VOXWELD_INLINE Vec3f correction(const Vec3f& point, float row_share) const {
    return (cross(rotation, point) + translation) * (row_share - 0.5F);
  }
};

/// Over the cells of the depth or the colour image, each of which moves as a whole, by whole
/// pixels.
template <bool kIsDepth>
struct Unskew {
  Images from;
  Skew skew;
  Image<std::int32_t> to;

  VOXWELD_INLINE void operator()(int cell_x, int cell_y) const {
    const Image<std::int32_t>& source = kIsDepth ? from.readings : from.colors;
    const int left = cell_x * kCellSide;
    const int top = cell_y * kCellSide;
    // Colour is taken to show about what the depth does.
    const auto in_depth = [](int first, int size, int depth_size) {
      return lesser((first + kCellSide / 2) * depth_size / size, depth_size - 1);
    };
    const int x = in_depth(left, to.cols, from.readings.cols);
    const int y = in_depth(top, to.rows, from.readings.rows);
    const Reading middle = at(from.readings, x, y);
    const Vec3f ray = from.camera.pixel_ray(x, y);
    const Vec3f point = ray * (middle != 0 ? depth_of(middle) : skew.depth);
    const Vec3f moved =
        skew.correction(point, static_cast<float>(y) / static_cast<float>(from.readings.rows));
    const auto pixels = [&](float across, float slope, float focal_length) {
      const float scale = kIsDepth ? 1 : from.color_from_depth.x.x;
      return floor_to_int(
          clamped((slope * moved.z - across) / point.z * focal_length * scale + 0.5F, -1e4F, 1e4F));
    };
    const int right = pixels(moved.x, ray.x, from.camera.fx);
    const int down = pixels(moved.y, ray.y, from.camera.fy);
    for (int row = top; row < lesser(top + kCellSide, to.rows); ++row) {
      for (int column = left; column < lesser(left + kCellSide, to.cols); ++column) {
        std::int32_t value = at(source, clamped(column + right, 0, to.cols - 1),
                                clamped(row + down, 0, to.rows - 1));
        if (kIsDepth) {
          const float depth = depth_of(value) + moved.z;
          const bool exists = value != 0 && depth > 0 && contains(to, column + right, row + down);
          value = exists ? (bits_as<Reading>(depth) & kDepthBits) | (value & ~kDepthBits) : 0;
        }
        at(to, column, row) = value;
      }
    }
  }
};

}  // namespace voxweld
