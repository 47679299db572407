#pragma once

#include "engine/map.hpp"

namespace voxweld::engine {

/// How two sets of surfaces relate, in spots of the views from which they were seen.
struct Overlap {
  int spots = 0;
  /// Both have the surface there, as closely as good poses place it.
  int close = 0;
  /// The same, as closely as rough poses do. It includes `close`.
  int rough = 0;
  /// One has a surface where the other saw through.
  int conflicting = 0;

  /// Whether they cannot be one scene. Without overlap they neither contradict nor agree.
  [[nodiscard]] bool contradicts() const;
  [[nodiscard]] bool agrees() const;
};

/// `other` has been checked, and has the map's grid.
Overlap measure_overlap(Map& map, const Voxels& other);

}  // namespace voxweld::engine
