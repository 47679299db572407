// Finds the cubes that hold a surface, and writes their triangles (Lorensen and Cline, 1987). The
// stages that are written over lanes take one row in each.
#pragma once

#include "meshing/mesh_job.hpp"

namespace voxweld {

/// The signs of nine voxels in each of the four rows that a row's cubes touch.
template <class Lanes>
struct CubeRows {
  using Int = typename Lanes::Int;
  Int observed[4], inside[4], free[4];

  /// For the rows of block `rank` from `first` on, which is a multiple of the lanes' count.
  VOXWELD_INLINE CubeRows(const MeshJob& job, int rank, int first) {
    const auto signs_at = [&](int x, int dy, int dz) __attribute__((always_inline)) {
      return Lanes::generate([&](int lane) __attribute__((always_inline)) {
        // Masked, so that the compiler sees which lanes share a neighbour.
        const int row = (first & -Lanes::kCount) | lane;
        return job.signs[job.row_of(rank, {x, (row & 7) + dy, (row >> 3 & 7) + dz})];
      });
    };
    VOXWELD_UNROLL
    for (int i = 0; i < 4; ++i) {
      const Int own = signs_at(0, i & 1, i >> 1);
      const Int next = signs_at(kBlockSide, i & 1, i >> 1);
      observed[i] = (own & 0xff) | (next & 1) << 8;
      inside[i] = (own >> 8 & 0xff) | (next & 0x100);
      free[i] = own >> 16 | (next >> 8 & 0x100);
    }
  }

  /// The cubes that are wholly observed and hold a surface. A sign change from a free voxel is no
  /// surface: it is the side of the shadow behind an outline.
  VOXWELD_INLINE Int with_surface() const {
    const Int seen = observed[0] & observed[1] & observed[2] & observed[3];
    const Int some = inside[0] | inside[1] | inside[2] | inside[3];
    const Int all = inside[0] & inside[1] & inside[2] & inside[3];
    Int shadow{};
    VOXWELD_UNROLL
    for (int i = 0; i < 4; ++i) {
      const Int across = free[i] & (inside[i ^ 1] | inside[i ^ 2]);
      shadow |= across | across >> 1 | (free[i] & inside[i] >> 1) | (inside[i] & free[i] >> 1);
    }
    return seen & seen >> 1 & (some | some >> 1) & ~(all & all >> 1) & ~shadow & 0xff;
  }

  /// The edges between observed voxels of unlike sign.
  VOXWELD_INLINE Int crossed_edges() const {
    const auto crossed = [&](Int other_observed, Int other_inside) {
      return observed[0] & other_observed & (inside[0] ^ other_inside) & 0xff;
    };
    return crossed(observed[0] >> 1, inside[0] >> 1) | crossed(observed[1], inside[1]) << 8 |
           crossed(observed[2], inside[2]) << 16;
  }

  VOXWELD_INLINE int corners_inside(int lane, int x) const {
    const auto pair = [&](int i) { return (Lanes::lane(inside[i], lane) >> x & 3) << 2 * i; };
    return pair(0) | pair(1) | pair(2) | pair(3);
  }
};

struct NumberBlocks {
  std::uint32_t count;
  MeshJob job;

  VOXWELD_INLINE void operator()(std::uint32_t rank) const {
    job.numbers[rank] = job.map.find(block_at(job.keys[rank]));
  }
};

/// Takes three neighbours at a time, which lie along x and so follow each other in key order.
/// Unlike the hash table, the sorted keys are met in order, so they stay in the cache on any map.
struct LinkNeighbours {
  static constexpr int kLines = kNeighbours / 3;
  std::uint32_t count;
  MeshJob job;

