// Adds voxels from the host to a map.
#pragma once

#include <algorithm>

#include "map/voxel_map.hpp"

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

/// Blocks on the host, with their voxels, and their colours or none.
struct HostBlocks {
  std::span<const std::array<std::int32_t, 3>> blocks;
  std::span<const Voxel> voxels;
  std::span<const VoxelColor> colors;
};

/// Takes all the memory at once, and changes no voxel before add().
template <Executor E>
class BlockImport {
 public:
  BlockImport(E& executor, VoxelMap<E>& map, const HostBlocks& in)
      : executor_(executor),
        map_(map),
        in_(in),
        keys_(executor.template temporary<BlockKey>(in.blocks.size())),
        voxels_(executor.template temporary<Voxel>(kTransferVoxels)),
        colors_(executor.template temporary<VoxelColor>(in.colors.empty() ? 0 : kTransferVoxels)) {
    std::vector<BlockKey> keys;
    keys.reserve(in.blocks.size());
    for (const auto& block : in.blocks) keys.push_back(key_of(as_vector(block)));
    executor.upload(keys_.data(), keys.data(), keys.size());
    if (!in.colors.empty()) map.store.add_color();
    map.store.request([&](const BlockMap& view) {
      return CreateBlocks{static_cast<std::uint32_t>(keys.size()), view, keys_.data()};
    });
  }

  void add() {
    for (std::size_t first = 0; first < in_.voxels.size(); first += kTransferVoxels) {
      const std::size_t count = std::min(kTransferVoxels, in_.voxels.size() - first);
      executor_.upload(voxels_.data(), &in_.voxels[first], count);
      if (!in_.colors.empty()) executor_.upload(colors_.data(), &in_.colors[first], count);
      executor_.for_each(AddIn{static_cast<std::uint32_t>(count), map_.store.view(),
                               keys_.data() + first / kBlockVoxels, voxels_.data(),
                               colors_.data()});
    }
    executor_.wait();
    map_.store.advance_revision();
    std::int32_t heaviest = 0;
    for (const Voxel& voxel : in_.voxels) heaviest = std::max(heaviest, voxel.weight);
    map_.note_weight(heaviest);
  }

 private:
  static constexpr std::size_t kTransferVoxels = std::size_t{512} * kBlockVoxels;

  E& executor_;
  VoxelMap<E>& map_;
  HostBlocks in_;
  Array<BlockKey> keys_;
  Array<Voxel> voxels_;
  Array<VoxelColor> colors_;
};

}  // namespace voxweld
