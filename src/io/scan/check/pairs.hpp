#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "voxweld/geometry.hpp"

namespace voxweld::scan_io {

/// Two frames' positions.
using FramePair = std::pair<std::size_t, std::size_t>;

struct View {
  std::size_t position = 0;
  Pose pose;
};

/// Pairs, within groups of four frames, that should overlap and are far enough apart to show a
/// mistake. The choice rests mostly on the angles between poses, which every convention leaves as
/// they are. `depth` is a usual distance to the scene, in the poses' unit.
std::vector<FramePair> choose_pairs(std::span<const View> views, double depth, std::size_t groups);

}  // namespace voxweld::scan_io
