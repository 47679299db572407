#pragma once

#include <utility>
#include <vector>

#include "model/clean.hpp"

namespace voxweld::model {

using Edge = std::pair<std::int32_t, std::int32_t>;

/// What is kept of a mesh, less its flaps: a few triangles that hang on the rest by corners alone.
/// Other tools count each as a piece.
struct Trimmed {
  Kept kept;
  /// By triangle.
  std::vector<bool> is_in_flap;
  /// The edges that would close it, sorted: the reverse of each that has none.
  std::vector<Edge> missing_edges;
};

Trimmed trim_rim(const Mesh& mesh, const Kept& kept, int threads);

}  // namespace voxweld::model
