// A pyramid's memory, and the loops that fill it from its finest samples.
#pragma once

#include <array>

#include "device/scratch.hpp"
#include "frame/pyramid.hpp"

namespace voxweld {

class PyramidMemory {
 public:
  /// For this frame, shrunk by `factor` at level 0.
  template <Executor E>
  Pyramid get(E& executor, const CheckedFrame& frame, int factor) {
    return get(executor, frame.camera, frame.depth.width, frame.depth.height, factor,
               !frame.color.empty());
  }

  template <Executor E>
  Pyramid get(E& executor, const Pinhole& camera, int full_width, int full_height, int factor,
              bool has_color) {
    Pyramid pyramid{};
    for (int i = 0; i < kLevels; ++i, factor *= 2) {
      const int width = greater(full_width / factor, 1);
      const int height = greater(full_height / factor, 1);
      pyramid.levels[i] = {camera.shrunk(factor), samples_[i].get(executor, width, height),
                           surfels_[i].get(executor, width, height)};
    }
    if (has_color) {
      const Image<Sample>& finest = pyramid.levels[0].samples;
      pyramid.shading.cells = shading_.get(executor, ceil_div(finest.cols, Shading::kCellSide),
                                           ceil_div(finest.rows, Shading::kCellSide));
    }
    return pyramid;
  }

 private:
  std::array<ScratchImage<Sample>, kLevels> samples_;
  std::array<ScratchImage<Surfel>, kLevels> surfels_;
  ScratchImage<ShadeOf<float>> shading_;
};

template <Executor E, class T, class Job>
auto over_pixels(const E& executor, const Image<T>& image, const Job& job) {
  return executor.in_lanes(image.cols, image.rows, job);
}

/// These and the shading come straight from level 0, so that they need not wait for each other.
/// `frame` is the pyramid itself, or that of the frame which it is to be aligned with.
template <Executor E>
auto coarser_samples(const E& executor, const Pyramid& pyramid, const Pyramid& frame) {
  static_assert(kLevels == 3);
  const auto shrink = [&](int level) {
    const Level& finest = pyramid.levels[0];
    const Image<Sample>& target = pyramid.levels[level].samples;
    return over_pixels(executor, target,
                       Shrink<Sample>(finest.samples, finest.camera, 1 << level, target));
  };
  const MakeShading shade{pyramid.levels[0].samples, frame.levels[0].samples, pyramid.shading};
  return Both(over_pixels(executor, pyramid.shading.cells, shade), Both(shrink(1), shrink(2)));
}

template <Executor E>
auto all_surfels(const E& executor, const Pyramid& pyramid) {
  const auto make = [&](int level) {
    return over_pixels(
        executor, pyramid.levels[level].surfels,
        MakeSurfels{pyramid.levels[level], pyramid.shading, static_cast<float>(1 << level)});
  };
  return Both(make(0), Both(make(1), make(2)));
}

}  // namespace voxweld
