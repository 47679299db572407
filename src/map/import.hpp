// Adds voxels from the host to a map.
#pragma once

#include <algorithm>

#include "map/block_store.hpp"

namespace voxweld {

/// Adds the voxels of some blocks, which lie one block after another.
struct AddIn {
  std::uint32_t count;
  BlockMap map;
  const BlockKey* keys;
  const Voxel* voxels;
  const VoxelColor* colors;  ///< May be null.

  VOXWELD_INLINE void operator()(std::uint32_t index) const {
    const int number = map.find(block_at(keys[index / kBlockVoxels]));
    add(map.voxels(number)[index % kBlockVoxels], voxels[index]);
    if (index % kBlockVoxels == 0) map.revisions[number] = map.next_revision;
    if (colors != nullptr) add(map.colors(number)[index % kBlockVoxels], colors[index]);
  }

  VOXWELD_INLINE static void add(Voxel& voxel, const Voxel& more) {
    const std::int64_t sum = std::int64_t{voxel.sum} + more.sum;
    const std::int32_t weight = voxel.weight + more.weight;
    voxel.sum = static_cast<std::int32_t>(weight > kMaxWeight ? sum * kMaxWeight / weight : sum);
    voxel.weight = lesser(weight, int{kMaxWeight});
  }

  VOXWELD_INLINE static void add(VoxelColor& color, const VoxelColor& more) {
    if (more.weight == 0) return;
    const std::int64_t total = color.weight + more.weight;
    const auto mix = [&](std::int64_t mean, std::int64_t other) {
      return static_cast<std::uint16_t>((mean * color.weight + other * more.weight + total / 2) /
                                        total);
    };
    color = {mix(color.red, more.red), mix(color.green, more.green), mix(color.blue, more.blue),
             static_cast<std::uint16_t>(lesser<std::int64_t>(total, 0xffff))};
  }
};

struct CreateBlocks {
  std::uint32_t count;
  BlockMap map;
  const BlockKey* keys;

  VOXWELD_INLINE void operator()(std::uint32_t index) const {
    map.request(block_at(keys[index]), 0, true);
  }
};

/// Makes room for every block before it adds any voxel, so running out of memory changes nothing.
template <Executor E>
void import_blocks(E& executor, BlockStore<E>& store, const Voxels& in) {
  constexpr std::size_t kTransferBlocks = 512;
  const bool has_color = !in.colors.empty();
  std::vector<BlockKey> host_keys;
  host_keys.reserve(in.blocks.size());
  for (const auto& block : in.blocks) host_keys.push_back(key_of({block[0], block[1], block[2]}));
  const auto keys = executor.template temporary<BlockKey>(host_keys.size());
  const auto voxels = executor.template temporary<Voxel>(kTransferBlocks * kBlockVoxels);
  const auto colors =
      executor.template temporary<VoxelColor>(has_color ? kTransferBlocks * kBlockVoxels : 0);
  executor.upload(keys.data(), host_keys.data(), keys.size());
  if (has_color) store.add_color();

  PassCounters counters{};
  do {
    executor.upload(store.next_counters(), &(counters = {}), 1);
    executor.for_each(
        CreateBlocks{static_cast<std::uint32_t>(keys.size()), store.view(), keys.data()});
    executor.download(&counters, store.view().counters, 1);
  } while (!store.commit(counters));

  for (std::size_t first = 0; first < keys.size(); first += kTransferBlocks) {
    const std::size_t count = std::min(kTransferBlocks, keys.size() - first) * kBlockVoxels;
    executor.upload(voxels.data(), &in.voxels[first * kBlockVoxels], count);
    if (has_color) executor.upload(colors.data(), &in.colors[first * kBlockVoxels], count);
    executor.for_each(AddIn{static_cast<std::uint32_t>(count), store.view(), keys.data() + first,
                            voxels.data(), colors.data()});
  }
  executor.wait();
  store.advance_revision();
}

}  // namespace voxweld
