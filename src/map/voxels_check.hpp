#pragma once

#include "map/grid.hpp"
#include "voxweld/volume.hpp"

namespace voxweld {

/// Throws std::invalid_argument unless the voxels are consistent and lie on this grid.
void check_voxels(const Voxels& voxels, const VolumeOptions& options);

/// Throws std::invalid_argument if a camera there could see past the grid's limits.
void check_position(const Pose& camera_to_world, const Grid& grid);
/// The same for the voxels and the cells of a volume with these options.
void check_position(const Pose& camera_to_world, const VolumeOptions& options);

/// Removal and carving leave such blocks behind, and a band's edge can make them.
void drop_unobserved_blocks(Voxels& voxels);

}  // namespace voxweld
