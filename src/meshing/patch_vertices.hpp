// Gives each block of a mesh its own copy of the vertices that its triangles use, so that any run
// of blocks is a mesh by itself.
#pragma once

#include "meshing/mesh_job.hpp"

namespace voxweld {

struct PatchBlock {
  std::int32_t rank;
  /// The place of its patch's first block in the list.
  std::int32_t first;
  /// The patches before its own.
  std::int32_t patch;
};

/// Where a patch lies in an array that has `before` elements of the earlier ones. JAX computes only
/// with arrays that begin at a multiple of 16 bytes.
VOXWELD_INLINE std::size_t patch_start(Word64 before, int patch) {
  return (before + 15 * static_cast<Word64>(patch + 1)) / 16 * 16;
}

/// A triangle's corners among its block's vertices, which are numbered by their edges.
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
    // The edges lie in nine by nine rows of nine voxels. A table of all their numbers would have a
    // GPU set a gigabyte aside for its threads' stacks.
    constexpr int kSide = kBlockSide + 1;
    std::uint32_t used[kSide * kSide]{};
    const Vec3i block = block_at(job.keys[rank]);
    const auto mark = [&](int vertex) {
      const auto [row, bit] = job.vertex_edges[vertex];
      Vec3i voxel{bit & 7, row & 7, row >> 3 & 7};
      if (row >> 6 != rank) voxel = voxel + (block_at(job.keys[row >> 6]) - block) * kBlockSide;
      const int line = voxel.y + kSide * voxel.z;
      const int edge = voxel.x + kSide * (bit >> 3);
      used[line] |= 1U << edge;
      return static_cast<std::uint16_t>(line << 5 | edge);
    };
    for (int t = first; t < end; ++t) corners[t] = each(job.triangles[t], mark);

    std::uint16_t before[kSide * kSide];
    std::uint32_t vertices = 0;
    for (int line = 0; line < kSide * kSide; ++line) {
      before[line] = static_cast<std::uint16_t>(vertices);
      vertices += count_bits(used[line]);
    }
    const auto number_of = [&](int place) {
      const std::uint32_t earlier = used[place >> 5] & ((1U << (place & 31)) - 1);
      return static_cast<std::uint16_t>(before[place >> 5] + count_bits(earlier));
    };
    for (int t = first; t < end; ++t) corners[t] = each(corners[t], number_of);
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
    const Word64 of_patch = offsets[blocks[i].first];
    const Word64 in_patch = offsets[i] - of_patch;
    const std::size_t patch_vertex = patch_start(of_patch & 0xffffffff, blocks[i].patch);
    const auto copy = [&](int from, int number) {
      const int own = static_cast<int>(in_patch & 0xffffffff) + number;
      const std::size_t to = patch_vertex + own;
      vertices[to] = job.vertices[from];
      normals[to] = job.normals[from];
      if (colors != nullptr) colors[to] = job.colors[from];
      return own;
    };
    Vec3i* out = triangles + patch_start(of_patch >> 32, blocks[i].patch) + (in_patch >> 32);
    for (auto [t, end] = BlockTriangles(job, blocks[i].rank); t < end; ++t) {
      const Vec3i from = job.triangles[t];
      *out++ = {copy(from.x, corners[t].x), copy(from.y, corners[t].y), copy(from.z, corners[t].z)};
    }
  }
};

}  // namespace voxweld
