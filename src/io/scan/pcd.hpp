#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/scan/image.hpp"
#include "voxweld/geometry.hpp"

namespace voxweld::scan_io {

enum class PcdShape { organised, any };

/// Whether it can be read, and is unorganised or lies on both sides of z = 0, as no camera's does.
bool is_lidar_pcd(const std::string& path);

/// Fills `points` with x, y and z as three float channels, and `color` if the cloud has any.
/// `scratch` is memory to reuse.
void decode_pcd(std::string_view bytes, Image& points, Image& color, std::string& scratch,
                PcdShape shape = PcdShape::organised);

/// The z of each point, or 0 where that is no reading.
void depth_of_points(const Image& points, Image& depth);

/// The camera that sees each point at its pixel; nothing if there are too few points to tell.
/// Throws if no pinhole camera does.
std::optional<Intrinsics> fit_intrinsics(const Image& points);

}  // namespace voxweld::scan_io
