#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "voxweld/scanner.hpp"

namespace voxweld::slam {

/// Frames are numbered in the order in which they were tracked.
struct Path {
  /// A frame's pose is in the world of its segment. It has none if it is in no segment.
  std::vector<TrackResult> frames;
  /// For each frame with a pose. 0 is the largest, or the one in the world of a loaded map. The
  /// segments that never joined it count from 1, by falling size.
  std::vector<std::size_t> segments;
  /// The earlier and the later frame of each return to a place.
  std::vector<std::pair<std::size_t, std::size_t>> loops;
};

/// Most segments are small, and a map grows by itself.
inline VolumeOptions options_for_segment(VolumeOptions options) {
  options.initial_blocks = 256;
  options.origin = {};
  return options;
}

}  // namespace voxweld::slam
