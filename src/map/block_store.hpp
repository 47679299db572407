// Owns the map's memory, and grows it.
#pragma once

#include <algorithm>
#include <bit>
#include <string>
#include <utility>
#include <vector>

#include "core/joined.hpp"
#include "device/executor.hpp"
#include "map/block_map.hpp"
#include "voxweld/error.hpp"

namespace voxweld {

/// Enters the existing blocks into an empty table.
struct Rehash {
  std::uint32_t count;
  BlockMap map;

  VOXWELD_INLINE void operator()(std::uint32_t block) const {
    bool is_new = false;
    map.locate(block_at(map.keys[block]), true, is_new)->block = static_cast<int>(block);
  }
};

/// What the stores of one map may take together.
struct MemoryCap {
  /// 0 sets none.
  std::size_t max_bytes = 0;
  std::size_t used_bytes = 0;
};

template <Executor E>
class BlockStore {
 public:
  BlockStore(E& executor, std::size_t initial_blocks, MemoryCap& cap)
      : executor_(executor), cap_(cap), counters_(executor.template allocate<PassCounters>(2)) {
    // Near a cap, room that is not needed yet could be what colour needs later.
    grow_to(affordable(std::min(initial_blocks, kMaxBlocks), true) ? initial_blocks : 1);
  }

  [[nodiscard]] BlockMap view() const {
    return {slots_.data(),
            static_cast<std::uint32_t>(slots_.size() - 1),
            static_cast<std::int32_t>(count_),
            static_cast<std::int32_t>(keys_.size()),
            has_color_,
            keys_.data(),
            revisions_.data(),
            revision_ + 1,
            page_table_.data(),
            pending_.data(),
            counters_.data() + parity_};
  }

  /// Passes alternate between two sets of counters, so that each can clear the next one's at no
  /// cost.
  [[nodiscard]] PassCounters* next_counters() const { return counters_.data() + (parity_ ^ 1); }

  [[nodiscard]] const std::vector<Page>& pages() const { return pages_; }
  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::size_t capacity() const { return keys_.size(); }
  [[nodiscard]] std::size_t bytes() const { return bytes_for(keys_.size(), has_color_); }

  [[nodiscard]] Revision revision() const { return revision_; }
  /// Call once blocks have been stamped with the view's `next_revision`.
  void advance_revision() { ++revision_; }

  /// Ends a pass. If it overflowed, this undoes it, grows the map and returns false: replay it.
  [[nodiscard]] bool commit(const PassCounters& counters) {
    parity_ ^= 1;
    if (counters.overflow == 0) {
      count_ += counters.created;
      return true;
    }
    rehash();
    const std::size_t capacity = keys_.size();
    grow_to(std::max(count_ + counters.created, capacity + std::max(capacity / 2, kMinGrowth)));
    return false;
  }

  /// A whole pass of the loop that `requests(view)` gives, with all the growth that it needs.
  template <class Requests>
  PassCounters request(Requests requests) {
    PassCounters counters{};
    do {
      executor_.zero(next_counters(), 1);
      executor_.for_each(requests(view()));
      executor_.download(&counters, view().counters, 1);
    } while (!commit(counters));
    return counters;
  }

  /// Forgets whatever a pass that was cut short by an exception left in the table.
  void abandon_pass() {
    executor_.zero(counters_.data(), counters_.size());
    rehash();
  }

  /// Call once `erased` blocks have left tombstones, and the rest have closed ranks.
  void shrink(std::size_t erased) {
    count_ -= erased;
    tombstones_ += erased;
    // Searches end only at free slots.
    if (tombstones_ > slots_.size() / 8) rehash();
    if (count_ == 0) drop_color();
  }

  void add_color() {
    if (has_color_) return;
    if (!affordable(keys_.size(), true)) throw_at_cap();
    const auto slab = executor_.template allocate<VoxelColor>(pages_.size() * kPageVoxels);
    for (std::size_t page = 0; page < pages_.size(); ++page) {
      pages_[page].colors = slab.data() + page * kPageVoxels;
    }
    color_slabs_.push_back(slab);
    executor_.upload(page_table_.data(), pages_.data(), pages_.size());
    has_color_ = true;
    count_bytes();
  }

 private:
  static constexpr std::size_t kPageVoxels = std::size_t{kPageBlocks} * kBlockVoxels;
  static constexpr std::size_t kMinGrowth = 256;
  // Meshing numbers the rows of all blocks with an int.
  static constexpr std::size_t kMaxBlocks = std::size_t{1} << 24;

  static std::size_t pages_for(std::size_t blocks) {
    return (blocks + kPageBlocks - 1) / kPageBlocks;
  }

