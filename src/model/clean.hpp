#pragma once

#include "voxweld/volume.hpp"

namespace voxweld::model {

/// The volume's mesh without its crumbs: small pieces that few frames saw, or that cling to a
/// larger one. The largest piece always stays.
Mesh mesh_without_crumbs(const Volume& volume, double min_weight);

/// Closes the holes that a few unobserved voxels leave.
Mesh without_pinholes(const Mesh& mesh, float voxel_size);

}  // namespace voxweld::model
