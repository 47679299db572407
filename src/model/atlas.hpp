// Lays a mesh flat: charts of triangles that face much the same way, each projected along that way.
#pragma once

#include <vector>

#include "model/geometry.hpp"

namespace voxweld::model {

/// A triangle's texels: those that it covers, and a share of the gutter round its chart.
struct Patch {
  /// Of the atlas's row y, from `left` to before `right`.
  struct Run {
    std::int32_t y, left, right;
  };

  /// The place in the atlas of the triangle's first corner.
  float u = 0, v = 0;
  /// A texel to the right, and one down, in the triangle's plane.
  Vec3f right{}, down{};
  std::size_t first_run = 0;
  std::size_t runs = 0;
};

struct Atlas {
  int width = 0;
  int height = 0;
  /// As in Texture.
  std::vector<std::array<float, 2>> coordinates;
  std::vector<Triangle> triangles;
  /// One for each triangle. No two share a texel.
  std::vector<Patch> patches;
  std::vector<Patch::Run> runs;
};

/// `resolutions` has the texels to a metre that each triangle should get. All get fewer if that is
/// needed to fit `max_side`. Throws Error if even the gutters do not fit.
Atlas lay_out(const Mesh& mesh, const std::vector<float>& resolutions, int max_side);

}  // namespace voxweld::model
