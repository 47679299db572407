// Marching cubes on rows of eight voxels, each row's signs held as bits.
//
// A cube and the three edges that leave a voxel belong to that voxel, so every vertex has one
// owner. Rows are numbered in the order of their blocks' keys, which fixes the output's order.
#pragma once

#include "surface/cube_table.hpp"
#include "volume/block_map.hpp"

namespace voxweld {

inline constexpr int kBlockRows = kBlockSide * kBlockSide;
inline constexpr int kNeighbours = 27;

struct alignas(4) RowSigns {
  std::uint8_t observed;
  std::uint8_t inside;
  std::uint8_t free;  ///< Never seen within the truncation of a surface.
};

/// The meshing of all blocks. Blocks go by rank here: their position in key order.
struct MeshJob {
  BlockMap map;
  const CubeTable* table;
  double voxel_size;
  std::int32_t min_weight;
  const BlockKey* keys;      ///< By rank.
  std::int32_t* numbers;     ///< By rank: the block's number in the map.
  std::int32_t* ranks;       ///< By number.
  std::int32_t* neighbours;  ///< kNeighbours ranks for each rank, or kNoBlock.
  RowSigns* signs;           ///< The rest are by row.
  std::uint8_t* cubes;       ///< A bit for each cube with triangles.
  std::uint32_t* edges;      ///< Bit 8 axis + x for each edge with a vertex.
  Word64* offsets;  ///< Vertices in the low half, triangles in the high: counts, then sums.
  std::uint64_t* vertex_edges;  ///< By vertex: 32 row + its bit in `edges`.
  Vec3f* vertices;
  Vec3f* normals;
  Vec3<std::uint8_t>* colors;
  Vec3i* triangles;

  /// The rank of the block that holds a voxel, given within one block of block `rank`.
  VOXWELD_INLINE int rank_at(int rank, const Vec3i& voxel) const {
    const Vec3i block = block_of(voxel);
    return neighbours[rank * kNeighbours + 13 + block.x + 3 * block.y + 9 * block.z];
  }

  /// The row that holds the voxel at (x, dy, dz) from the start of `row`, or -1.
  VOXWELD_INLINE int row_at(std::uint32_t row, int x, int dy, int dz) const {
    const Vec3i voxel{x, static_cast<int>(row & 7) + dy, static_cast<int>(row >> 3 & 7) + dz};
    const int rank = rank_at(static_cast<int>(row / kBlockRows), voxel);
    return rank == kNoBlock ? -1 : rank * kBlockRows + index_in_block(voxel) / kBlockSide;
  }
};

/// The signs of nine voxels in each of the four rows that a row's cubes touch.
struct CubeRows {
  std::uint32_t observed[4], inside[4], free[4];

  VOXWELD_INLINE CubeRows(const MeshJob& job, std::uint32_t row) {
    VOXWELD_UNROLL
    for (int i = 0; i < 4; ++i) {
      const int own_row = job.row_at(row, 0, i & 1, i >> 1);
      const int next_row = job.row_at(row, kBlockSide, i & 1, i >> 1);
      const RowSigns own = own_row >= 0 ? job.signs[own_row] : RowSigns{};
      const RowSigns next = next_row >= 0 ? job.signs[next_row] : RowSigns{};
      observed[i] = own.observed | next.observed << kBlockSide;
      inside[i] = own.inside | next.inside << kBlockSide;
      free[i] = own.free | next.free << kBlockSide;
    }
  }

  /// The cubes that are wholly observed and hold a surface. A sign change from a free voxel is no
  /// surface: it is the side of the shadow behind an outline.
  VOXWELD_INLINE std::uint32_t with_surface() const {
    const std::uint32_t seen = observed[0] & observed[1] & observed[2] & observed[3];
    const std::uint32_t some = inside[0] | inside[1] | inside[2] | inside[3];
    const std::uint32_t all = inside[0] & inside[1] & inside[2] & inside[3];
    std::uint32_t shadow = 0;
    VOXWELD_UNROLL
    for (int i = 0; i < 4; ++i) {
      const std::uint32_t across = free[i] & (inside[i ^ 1] | inside[i ^ 2]);
      shadow |= across | across >> 1 | (free[i] & inside[i] >> 1) | (inside[i] & free[i] >> 1);
    }
    return seen & seen >> 1 & (some | some >> 1) & ~(all & all >> 1) & ~shadow & 0xff;
  }

