// A coarse index of which blocks exist, so that a view can pass over most of a large map.
#pragma once

#include <unordered_map>
#include <vector>

#include "map/grid.hpp"

namespace voxweld {

/// A cube of 8x8x8 blocks. Chunks are to blocks as blocks are to voxels, and are keyed alike.
struct Chunk {
  static constexpr int kWords = kBlockVoxels / 32;

  BlockKey key;
  /// A bit for each block that exists.
  std::uint32_t blocks[kWords];

  VOXWELD_INLINE Vec3i block(int bit) const {
    return block_at(key) * kBlockSide + voxel_in_block(bit);
  }
};

struct NumberedChunk {
  std::uint32_t number;
  Chunk chunk;
};

/// The host's copy of the index. Its chunks are numbered from 0, and none is empty.
class ChunkTable {
 public:
  void insert(BlockKey block);
  /// The block is in the table.
  void erase(BlockKey block);

  [[nodiscard]] const std::vector<Chunk>& chunks() const { return chunks_; }
  /// Those that have changed since forget_changes().
  [[nodiscard]] std::vector<NumberedChunk> changes() const;
  [[nodiscard]] bool has_changes() const { return !changed_.empty(); }
  void forget_changes() { changed_.clear(); }

 private:
  void note_change(std::uint32_t number);

  std::vector<Chunk> chunks_;
  std::unordered_map<BlockKey, std::uint32_t> numbers_;
  std::vector<std::uint32_t> changed_;
};

}  // namespace voxweld
