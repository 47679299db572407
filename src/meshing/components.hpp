#pragma once

#include <cstddef>
#include <vector>

#include "voxweld/mesh.hpp"

// Every mesh here is on the host.
namespace voxweld {

/// For each vertex, the first vertex of its connected piece.
std::vector<std::int32_t> label_components(const Mesh& mesh);

/// These triangles, with the mesh's vertices that they use. Both keep their order.
Mesh submesh(const Mesh& mesh, std::vector<Triangle> triangles);

template <class Keep>
Mesh triangles_where(const Mesh& mesh, Keep keep) {
  std::vector<Triangle> kept;
  kept.reserve(mesh.triangles.size());
  for (const Triangle& triangle : mesh.triangles.host()) {
    if (keep(triangle)) kept.push_back(triangle);
  }
  return submesh(mesh, std::move(kept));
}

Mesh without_small_components(const Mesh& mesh, std::size_t min_triangles);

}  // namespace voxweld