  VOXWELD_INLINE std::uint32_t corners_inside(int x) const {
    return (inside[0] >> x & 3) | (inside[1] >> x & 3) << 2 | (inside[2] >> x & 3) << 4 |
           (inside[3] >> x & 3) << 6;
  }
};

struct MeshStage {
  std::uint32_t count;
  MeshJob job;
};

struct RankBlocks : MeshStage {
  VOXWELD_INLINE void operator()(std::uint32_t rank) const {
    const int number = job.map.find(block_at(job.keys[rank]));
    job.numbers[rank] = number;
    job.ranks[number] = static_cast<int>(rank);
  }
};

struct LinkNeighbours : MeshStage {
  VOXWELD_INLINE void operator()(std::uint32_t index) const {
    const auto side = static_cast<int>(index % kNeighbours);
    const Vec3i offset{side % 3 - 1, side / 3 % 3 - 1, side / 9 - 1};
    const int number = job.map.find(block_at(job.keys[index / kNeighbours]) + offset);
    job.neighbours[index] = number == kNoBlock ? kNoBlock : job.ranks[number];
  }
};

struct ReadSigns : MeshStage {
  VOXWELD_INLINE void operator()(std::uint32_t row) const {
    struct alignas(16) Row {
      Voxel voxels[kBlockSide];
    };
    const Row own = reinterpret_cast<const Row*>(
        job.map.voxels(job.numbers[row / kBlockRows]))[row % kBlockRows];
    RowSigns signs{};
    VOXWELD_UNROLL
    for (int x = 0; x < kBlockSide; ++x) {
      const Voxel& voxel = own.voxels[x];
      signs.observed |= (voxel.weight >= job.min_weight ? 1 : 0) << x;
      signs.inside |= (voxel.sum < 0 ? 1 : 0) << x;
      signs.free |= (voxel.sum == voxel.weight * kDistanceSteps ? 1 : 0) << x;
    }
    job.signs[row] = signs;
  }
};

struct FindCubes : MeshStage {
  VOXWELD_INLINE void operator()(std::uint32_t row) const {
    std::uint32_t cubes = 0;
    std::uint32_t crossed = 0;
    Word64 triangles = 0;
    if (job.signs[row].observed != 0) {
      const CubeRows rows(job, row);
      const std::uint32_t* inside = rows.inside;
      cubes = rows.with_surface();
      crossed = ((inside[0] ^ inside[0] >> 1) & 0xff) | ((inside[0] ^ inside[1]) & 0xff) << 8 |
                ((inside[0] ^ inside[2]) & 0xff) << 16;
      for (std::uint32_t left = cubes; left != 0; left &= left - 1) {
        triangles += job.table->cases[rows.corners_inside(lowest_bit(left))].triangles;
      }
    }
    job.cubes[row] = static_cast<std::uint8_t>(cubes);
    job.edges[row] = crossed;
    job.offsets[row] = triangles << 32;
  }
};

/// Keeps the crossed edges that some cube uses.
struct FindVertices : MeshStage {
  VOXWELD_INLINE void operator()(std::uint32_t row) const {
    if (job.edges[row] == 0) return;
    const auto cubes_at = [&](int x, int dy, int dz) -> std::uint32_t {
      const int other = job.row_at(row, x, dy, dz);
      return other >= 0 ? job.cubes[other] : 0;
    };
    const auto with_previous = [&](std::uint32_t cubes, int dy, int dz) {
      return (cubes | cubes << 1 | cubes_at(-1, dy, dz) >> 7) & 0xff;
    };
    const std::uint32_t own = job.cubes[row];
    const std::uint32_t y_before = cubes_at(0, -1, 0);
    const std::uint32_t z_before = cubes_at(0, 0, -1);
    const std::uint32_t beside = with_previous(own, 0, 0);
    const std::uint32_t used = (own | y_before | z_before | cubes_at(0, -1, -1)) |
                               (beside | with_previous(z_before, 0, -1)) << 8 |
                               (beside | with_previous(y_before, -1, 0)) << 16;
    job.edges[row] &= used;
    job.offsets[row] += count_bits(job.edges[row]);
  }
};

/// Writes a row's triangles, and says which edge each of its vertices is on.
struct EmitRows : MeshStage {
  VOXWELD_INLINE void operator()(std::uint32_t row) const {
    auto vertex = static_cast<std::uint32_t>(job.offsets[row]);
    for (std::uint32_t left = job.edges[row]; left != 0; left &= left - 1) {
      job.vertex_edges[vertex++] = std::uint64_t{row} * 32 + lowest_bit(left);
    }
    if (job.cubes[row] == 0) return;

    const CubeRows rows(job, row);
    Vec3i* triangle = job.triangles + (job.offsets[row] >> 32);
    for (std::uint32_t left = job.cubes[row]; left != 0; left &= left - 1) {
      const int x = lowest_bit(left);
      const CubeCase& shape = job.table->cases[rows.corners_inside(x)];
      for (int i = 0; i < 3 * shape.triangles; i += 3) {
        *triangle++ = {vertex_on(row, x, shape.edges[i]), vertex_on(row, x, shape.edges[i + 1]),
                       vertex_on(row, x, shape.edges[i + 2])};
      }
    }
  }

