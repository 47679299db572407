// The last stages of marching cubes for patches. Each block gets its own copy of the vertices that
// its triangles use, so that any run of blocks is a mesh by itself.
//
// Those vertices' edges leave nine by nine lines of nine voxels. Lines are numbered by their
// block's place among the sorted members.
#pragma once

#include "meshing/marching_cubes.hpp"
#include "meshing/patch_blocks.hpp"

namespace voxweld {

inline constexpr int kLineVoxels = kBlockSide + 1;
inline constexpr int kBlockLines = kLineVoxels * kLineVoxels;

/// Where a patch lies in an array that has `before` elements of the earlier ones. JAX computes only
/// with arrays that begin at a multiple of 16 bytes.
VOXWELD_INLINE std::size_t patch_start(Word64 before, std::size_t patch) {
  return (before + 15 * (patch + 1)) / 16 * 16;
}

struct PatchJob {
  MeshJob mesh;
  const BlockKey* patches;
  const PatchMember* members;
  std::int32_t member_count;
  std::int32_t* ranks;    ///< By member.
  std::uint32_t* edges;   ///< By line: bit 9 axis + x for each edge with a vertex.
  Word64* offsets;        ///< By line, and one more. As MeshJob's.
  Word64* patch_offsets;  ///< By patch, and one more: that of its first line.

  VOXWELD_INLINE std::size_t lines_before(int member) const {
    return static_cast<std::size_t>(member) * kBlockLines;
  }
};

struct RankMembers {
  std::uint32_t count;
  PatchJob job;

  VOXWELD_INLINE void operator()(std::uint32_t i) const {
    const BlockKey key = key_of(block_of_member(job.members[i], job.patches));
    job.ranks[i] = count_below(job.mesh.keys, job.mesh.block_count, key);
    if (i == 0) job.offsets[job.lines_before(job.member_count)] = 0;
  }
};

/// Over the lines of each member.
struct CountLines {
  PatchJob job;

  VOXWELD_INLINE void operator()(int line, int member) const {
    const MeshJob& mesh = job.mesh;
    const int rank = job.ranks[member];
    const int y = line % kLineVoxels, z = line / kLineVoxels;
    const auto cubes_at = [&](int row_y, int row_z) -> std::uint32_t {
      return ((row_y | row_z) & ~7) == 0 ? mesh.cubes[rank * kBlockRows + row_y + 8 * row_z] : 0;
    };
    const std::uint32_t own = cubes_at(y, z);
    const std::uint32_t along_y = own | cubes_at(y, z - 1);
    const std::uint32_t along_z = own | cubes_at(y - 1, z);
    const std::uint32_t along_x = along_y | along_z | cubes_at(y - 1, z - 1);
    std::uint32_t edges = 0;
    if (along_x != 0) {
      const std::uint32_t crossed = mesh.edges[mesh.row_of(rank, {0, y, z})];
      const std::uint32_t beyond = mesh.edges[mesh.row_of(rank, {kBlockSide, y, z})];
      const auto used = [&](int axis, std::uint32_t cubes) {
        const std::uint32_t nine = (crossed >> 8 * axis & 0xff) | (beyond >> 8 * axis & 1) << 8;
        return (nine & cubes) << kLineVoxels * axis;
      };
      edges = used(0, along_x) | used(1, along_y | along_y << 1) | used(2, along_z | along_z << 1);
    }
    const std::size_t index = job.lines_before(member) + line;
    job.edges[index] = edges;
    job.offsets[index] =
        (own != 0 ? mesh.offsets[rank * kBlockRows + y + 8 * z] : 0) + count_bits(edges);
  }
};

struct FindPatchOffsets {
  std::uint32_t count;
  PatchJob job;

  VOXWELD_INLINE void operator()(std::uint32_t patch) const {
    const int first = count_below(job.members, job.member_count, PatchMember{patch} << kMemberBits);
    job.patch_offsets[patch] = job.offsets[job.lines_before(first)];
  }
};

/// Over the lines of each member. It is their ListVertices and EmitTriangles.
struct EmitLines {
  PatchJob job;

  VOXWELD_INLINE void operator()(int line, int member) const {
    const std::size_t index = job.lines_before(member) + line;
    const Word64 offset = job.offsets[index];
    if (job.offsets[index + 1] == offset) return;
    const MeshJob& mesh = job.mesh;
    const int rank = job.ranks[member];
    const int y = line % kLineVoxels, z = line / kLineVoxels;
    const std::size_t patch = job.members[member] >> kMemberBits;
    const Word64 of_patch = job.patch_offsets[patch];
    const Word64 in_patch = offset - of_patch;

    VertexEdge* vertex =
        mesh.vertex_edges + patch_start(of_patch & 0xffffffff, patch) + (in_patch & 0xffffffff);
    const int row = mesh.row_of(rank, {0, y, z});
    const int next_row = mesh.row_of(rank, {kBlockSide, y, z});
    for (std::uint32_t left = job.edges[index]; left != 0; left &= left - 1) {
      const int axis = lowest_bit(left) / kLineVoxels, x = lowest_bit(left) % kLineVoxels;
      *vertex++ = {x < kBlockSide ? row : next_row, 8 * axis + (x & 7)};
    }
    if ((job.offsets[index + 1] - offset) >> 32 == 0) return;

    int first_vertices[4];
    std::uint32_t edges[4];
    VOXWELD_UNROLL
    for (int i = 0; i < 4; ++i) {
      const std::size_t owner = index + (i & 1) + std::size_t{kLineVoxels} * (i >> 1);
      first_vertices[i] = static_cast<int>((job.offsets[owner] - of_patch) & 0xffffffff);
      edges[i] = job.edges[owner];
    }
    emit_triangles(mesh, row,
                   mesh.triangles + patch_start(of_patch >> 32, patch) + (in_patch >> 32),
                   [&](int x, int owner, int axis) {
                     const std::uint32_t earlier = (1U << (kLineVoxels * axis + x)) - 1;
                     return first_vertices[owner] + count_bits(edges[owner] & earlier);
                   });
  }
};

}  // namespace voxweld