  // A sparse table keeps misses short, and rays mostly miss.
  static std::size_t slots_for(std::size_t blocks) { return std::bit_ceil(4 * blocks); }

  static std::size_t bytes_for(std::size_t blocks, bool with_color) {
    const std::size_t voxel_bytes = sizeof(Voxel) + (with_color ? sizeof(VoxelColor) : 0);
    return pages_for(blocks) * (kPageVoxels * voxel_bytes + sizeof(Page)) +
           slots_for(blocks) * sizeof(Slot) +
           blocks * (sizeof(BlockKey) + sizeof(Revision) + sizeof(std::uint32_t));
  }

  [[nodiscard]] bool affordable(std::size_t blocks, bool with_color) const {
    const std::size_t total = cap_.used_bytes - counted_bytes_ + bytes_for(blocks, with_color);
    return blocks <= kMaxBlocks && (cap_.max_bytes == 0 || total <= cap_.max_bytes);
  }

  [[noreturn]] void throw_at_cap() const {
    if (keys_.size() == kMaxBlocks) {
      throw OutOfMemory("the map has reached its cap of " + std::to_string(kMaxBlocks) + " blocks");
    }
    throw OutOfMemory(
        joined({"the map has reached its cap of " + std::to_string(cap_.max_bytes) + " bytes (",
                Option{"max_memory"}, ")"}));
  }

  /// Settles for less than `wanted` where memory is short, and throws if it cannot grow at all.
  void grow_to(std::size_t wanted) {
    const std::size_t capacity = keys_.size();
    for (std::size_t extra = std::min(wanted, kMaxBlocks + 1) - capacity; extra > 0; extra /= 2) {
      if (!affordable(capacity + extra, has_color_)) continue;
      try {
        return resize(capacity + extra);
      } catch (const OutOfMemory&) {
        if (extra < kMinGrowth) throw;
      }
    }
    throw_at_cap();
  }

  /// Allocates everything before it changes anything.
  void resize(std::size_t capacity) {
    const std::size_t new_pages = pages_for(capacity) - pages_.size();
    const auto voxels = executor_.template allocate<Voxel>(new_pages * kPageVoxels);
    const auto colors =
        executor_.template allocate<VoxelColor>(has_color_ ? new_pages * kPageVoxels : 0);
    const auto slots = executor_.template allocate<Slot>(slots_for(capacity));
    const auto keys = executor_.template allocate<BlockKey>(capacity);
    const auto revisions = executor_.template allocate<Revision>(capacity);
    const auto pending = executor_.template allocate<std::uint32_t>(capacity);
    const auto page_table = executor_.template allocate<Page>(pages_for(capacity));

    for (std::size_t page = 0; page < new_pages; ++page) {
      pages_.push_back({voxels.data() + page * kPageVoxels,
                        has_color_ ? colors.data() + page * kPageVoxels : nullptr});
    }
    executor_.upload(page_table.data(), pages_.data(), pages_.size());
    executor_.copy(keys.data(), keys_.data(), count_);
    executor_.copy(revisions.data(), revisions_.data(), count_);
    executor_.wait();
    voxel_slabs_.push_back(voxels);
    color_slabs_.push_back(colors);
    slots_ = slots;
    keys_ = keys;
    revisions_ = revisions;
    pending_ = pending;
    page_table_ = page_table;
    count_bytes();
    rehash();
  }

  void drop_color() {
    for (Page& page : pages_) page.colors = nullptr;
    color_slabs_.clear();
    has_color_ = false;
    count_bytes();
  }

  void count_bytes() { cap_.used_bytes += bytes() - std::exchange(counted_bytes_, bytes()); }

  void rehash() {
    tombstones_ = 0;
    executor_.zero(slots_.data(), slots_.size());
    executor_.for_each(Rehash{static_cast<std::uint32_t>(count_), view()});
    executor_.wait();
  }

  E& executor_;
  MemoryCap& cap_;
  std::size_t counted_bytes_ = 0;
  std::size_t count_ = 0;
  std::size_t tombstones_ = 0;
  Revision revision_ = 0;
  bool has_color_ = false;
  int parity_ = 0;
  Array<PassCounters> counters_;
  Array<Slot> slots_;
  Array<BlockKey> keys_;
  Array<Revision> revisions_;
  Array<std::uint32_t> pending_;
  Array<Page> page_table_;
  std::vector<Page> pages_;
  std::vector<Array<Voxel>> voxel_slabs_;
  std::vector<Array<VoxelColor>> color_slabs_;
};

}  // namespace voxweld
