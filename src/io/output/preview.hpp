#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <utility>

#include "voxweld/geometry.hpp"
#include "voxweld/mesh.hpp"

namespace voxweld::io {

/// Writes a PNG of the shaded mesh with the camera's path over it, seen from above and behind the
/// cameras. Surfaces that face away are left out, so a room is seen as a doll's house. No line
/// crosses a frame without a pose. A blue one joins the ends of each loop.
void write_preview(const std::filesystem::path& file, const Mesh& mesh,
                   std::span<const std::optional<Pose>> camera_path,
                   std::span<const std::pair<Pose, Pose>> loops = {});

}  // namespace voxweld::io
