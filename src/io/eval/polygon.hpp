#pragma once

#include <cstdint>
#include <span>

#include "io/eval/surface.hpp"

namespace voxweld::eval {

/// Adds the triangles that cover a polygon of the surface's vertices, convex or not.
void add_polygon(std::span<const std::uint32_t> corners, Surface& surface);

}  // namespace voxweld::eval
