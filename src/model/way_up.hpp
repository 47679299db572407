#pragma once

#include <optional>

#include "model/geometry.hpp"

namespace voxweld::model {

/// The likeliest way up, to within a degree or two, and within 60 of the hint. `tolerance` is how
/// uneven a level may be.
Vec3f choose_up(const Mesh& mesh, std::span<const Pose> cameras, float tolerance,
                const std::optional<Vec3f>& hint);

}  // namespace voxweld::model
