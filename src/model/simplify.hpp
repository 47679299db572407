#pragma once

#include <cstddef>
#include <optional>

#include "voxweld/mesh.hpp"

namespace voxweld::model {

struct SimplifyOptions {
  float voxel_size = 0;
  /// The most. By default as few as stay within a fraction of a voxel.
  std::optional<std::size_t> triangles;
  /// By default, also keeps vertices where the colour changes.
  bool keep_colors = false;
  /// The mesh is watertight, and must stay so.
  bool keep_closed = false;
  int threads = 1;
};

/// The result's vertices are among the mesh's.
Mesh simplified(const Mesh& mesh, const SimplifyOptions& options);

}  // namespace voxweld::model
