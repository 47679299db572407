// Copies a map's voxels to the host.
#pragma once

#include <algorithm>

#include "map/block_store.hpp"

namespace voxweld {

/// Takes none of the executor's memory, so that a full GPU can still be emptied.
template <Executor E>
void export_blocks(E& executor, const BlockStore<E>& store, Voxels& out) {
  const BlockMap map = store.view();
  std::vector<BlockKey> keys(store.count());
  executor.download(keys.data(), map.keys, keys.size());
  std::vector<BlockKey> sorted = keys;
  std::sort(sorted.begin(), sorted.end());
  for (const BlockKey key : sorted) {
    const Vec3i block = block_at(key);
    out.blocks.push_back({block.x, block.y, block.z});
  }

  const auto gather = [&]<class T>(T* Page::*member, std::vector<T>& all) {
    all.resize(keys.size() * kBlockVoxels);
    std::vector<T> page(std::size_t{kPageBlocks} * kBlockVoxels);
    for (std::size_t number = 0; number < keys.size(); ++number) {
      if (number % kPageBlocks == 0) {
        executor.download(page.data(), store.pages()[number / kPageBlocks].*member, page.size());
      }
      const auto rank =
          std::lower_bound(sorted.begin(), sorted.end(), keys[number]) - sorted.begin();
      std::copy_n(&page[number % kPageBlocks * kBlockVoxels], kBlockVoxels,
                  all.begin() + rank * kBlockVoxels);
    }
  };
  gather(&Page::voxels, out.voxels);
  if (map.has_color) gather(&Page::colors, out.colors);
}

}  // namespace voxweld
