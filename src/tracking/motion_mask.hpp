// Takes what moves out of a frame.
#pragma once

#include <vector>

#include "frame/ingest.hpp"

namespace voxweld {

/// Empty as zeros.
struct alignas(8) DepthInterval {
  float near, far;

  void include(const DepthInterval& other) {
    if (other.far == 0) return;
    *this = far == 0 ? other : DepthInterval{lesser(near, other.near), greater(far, other.far)};
  }
};

/// For each square cell of the depth image, the depths at which something moves. Those follow the
/// thing's outline to the pixel, however coarse the cells. Pixels past the last cells use these.
struct MotionMask {
  int cell_side = 1;
  int width = 0;
  std::vector<DepthInterval> cells;
  /// Of the frame's surface.
  float share = 0;

  [[nodiscard]] bool empty() const { return cells.empty(); }
  /// The other is empty, or of the same size.
  void include(const MotionMask& other) {
    for (std::size_t i = 0; i < other.cells.size(); ++i) cells[i].include(other.cells[i]);
  }
  [[nodiscard]] int height() const { return static_cast<int>(cells.size()) / width; }
};

/// Over the cells of the readings. A masked reading loses its weight, but still carves.
struct ApplyMask {
  Image<Reading> readings;
  Image<DepthInterval> mask;
  int cell_side;

  VOXWELD_INLINE void operator()(int quad, int y) const {
    const int row = lesser(y / cell_side, mask.rows - 1);
    const auto interval_at = [&](int x) {
      return at(mask, lesser(x / cell_side, mask.cols - 1), row);
    };
    const int left = quad * kCellSide;
    if (interval_at(left).far == 0 && interval_at(left + kCellSide - 1).far == 0) return;
    for (int x = left; x < left + kCellSide; ++x) {
      const DepthInterval moving = interval_at(x);
      Reading& reading = at(readings, x, y);
      if (depth_of(reading) > moving.near && depth_of(reading) < moving.far)
        reading &= ~kWeightBits;
    }
  }
};

}  // namespace voxweld
