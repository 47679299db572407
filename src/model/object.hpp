#pragma once

#include <span>

#include "voxweld/volume.hpp"

namespace voxweld::model {

struct Object {
  /// Watertight, and in one piece.
  Mesh mesh;
  /// Stands its base on z = 0, round the origin.
  Pose upright;
};

/// The thing that the cameras circle, without what it stands on. Throws Error if there is none.
Object find_object(const Mesh& mesh, std::span<const Pose> cameras, const Pose& upright,
                   const VolumeOptions& options);

}  // namespace voxweld::model
