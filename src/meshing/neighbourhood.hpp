#pragma once

#include <span>
#include <vector>

#include "map/grid.hpp"

namespace voxweld {

/// Some blocks, with all those that touch them: their cubes and normals reach that far.
struct Neighbourhood {
  explicit Neighbourhood(std::span<const BlockKey> listed);

  /// Sorted, and each once.
  std::vector<BlockKey> keys;
  /// For each of them, then 0 for the blank block.
  std::vector<std::uint8_t> is_listed;
};

}  // namespace voxweld
