#pragma once

#include <filesystem>
#include <string>

namespace voxweld::io {

/// With its dot, in lower case.
std::string extension_of(const std::filesystem::path& file);
bool has_mesh_extension(const std::filesystem::path& file);

/// Throws std::invalid_argument, listing the formats, unless Mesh::save() knows the extension.
void require_mesh_extension(const std::filesystem::path& file);
/// The same for PointCloud::save().
void require_cloud_extension(const std::filesystem::path& file);

}  // namespace voxweld::io
