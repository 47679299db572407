#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "voxweld/array.hpp"
#include "voxweld/mesh.hpp"

// What a robot asks of a live map: see docs/robots.md.
namespace voxweld {

struct ClearanceOptions {
  /// Greater distances are given as this one. It is at most 512 cells.
  double max_distance = 2;
  /// Otherwise space that nothing has seen counts as an obstacle.
  bool unknown_is_free = false;
};

/// Distances at the centres of a box of cells.
struct ClearanceGrid {
  /// The centre of cell (0, 0, 0).
  std::array<double, 3> origin{};
  double cell_size = 0;
  std::array<int, 3> size{};
  /// Cell (x, y, z) is number x + size[0] (y + size[1] z).
  Array<float> distances;
};

/// The points that lie both in a box and in a ball, or all others. By default it is everywhere.
struct Region {
  static constexpr double kFar = std::numeric_limits<double>::infinity();

  std::array<double, 3> low{-kFar, -kFar, -kFar};
  std::array<double, 3> high{kFar, kFar, kFar};
  std::array<double, 3> center{};
  double radius = kFar;
  bool outside = false;
};

/// Patch (x, y, z) is the cube of 32 voxels that begins at 32 (x, y, z).
using PatchKey = std::array<std::int32_t, 3>;

struct MeshPatch {
  PatchKey key;
  Mesh mesh;
};

struct MeshUpdates {
  /// The one to ask from next.
  std::uint64_t revision = 0;
  /// Drop every patch that you hold: `changed` lists all that there are.
  bool starts_over = false;
  std::vector<MeshPatch> changed;
  /// These have no triangles now. Some never had any.
  std::vector<PatchKey> removed;
};

}  // namespace voxweld
