// Keeps a map's BlockIndex.
#pragma once

#include <algorithm>
#include <span>

#include "map/select.hpp"
#include "map/visible.hpp"

namespace voxweld {

struct StoreChunks {
  std::uint32_t count;
  const NumberedChunk* changes;
  Chunk* chunks;

  VOXWELD_INLINE void operator()(std::uint32_t i) const {
    chunks[changes[i].number] = changes[i].chunk;
  }
};

/// Blocks enter their chunks many at a time, and only when a view needs the index. So adding a
/// block costs nothing extra, and a small map has no chunks at all.
template <Executor E>
class BlockIndexer {
 public:
  explicit BlockIndexer(E& executor) : executor_(executor) {}

  /// Valid until the map next changes. Not for use while blocks are being added.
  BlockIndex index(const BlockMap& map) {
    const auto count = static_cast<std::size_t>(map.count);
    // Chunks cost a loop of their own, which a map must be several times larger to repay.
    if (count - indexed_ > (indexed_ == 0 ? 8 : 1) * E::kCheapSteps) enter_newest(map);
    if (table_.has_changes()) upload();
    return {chunks_.data(), static_cast<std::uint32_t>(table_.chunks().size()), map.keys + indexed_,
            static_cast<std::uint32_t>(count - indexed_)};
  }

  /// Call before these blocks are erased, since that gives others their numbers.
  void erase(const BlockMap& map, std::span<const NumberedBlock> blocks) {
    if (indexed_ == 0) return;
    enter_newest(map);
    for (const NumberedBlock& block : blocks) table_.erase(block.key);
    indexed_ -= blocks.size();
  }

 private:
  void enter_newest(const BlockMap& map) {
    std::vector<BlockKey> keys(static_cast<std::size_t>(map.count) - indexed_);
    executor_.download(keys.data(), map.keys + indexed_, keys.size());
    for (const BlockKey key : keys) table_.insert(key);
    indexed_ += keys.size();
  }

  void upload() {
    const std::vector<Chunk>& all = table_.chunks();
    if (all.size() > chunks_.size()) {
      chunks_ = executor_.template allocate<Chunk>(2 * all.size());
      executor_.upload(chunks_.data(), all.data(), all.size());
    } else {
      const std::vector<NumberedChunk> changes = table_.changes();
      const auto own = executor_.receive(std::span(changes), Memory::host, nullptr);
      executor_.for_each(
          StoreChunks{static_cast<std::uint32_t>(own.size()), own.data(), chunks_.data()});
    }
    table_.forget_changes();
  }

  E& executor_;
  /// The blocks with lower numbers are in the chunks.
  std::size_t indexed_ = 0;
  ChunkTable table_;
  Array<Chunk> chunks_;
};

}  // namespace voxweld
