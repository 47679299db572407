// What the stages of marching cubes share.
//
// They work on rows of eight voxels. A cube and the three edges that leave a voxel belong to that
// voxel, so every vertex has one owner. Rows are numbered in the order of their blocks' keys, which
// fixes the output's order.
#pragma once

#include "core/lanes.hpp"
#include "map/block_map.hpp"
#include "meshing/cube_table.hpp"

namespace voxweld {

inline constexpr int kBlockRows = kBlockSide * kBlockSide;
inline constexpr int kNeighbours = 27;

/// A link leads from a block to itself or to a neighbour: here, to the one that holds `voxel`.
template <class Int>
VOXWELD_INLINE Int link_to(Int rank, const Vec3<Int>& voxel) {
  const Vec3<Int> block = block_of(voxel);
  return rank * kNeighbours + 13 + block.x + 3 * block.y + 9 * block.z;
}

/// A binary search without branches, in at least one sorted key.
VOXWELD_INLINE int count_below(const Word64* keys, int count, Word64 key) {
  int low = 0;
  for (int size = count; size > 1; size -= size / 2)
    low += keys[low + size / 2] < key ? size / 2 : 0;
  return low + (keys[low] < key ? 1 : 0);
}

struct alignas(8) VertexEdge {
  std::int32_t row;
  std::int32_t bit;  ///< In the row's `edges`.
};

/// The meshing of some blocks. They go by rank here: their position in key order. One more rank
/// holds a blank block, which stands in for every missing neighbour.
struct MeshJob {
  BlockMap map;
  const CubeTable* table;
  const Voxel* blank_block;
  double voxel_size;
  std::int32_t min_weight;
  std::int32_t block_count;
  const BlockKey* keys;      ///< By rank.
  std::int32_t* numbers;     ///< By rank: the block's number in the map, or kNoBlock.
  std::int32_t* neighbours;  ///< By link: a rank.
  const Voxel** voxels;      ///< By link.
  /// This and the next three are by row. From the lowest, its bytes have a bit for each voxel that
  /// is observed, inside, and free: never seen within the truncation of a surface.
  std::int32_t* signs;
  std::uint8_t* cubes;   ///< A bit for each cube with triangles.
  std::uint32_t* edges;  ///< Bit 8 axis + x for each edge with a vertex.
  Word64* offsets;       ///< Vertices in the low half, triangles in the high: counts, then sums.
  std::int32_t vertex_count;
  VertexEdge* vertex_edges;
  Vec3f* vertices;
  Vec3f* normals;
  Vec3<std::uint8_t>* colors;
  Vec3i* triangles;

  VOXWELD_INLINE int blank_rank() const { return block_count; }

  VOXWELD_INLINE const Voxel* voxels_of(int rank) const {
    return rank == blank_rank() || numbers[rank] == kNoBlock ? blank_block
                                                             : map.voxels(numbers[rank]);
  }

  /// The row that holds a voxel, given within one block of block `rank`.
  VOXWELD_INLINE int row_of(int rank, const Vec3i& voxel) const {
    return neighbours[link_to(rank, voxel)] * kBlockRows + (index_in_block(voxel) >> 3);
  }

  /// The row that holds the voxel at (x, dy, dz) from the start of `row`.
  VOXWELD_INLINE int row_at(int row, int x, int dy, int dz) const {
    return row_of(row >> 6, {x, (row & 7) + dy, (row >> 3 & 7) + dz});
  }
};

}  // namespace voxweld
