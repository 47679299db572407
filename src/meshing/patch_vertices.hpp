// Gives each block of a mesh its own copy of the vertices that its triangles use, so that any run
// of blocks is a mesh by itself.
#pragma once

#include "meshing/mesh_job.hpp"

namespace voxweld {

struct PatchBlock {
  std::int32_t rank;
  /// The place of its patch's first block in the list.
  std::int32_t first;
};

/// A triangle's corners among its block's vertices, which are numbered as they first come.
using BlockCorners = Vec3<std::uint16_t>;

struct BlockTriangles {
  VOXWELD_INLINE BlockTriangles(const MeshJob& job, int rank)
      : first(static_cast<int>(job.offsets[rank * kBlockRows] >> 32)),
        end(static_cast<int>(job.offsets[(rank + 1) * kBlockRows] >> 32)) {}

  int first, end;
};

/// Over the listed blocks and one more, whose offsets become the totals.
struct NumberPatchVertices {
  std::uint32_t count;
  MeshJob job;
  const PatchBlock* blocks;
  BlockCorners* corners;
  Word64* offsets;  ///< As MeshJob's.

  VOXWELD_INLINE void operator()(std::uint32_t i) const {
    offsets[i] = 0;
    if (i + 1 == count) return;
    const int rank = blocks[i].rank;
    const auto [first, end] = BlockTriangles(job, rank);
    if (first == end) return;
    // The edges lie in nine by nine rows of nine voxels.
    constexpr int kSide = kBlockSide + 1;
    std::uint32_t is_numbered[kSide * kSide]{};
    std::uint16_t numbers[kSide * kSide][3 * kSide];
    std::uint16_t vertices = 0;
    const Vec3i block = block_at(job.keys[rank]);
    const auto number_of = [&](int vertex) {
      const auto [row, bit] = job.vertex_edges[vertex];
      Vec3i voxel{bit & 7, row & 7, row >> 3 & 7};
      if (row >> 6 != rank) voxel = voxel + (block_at(job.keys[row >> 6]) - block) * kBlockSide;
      const int line = voxel.y + kSide * voxel.z;
      const int edge = voxel.x + kSide * (bit >> 3);
      if ((is_numbered[line] >> edge & 1) == 0) numbers[line][edge] = vertices++;
      is_numbered[line] |= 1U << edge;
      return numbers[line][edge];
    };
    for (int t = first; t < end; ++t) {
      const Vec3i triangle = job.triangles[t];
      corners[t] = {number_of(triangle.x), number_of(triangle.y), number_of(triangle.z)};
    }
    offsets[i] = static_cast<Word64>(end - first) << 32 | vertices;
  }
};

struct EmitPatches {
  std::uint32_t count;
  MeshJob job;
  const PatchBlock* blocks;
  const BlockCorners* corners;
  const Word64* offsets;
  Vec3f* vertices;
  Vec3f* normals;
  Vec3<std::uint8_t>* colors;
  Vec3i* triangles;

  VOXWELD_INLINE void operator()(std::uint32_t i) const {
    const auto first_vertex = static_cast<int>(offsets[i] & 0xffffffff);
    const auto patch_vertex = static_cast<int>(offsets[blocks[i].first] & 0xffffffff);
    const auto copy = [&](int from, int number) {
      const int to = first_vertex + number;
      vertices[to] = job.vertices[from];
      normals[to] = job.normals[from];
      if (colors != nullptr) colors[to] = job.colors[from];
      return to - patch_vertex;
    };
    Vec3i* out = triangles + (offsets[i] >> 32);
    for (auto [t, end] = BlockTriangles(job, blocks[i].rank); t < end; ++t) {
      const Vec3i from = job.triangles[t];
      *out++ = {copy(from.x, corners[t].x), copy(from.y, corners[t].y), copy(from.z, corners[t].z)};
    }
  }
};

}  // namespace voxweld
