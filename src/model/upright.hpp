#pragma once

#include <optional>
#include <span>

#include "voxweld/model.hpp"

namespace voxweld::model {

/// As find_upright(), for a mesh and the cameras that saw it.
Pose upright_of(const Mesh& mesh, std::span<const Pose> cameras, double voxel_size,
                const std::optional<Up>& up);

}  // namespace voxweld::model
