#pragma once

#include "model/stretches.hpp"
#include "voxweld/volume.hpp"

namespace voxweld::model {

/// For each vertex, the first vertex of its connected piece.
Array<std::int32_t> label_pieces(const Mesh& mesh, int threads);

/// The vertices that stay. Steps pass this on, and copy the mesh only once.
struct Kept {
  static constexpr std::int32_t kDropped = -1;

  /// For each vertex, its number among them.
  Array<std::int32_t> places;
  std::size_t count = 0;
};

/// Those of so many vertices that `stays` holds for.
template <class Stays>
Kept kept_where(int threads, std::size_t vertices, Stays stays) {
  const Selection kept(threads, vertices, stays);
  const Array<std::int32_t> places = zeros<std::int32_t>(vertices);
  kept.for_each(
      [&](std::size_t vertex, std::size_t place) {
        places.data()[vertex] = static_cast<std::int32_t>(place);
      },
      [&](std::size_t vertex) { places.data()[vertex] = Kept::kDropped; });
  return {places, kept.size()};
}

Kept all_of(const Mesh& mesh);

/// All but the crumbs of the volume's mesh at that weight: small pieces that few frames saw, or
/// that cling to a larger one. The largest piece always stays.
Kept all_but_crumbs(const Mesh& mesh, const Volume& volume, double min_weight);

/// What is kept, less its flaps, and with the holes closed that a few unobserved voxels leave.
Mesh without_pinholes(const Mesh& mesh, const Kept& kept, float voxel_size, int threads);

}  // namespace voxweld::model
