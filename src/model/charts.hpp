#pragma once

#include <vector>

#include "model/atlas.hpp"

namespace voxweld::model {

/// The parts of an Atlas that one chart has, as ranges. Until the chart is placed, their texels
/// count from its own corner.
struct Chart {
  int width = 0;
  int height = 0;
  std::vector<std::int32_t> faces;
  std::size_t first_coordinate = 0;
  std::size_t coordinates = 0;
};

/// Fills all of `atlas` but its size, in texels. No chart is larger than `max_side`.
std::vector<Chart> grow_charts(const Mesh& mesh, std::vector<float> resolutions, int max_side,
                               Atlas& atlas);

}  // namespace voxweld::model
