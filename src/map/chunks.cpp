#include "map/chunks.hpp"

#include <algorithm>

namespace voxweld {

void ChunkTable::insert(BlockKey block) {
  const Vec3i place = block_at(block);
  const BlockKey key = key_of(block_of(place));
  auto entry = numbers_.find(key);
  if (entry == numbers_.end()) {
    chunks_.push_back({key, {}});
    entry = numbers_.emplace(key, chunks_.size() - 1).first;
  }
  const int bit = index_in_block(place);
  chunks_[entry->second].blocks[bit / 32] |= 1U << bit % 32;
  note_change(entry->second);
}

void ChunkTable::erase(BlockKey block) {
  const Vec3i place = block_at(block);
  const BlockKey key = key_of(block_of(place));
  const std::uint32_t number = numbers_.at(key);
  Chunk& chunk = chunks_[number];
  const int bit = index_in_block(place);
  chunk.blocks[bit / 32] &= ~(1U << bit % 32);
  note_change(number);
  if (std::ranges::any_of(chunk.blocks, [](std::uint32_t word) { return word != 0; })) return;
  chunk = chunks_.back();
  numbers_[chunk.key] = number;
  numbers_.erase(key);
  chunks_.pop_back();
}

std::vector<NumberedChunk> ChunkTable::changes() const {
  std::vector<std::uint32_t> numbers = changed_;
  std::sort(numbers.begin(), numbers.end());
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  std::vector<NumberedChunk> changes;
  for (const std::uint32_t number : numbers) {
    if (number < chunks_.size()) changes.push_back({number, chunks_[number]});
  }
  return changes;
}

void ChunkTable::note_change(std::uint32_t number) {
  if (changed_.empty() || changed_.back() != number) changed_.push_back(number);
}

}  // namespace voxweld
