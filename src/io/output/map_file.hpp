#pragma once

#include <filesystem>
#include <string_view>

#include "voxweld/volume.hpp"
#include "voxweld/voxels.hpp"

namespace voxweld::io {

/// Throws Error, naming the file and the cause.
Voxels read_map_file(const std::filesystem::path& file);
/// The file appears whole or not at all.
void write_map_file(const std::filesystem::path& file, const Voxels& map);

/// A volume that holds `map`, whose voxel size and truncation replace those in `options`.
/// Throws Error, naming `source`, for voxels that no fusion gives.
Volume volume_from(const Voxels& map, std::string_view source, VolumeOptions options);

}  // namespace voxweld::io
