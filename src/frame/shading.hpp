// The slow part of an image's intensity. Vignetting, shadows and exposure change it from frame to
// frame, so tracking compares only the detail that is left.
#pragma once

#include "core/lanes.hpp"

namespace voxweld {

/// The sum of the intensities round a cell's centre, and their number.
template <class Float>
struct alignas(kRecordAlignment<Float>) ShadeOf {
  Float total, count;
  Float unused[2];
};

struct Shading {
  /// In pixels of level 0. Each window is twice as wide.
  static constexpr int kCellSide = 16;

  Image<ShadeOf<float>> cells;
  /// How much of it is taken out of the intensities.
  float share;

  /// The mean intensity round a point of level 0, or `own` if there is none.
  template <class Lanes, class Float>
  VOXWELD_INLINE Float at(Float u, Float v, Float own) const {
    using Int = typename Lanes::Int;
    const auto in_cells = [](Float pixels, int count) {
      return clamped(pixels * (1.0F / kCellSide) - 0.5F, Float{},
                     splat<Float>(static_cast<float>(count - 1)));
    };
    const Float x = in_cells(u, cells.cols);
    const Float y = in_cells(v, cells.rows);
    const Int left = Lanes::to_int(x);
    const Int top = Lanes::to_int(y);
    const Float right_share = x - Lanes::to_float(left);
    const Float lower_share = y - Lanes::to_float(top);
    auto count = splat<Float>(1e-3F);
    Float total = count * own;
    VOXWELD_UNROLL
    for (int i = 0; i < 4; ++i) {
      const auto cell = Lanes::read(cells, lesser(left + i % 2, splat<Int>(cells.cols - 1)),
                                    lesser(top + i / 2, splat<Int>(cells.rows - 1)));
      const Float weight = (i % 2 == 1 ? right_share : 1.0F - right_share) *
                           (i / 2 == 1 ? lower_share : 1.0F - lower_share);
      total += weight * cell.total;
      count += weight * cell.count;
    }
    return quick_divide(total, count);
  }
};

}  // namespace voxweld
