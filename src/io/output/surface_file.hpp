#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "voxweld/model.hpp"

namespace voxweld::io {

/// With its dot, in lower case.
std::string extension_of(const std::filesystem::path& file);
bool has_mesh_extension(const std::filesystem::path& file);
bool holds_texture(const std::filesystem::path& file);
/// The material and the atlas that go beside it if it is a textured OBJ.
std::vector<std::filesystem::path> companions_of(const std::filesystem::path& file);

/// The vertices of its full mesh.
void save_cloud(const Model& model, const std::filesystem::path& file, double units_per_metre);

/// Throws std::invalid_argument, listing the formats, unless Mesh::save() knows the extension.
void require_mesh_extension(const std::filesystem::path& file);
/// The same for PointCloud::save().
void require_cloud_extension(const std::filesystem::path& file);

}  // namespace voxweld::io
