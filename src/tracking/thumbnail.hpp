// Recognises a view by its coarsest pyramid level.
#pragma once

#include <vector>

#include "frame/pyramid.hpp"

namespace voxweld {

struct Thumbnail {
  Pinhole camera;
  int width;
  int height;
  std::vector<Sample> samples;
};

struct Likeness {
  /// From 0 to 1.
  float score = 0;
  /// The rotation that would show the frame to the view's camera.
  Pose view_from_frame;
};

/// Slides a frame over a view of the same camera, which stands for turning that camera, and
/// returns the best match.
Likeness compare(const Thumbnail& frame, const Thumbnail& view);

}  // namespace voxweld