  VOXWELD_INLINE int vertex_on(std::uint32_t row, int cube_x, int edge) const {
    const Vec3i corner = corner_offset(edge & 7);
    const int x = cube_x + corner.x;
    const int owner = job.row_at(row, x, corner.y, corner.z);
    const std::uint32_t earlier = (1U << ((edge & ~7) + (x & 7))) - 1;
    return static_cast<int>(job.offsets[owner] & 0xffffffff) +
           count_bits(job.edges[owner] & earlier);
  }
};

struct EmitVertices : MeshStage {
  VOXWELD_INLINE void operator()(std::uint32_t vertex) const {
    const std::uint64_t edge = job.vertex_edges[vertex];
    const auto row = static_cast<int>(edge / 32);
    const int rank = row / kBlockRows;
    const Vec3i from{static_cast<int>(edge & 7), row & 7, row >> 3 & 7};
    const Vec3i axis = corner_offset(1 << (edge >> 3 & 3));
    const Vec3i to = from + axis;

    const float first = exact_distance(voxel_at(rank, from));
    const float second = exact_distance(voxel_at(rank, to));
    // Kept off the voxel's centre, where several vertices would coincide.
    const float share = clamped(first / (first - second), 1e-3F, 1 - 1e-3F);
    const Vec3d position = (block_at(job.keys[rank]) * kBlockSide + from).as<double>() +
                           (axis.as<float>() * share + Vec3f{0.5F, 0.5F, 0.5F}).as<double>();
    job.vertices[vertex] = (position * job.voxel_size).as<float>();

    const Vec3f slope =
        gradient(rank, from, first) * (1 - share) + gradient(rank, to, second) * share;
    job.normals[vertex] =
        normalized(dot(slope, slope) > 0 ? slope : axis.as<float>() * (second - first));
    if (job.colors != nullptr) job.colors[vertex] = color(rank, from, to, share);
  }

  VOXWELD_INLINE static float exact_distance(const Voxel& voxel) {
    return static_cast<float>(voxel.sum) / static_cast<float>(voxel.weight * kDistanceSteps);
  }

  VOXWELD_INLINE Voxel voxel_at(int rank, const Vec3i& voxel) const {
    const int holder = job.rank_at(rank, voxel);
    return holder == kNoBlock ? Voxel{}
                              : job.map.voxels(job.numbers[holder])[index_in_block(voxel)];
  }

  /// Central differences, or one-sided ones beside an unobserved voxel.
  VOXWELD_INLINE Vec3f gradient(int rank, const Vec3i& voxel, float distance) const {
    const auto along = [&](const Vec3i& step) {
      const Voxel before = voxel_at(rank, voxel - step);
      const Voxel after = voxel_at(rank, voxel + step);
      const float rise = (after.weight > 0 ? distance_of(after) : distance) -
                         (before.weight > 0 ? distance_of(before) : distance);
      return before.weight > 0 && after.weight > 0 ? 0.5F * rise : rise;
    };
    return {along({1, 0, 0}), along({0, 1, 0}), along({0, 0, 1})};
  }

  VOXWELD_INLINE Vec3<std::uint8_t> color(int rank, const Vec3i& from, const Vec3i& to,
                                          float share) const {
    constexpr std::uint8_t kUnseenGrey = 128;
    const VoxelColor a = job.map.colors(job.numbers[rank])[index_in_block(from)];
    const VoxelColor b = job.map.colors(job.numbers[job.rank_at(rank, to)])[index_in_block(to)];
    if (a.weight == 0 && b.weight == 0) return {kUnseenGrey, kUnseenGrey, kUnseenGrey};
    const float b_share = a.weight == 0 ? 1 : b.weight == 0 ? 0 : share;
    const auto mix = [&](float own, float other) {
      return static_cast<std::uint8_t>(
          lesser((own + (other - own) * b_share) / 256 + 0.5F, 255.0F));
    };
    return {mix(a.red, b.red), mix(a.green, b.green), mix(a.blue, b.blue)};
  }
};

}  // namespace voxweld