  VOXWELD_INLINE void operator()(std::uint32_t index) const {
    const auto own = static_cast<int>(index / kLines);
    const auto line = static_cast<int>(index % kLines);
    const int blank = job.blank_rank();
    Vec3i middle{};
    int next = blank;
    if (own != blank) {
      middle = block_at(job.keys[own]) + Vec3i{0, line % 3 - 1, line / 3 - 1};
      if (within_limits(middle)) next = count_below(job.keys, blank, key_of(middle) - 1);
    }
    for (int x = -1; x <= 1; ++x) {
      const bool follows = next != blank && job.keys[next] == key_of(middle) + x;
      const int rank = follows && within_limits(middle + Vec3i{x, 0, 0}) ? next : blank;
      job.neighbours[3 * index + 1 + x] = rank;
      job.voxels[3 * index + 1 + x] = job.voxels_of(rank);
      next += follows ? 1 : 0;
    }
  }
};

struct ReadSigns {
  MeshJob job;

  template <class Lanes>
  VOXWELD_INLINE void run(int first, int rank) const {
    // Whole rows, in whole packs.
    constexpr int kRowsAtOnce = (Lanes::kCount + kBlockSide - 1) / kBlockSide;
    const auto* const voxels =
        static_cast<const Voxel*>(__builtin_assume_aligned(job.voxels_of(rank), 16));
    for (int row = first; row < first + Lanes::kCount; row += kRowsAtOnce) {
      std::uint32_t observed = 0;
      std::uint32_t inside = 0;
      std::uint32_t free = 0;
      VOXWELD_UNROLL
      for (int x = 0; x < kRowsAtOnce * kBlockSide; x += Lanes::kCount) {
        const auto [sum, weight] = Lanes::load(voxels + row * kBlockSide + x);
        observed |= Lanes::bits(weight >= job.min_weight) << x;
        inside |= Lanes::bits(sum < 0) << x;
        free |= Lanes::bits(sum == weight * kDistanceSteps) << x;
      }
      for (int i = 0; i < kRowsAtOnce; ++i) {
        const auto own = [&](std::uint32_t bits) { return bits >> kBlockSide * i & 0xff; };
        job.signs[rank * kBlockRows + row + i] =
            static_cast<std::int32_t>(own(observed) | own(inside) << 8 | own(free) << 16);
      }
    }
  }
};

struct FindCubes {
  MeshJob job;

  template <class Lanes>
  VOXWELD_INLINE void run(int first, int rank) const {
    const int row = rank * kBlockRows + first;
    const CubeRows<Lanes> rows(job, rank, first);
    const auto cubes = rows.with_surface();
    const auto crossed = rows.crossed_edges();
    for (int i = 0; i < Lanes::kCount; ++i) {
      job.cubes[row + i] = static_cast<std::uint8_t>(Lanes::lane(cubes, i));
      job.edges[row + i] = Lanes::lane(crossed, i);
      job.offsets[row + i] = 0;
    }
    for (std::uint32_t lanes = Lanes::bits(cubes != 0); lanes != 0; lanes &= lanes - 1) {
      const int i = lowest_bit(lanes);
      Word64 triangles = 0;
      for (std::uint32_t left = Lanes::lane(cubes, i); left != 0; left &= left - 1) {
        triangles += job.table->cases[rows.corners_inside(i, lowest_bit(left))].triangles;
      }
      job.offsets[row + i] = triangles << 32;
    }
  }
};

/// Calls `visit(row)` for those of a pack's rows that `flags` marks.
template <class Lanes, class Flag, class Visit>
VOXWELD_INLINE void for_marked_rows(const Flag* flags, int first_row, Visit visit) {
  // As bits, since a branch for each row would be hard to predict.
  std::uint32_t marked = 0;
  for (int i = 0; i < Lanes::kCount; ++i) marked |= (flags[first_row + i] != 0 ? 1U : 0U) << i;
  for (; marked != 0; marked &= marked - 1) visit(first_row + lowest_bit(marked));
}

/// Keeps the crossed edges that some cube uses.
struct FindVertices {
  MeshJob job;

