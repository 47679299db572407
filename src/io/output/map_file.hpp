#pragma once

#include <filesystem>

#include "voxweld/volume.hpp"
#include "voxweld/voxels.hpp"

namespace voxweld::io {

/// Throws Error, naming the file and the cause.
Voxels read_map_file(const std::filesystem::path& file);

/// A volume that holds `map`, whose voxel size and truncation replace those in `options`.
Volume volume_from(const Voxels& map, VolumeOptions options);

}  // namespace voxweld::io
