#pragma once

#include "voxweld/voxels.hpp"

namespace voxweld {

/// The same field in another world, interpolated at that grid's voxels. No frame can be removed
/// from it. Throws std::invalid_argument if it then lies past the grid's limits.
Voxels resample(const Voxels& voxels, const Pose& new_from_old);

}  // namespace voxweld
