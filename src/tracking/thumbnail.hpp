// A pyramid's level on the host: the coarsest, unless it is said otherwise.
#pragma once

#include <algorithm>
#include <vector>

#include "frame/pyramid.hpp"

namespace voxweld {

struct Thumbnail {
  Pinhole camera;
  int width;
  int height;
  std::vector<Sample> samples;
};

inline float surface_pixels(const Thumbnail& thumbnail) {
  return static_cast<float>(
      std::ranges::count_if(thumbnail.samples, [](const Sample& own) { return own.depth > 0; }));
}

/// 0 if it has none.
inline float mean_depth(const Thumbnail& thumbnail) {
  float total = 0;
  for (const Sample& sample : thumbnail.samples) total += sample.depth;
  return total / std::max(surface_pixels(thumbnail), 1.0F);
}

/// Of its surface, as if that faced the camera.
inline float area_of(const Thumbnail& thumbnail) {
  float total = 0;
  for (const Sample& sample : thumbnail.samples) total += squared(sample.depth);
  return total * thumbnail.camera.inverse_fx * thumbnail.camera.inverse_fy;
}

}  // namespace voxweld
