// Recognises a view by its thumbnail.
#pragma once

#include <cstdint>
#include <vector>

#include "tracking/thumbnail.hpp"

namespace voxweld {

struct Likeness {
  /// From 0 to 1.
  float score = 0;
  /// Roughly where the frame was taken, as seen from the view's camera.
  Pose view_from_frame;
};

/// A thumbnail at half its size, in bytes, so that a comparison takes microseconds.
class Signature {
 public:
  /// Ranges count from `voxel_size`, so that any scale fits a byte.
  Signature(const Thumbnail& thumbnail, float voxel_size);

  /// Slides this frame over a view, which stands for turning its camera, with and without a step
  /// that evens out their depths. Returns the best match. A view of another size matches nowhere.
  [[nodiscard]] Likeness compare(const Signature& view) const;

 private:
  /// `farther` is added to this frame's ranges.
  [[nodiscard]] Likeness slide(const Signature& view, int farther) const;
  /// Pairs pixel (x, y) with the view's (x + dx, y + dy).
  [[nodiscard]] float score(const Signature& view, int farther, int dx, int dy) const;

  Pinhole camera_;
  int width_, height_;
  float mean_depth_;
  /// The most that one image slides over another. Blank margins of this size surround the pixels.
  int reach_x_, reach_y_;
  int stride_;
  /// Logarithms of the distances from the camera, which a turn leaves as they are. 0 is none.
  std::vector<std::uint8_t> ranges_;
  /// About their mean, which takes out most of the exposure.
  std::vector<std::uint8_t> intensities_;
};

}  // namespace voxweld