  template <class Lanes>
  VOXWELD_INLINE void run(int first, int rank) const {
    for_marked_rows<Lanes>(job.edges, rank * kBlockRows + first, [&](int row) {
      job.edges[row] &= used_edges(row);
      job.offsets[row] += count_bits(job.edges[row]);
    });
  }

  VOXWELD_INLINE std::uint32_t used_edges(int row) const {
    const auto cubes_at = [&](int x, int dy, int dz) -> std::uint32_t {
      return job.cubes[job.row_at(row, x, dy, dz)];
    };
    const auto with_previous = [&](std::uint32_t cubes, int dy, int dz) {
      return (cubes | cubes << 1 | cubes_at(-1, dy, dz) >> 7) & 0xff;
    };
    const std::uint32_t own = job.cubes[row];
    const std::uint32_t y_before = cubes_at(0, -1, 0);
    const std::uint32_t z_before = cubes_at(0, 0, -1);
    const std::uint32_t beside = with_previous(own, 0, 0);
    return (own | y_before | z_before | cubes_at(0, -1, -1)) |
           (beside | with_previous(z_before, 0, -1)) << 8 |
           (beside | with_previous(y_before, -1, 0)) << 16;
  }
};

/// Writes a row's triangles from `triangle` on. `vertex_at(x, i, axis)` gives the vertex on the
/// edge that leaves voxel x, from 0 to 8, of the i-th of its CubeRows.
template <class VertexAt>
VOXWELD_INLINE void emit_triangles(const MeshJob& job, int row, Vec3i* triangle,
                                   VertexAt vertex_at) {
  const CubeRows<OneLane> rows(job, row >> 6, row & 63);
  for (std::uint32_t left = job.cubes[row]; left != 0; left &= left - 1) {
    const int x = lowest_bit(left);
    const auto vertex_on = [&](int edge) {
      return vertex_at(x + (edge & 1), edge >> 1 & 3, edge >> 3);
    };
    const CubeCase& shape = job.table->cases[rows.corners_inside(0, x)];
    for (int i = 0; i < 3 * shape.triangles; i += 3) {
      *triangle++ = {vertex_on(shape.edges[i]), vertex_on(shape.edges[i + 1]),
                     vertex_on(shape.edges[i + 2])};
    }
  }
}

/// Says which edge each of a row's vertices is on.
struct ListVertices {
  MeshJob job;

  template <class Lanes>
  VOXWELD_INLINE void run(int first, int rank) const {
    for_marked_rows<Lanes>(job.edges, rank * kBlockRows + first, [&](int row) {
      VertexEdge* vertex = job.vertex_edges + (job.offsets[row] & 0xffffffff);
      for (std::uint32_t left = job.edges[row]; left != 0; left &= left - 1) {
        *vertex++ = {row, lowest_bit(left)};
      }
    });
  }
};

struct EmitTriangles {
  MeshJob job;

  template <class Lanes>
  VOXWELD_INLINE void run(int first, int rank) const {
    for_marked_rows<Lanes>(job.cubes, rank * kBlockRows + first, [&](int row) { emit_cubes(row); });
  }

  VOXWELD_INLINE void emit_cubes(int row) const {
    // Entry 2 i is for the i-th of its CubeRows, and the next for the row that goes on from it in
    // x.
    int first_vertices[8];
    std::uint32_t edges[8];
    VOXWELD_UNROLL
    for (int i = 0; i < 8; ++i) {
      const int owner = job.row_at(row, (i & 1) * kBlockSide, i >> 1 & 1, i >> 2);
      first_vertices[i] = static_cast<int>(job.offsets[owner] & 0xffffffff);
      edges[i] = job.edges[owner];
    }
    emit_triangles(job, row, job.triangles + (job.offsets[row] >> 32), [&](int x, int i, int axis) {
      const int owner = 2 * i | x >> 3;
      const std::uint32_t earlier = (1U << (8 * axis + (x & 7))) - 1;
      return first_vertices[owner] + count_bits(edges[owner] & earlier);
    });
  }
};

}  // namespace voxweld
