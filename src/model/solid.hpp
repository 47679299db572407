#pragma once

#include <span>

#include "voxweld/volume.hpp"

namespace voxweld::model {

/// Closes a shell into one watertight piece, which goes straight down from z = `cut` to a flat base
/// at z = 0. The cameras saw the `scene` that it is part of, and tell which space is empty.
Mesh solid_of(const Mesh& shell, float cut, const Mesh& scene, std::span<const Pose> cameras,
              const VolumeOptions& options);

}  // namespace voxweld::model
