#pragma once

#include "tracking/accumulate.hpp"

namespace voxweld {

/// Things mostly differ in colour from what is behind them. So if the colour is registered, its
/// contrast peaks where the depth jumps. Adds that contrast at one pixel of the frame.
VOXWELD_INLINE void add_outline(const Level& frame, int x, int y, Sums& sums) {
  const Image<Sample>& samples = frame.samples;
  if (at(frame.surfels, x, y).depth > 0 || !contains(samples, x - 3, y - 3) ||
      !contains(samples, x + 3, y + 3)) {
    return;
  }
  VOXWELD_UNROLL
  for (int dy = 0; dy < 2; ++dy) {
    const int dx = 1 - dy;
    const Sample before = at(samples, x - dx, y - dy);
    const Sample after = at(samples, x + dx, y + dy);
    const float first = at(samples, x - 3 * dx, y - 3 * dy).intensity;
    const float last = at(samples, x + 3 * dx, y + 3 * dy).intensity;
    if (lesser(lesser(first, last), lesser(before.intensity, after.intensity)) < 0 ||
        fabsf(after.depth - before.depth) < 2 * surface_tolerance(frame.camera, 1) * after.depth) {
      continue;
    }
    // A wrong focal length shows only away from the centre.
    const int from_centre = dx * (2 * x - samples.cols) + dy * (2 * y - samples.rows);
    const float weight =
        squared(quick_divide(static_cast<float>(from_centre), static_cast<float>(samples.cols)));
    sums[kOnOutlines] += weight * fabsf(after.intensity - before.intensity);
    sums[kOffOutlines] +=
        0.5F * weight * (fabsf(before.intensity - first) + fabsf(last - after.intensity));
  }
}

}  // namespace voxweld
