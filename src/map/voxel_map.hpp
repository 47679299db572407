// A map's blocks, with their index and their history.
#pragma once

#include <deque>
#include <optional>

#include "map/close_voxels.hpp"
#include "map/erase.hpp"
#include "map/indexer.hpp"
#include "map/ledger.hpp"

namespace voxweld {

struct UnchangedSince {
  Revision revision;

  VOXWELD_INLINE int operator()(const BlockMap& map, std::uint32_t number) const {
    return map.revisions[number] <= revision ? static_cast<int>(number) : kNoBlock;
  }
};

struct HeavierThan {
  std::int32_t weight;

  VOXWELD_INLINE int operator()(const BlockMap& map, std::uint32_t number) const {
    const Voxel* const voxels = map.voxels(static_cast<int>(number));
    for (int i = 0; i < kBlockVoxels; ++i) {
      if (voxels[i].weight > weight) return static_cast<int>(number);
    }
    return kNoBlock;
  }
};

template <Executor E>
class VoxelMap {
 public:
  VoxelMap(E& executor, const Grid& map_grid, std::size_t initial_blocks, MemoryCap& cap)
      : grid(map_grid),
        store(executor, initial_blocks, cap),
        executor_(executor),
        indexer_(executor) {}

  BlockIndex index() { return indexer_.index(store.view()); }

  /// Only a CPU's raycast asks for these.
  CloseVoxels close_voxels() {
    if (close_stamps_.size() < store.capacity()) {
      close_words_ =
          executor_.template allocate<std::int32_t>(CloseVoxels::kWords * store.capacity());
      close_stamps_ = executor_.template allocate<Revision>(store.capacity());
    }
    return {close_words_.data(), close_stamps_.data(),
            erasures_.empty() ? 0 : erasures_.back().revision};
  }

  /// Clears the voxels whose centres lie in the region. Returns whether a block changed.
  bool erase(const Region& region) {
    const InRegion within{Zone(region), grid.voxel_size};
    const std::vector<NumberedBlock> met =
        select_blocks(executor_, store.view(), store.count(), within);
    if (met.empty()) return false;
    ledger.clear();
    const auto blocks = executor_.receive(std::span(met), Memory::host, nullptr);
    for_each_voxel(blocks, [&](const NumberedBlock* some) {
      return ClearRegion{store.view(), some, within};
    });
    store.advance_revision();
    free(select_blocks(executor_, store.view(), met.size(), Unobserved{blocks.data()}));
    return true;
  }

  void erase_unchanged(Revision revision) {
    const std::vector<NumberedBlock> old =
        select_blocks(executor_, store.view(), store.count(), UnchangedSince{revision});
    if (old.empty()) return;
    ledger.clear();
    store.advance_revision();
    free(old);
  }

  /// Frees those blocks of the pass just committed that have no observation left.
  void free_unobserved(const PassCounters& pass) {
    free(select_blocks(executor_, store.view(), pass.pending, Unobserved{nullptr}));
  }

  /// Call for each frame or import, with the most weight that it adds to one voxel.
  void note_weight(std::int64_t weight) { weight_bound_ += weight; }

  /// Whether a voxel is so heavy that it may have ignored an observation.
  bool is_saturated() {
    const auto any_above = [&](std::int32_t weight) {
      return weight_bound_ > weight &&
             !select_blocks(executor_, store.view(), store.count(), HeavierThan{weight}).empty();
    };
    if (weight_bound_ <= kMaxWeight - kFullWeight) return false;
    // A tighter bound spares the next calls this search.
    if (!any_above(kMaxWeight / 2)) weight_bound_ = kMaxWeight / 2;
    return any_above(kMaxWeight - kFullWeight);
  }

  /// Some may have come back. Nothing if the map no longer remembers them all.
  [[nodiscard]] std::optional<std::vector<BlockKey>> erased_since(Revision revision) const {
    if (revision < forgotten_) return std::nullopt;
    std::vector<BlockKey> erased;
    for (auto i = erasures_.rbegin(); i != erasures_.rend() && i->revision > revision; ++i)
      erased.push_back(i->key);
    return erased;
  }

  const Grid grid;
  BlockStore<E> store;
  Ledger ledger;

 private:
  struct Erasure {
    BlockKey key;
    Revision revision;
  };

  /// Runs `body_for(items)(voxel, i)` for each voxel of each item, in loops whose index fits.
  template <class Item, class BodyFor>
  void for_each_voxel(const Array<Item>& items, BodyFor body_for) {
    constexpr std::size_t kItemsAtOnce = std::size_t{1} << 20;
    for (std::size_t first = 0; first < items.size(); first += kItemsAtOnce) {
      const auto count = static_cast<int>(std::min(kItemsAtOnce, items.size() - first));
      executor_.for_each(OverPixels(kBlockVoxels, count, body_for(items.data() + first)));
    }
  }

  void free(const std::vector<NumberedBlock>& blocks) {
    if (blocks.empty()) return;
    const std::vector<Replacement> plan = plan_replacements(blocks, store.count());
    const auto replacements = executor_.receive(std::span(plan), Memory::host, nullptr);
    indexer_.erase(store.view(), blocks);
    for_each_voxel(replacements, [&](const Replacement* some) {
      return FreeBlocks{store.view(), some};
    });
    executor_.wait();
    store.shrink(blocks.size());

    for (const NumberedBlock& block : blocks) erasures_.push_back({block.key, store.revision()});
    // Past this, starting over costs a reader no more than catching up.
    for (; erasures_.size() > store.capacity(); erasures_.pop_front()) {
      forgotten_ = erasures_.front().revision;
    }
  }

  E& executor_;
  BlockIndexer<E> indexer_;
  Array<std::int32_t> close_words_;
  Array<Revision> close_stamps_;
  std::deque<Erasure> erasures_;
  /// The revision of the latest erasure that is no longer listed.
  Revision forgotten_ = 0;
  /// No voxel is heavier.
  std::int64_t weight_bound_ = 0;
};

}  // namespace voxweld
