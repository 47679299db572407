#pragma once

#include <vector>

#include "map/block_map.hpp"

namespace voxweld {

/// What has become of a map since some revision. Both lists are sorted, and no block is in both.
struct Changes {
  /// The map's now: the one to ask from next.
  Revision revision = 0;
  /// The blocks that are new, or whose voxels may have changed.
  std::vector<BlockKey> changed;
  std::vector<BlockKey> erased;
  /// The map no longer remembers all that it has erased since. Forget every block that you knew:
  /// `changed` lists all that there are.
  bool starts_over = false;
};

}  // namespace voxweld
