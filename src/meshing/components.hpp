#pragma once

#include <cstddef>

#include "voxweld/mesh.hpp"

namespace voxweld {

/// A host mesh without its connected pieces of fewer than `min_triangles`, in the same order.
Mesh without_small_components(const Mesh& mesh, std::size_t min_triangles);

}  // namespace voxweld
