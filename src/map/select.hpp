// Brings to the host a list of the blocks that pass a test.
#pragma once

#include <algorithm>
#include <vector>

#include "device/executor.hpp"
#include "map/block_map.hpp"

namespace voxweld {

struct NumberedBlock {
  BlockKey key;
  std::int32_t number;
};

template <class Choose>
struct SelectBlocks {
  std::uint32_t count;
  BlockMap map;
  Choose choose;
  NumberedBlock* chosen;
  std::uint32_t* chosen_count;

  VOXWELD_INLINE void operator()(std::uint32_t candidate) const {
    const int number = choose(map, candidate);
    if (number != kNoBlock) chosen[atomic_add(*chosen_count, 1U)] = {map.keys[number], number};
  }
};

/// `choose(map, i)` gives a block's number or kNoBlock, for each i below `candidates`. The list is
/// in the order of the numbers.
template <Executor E, class Choose>
std::vector<NumberedBlock> select_blocks(E& executor, const BlockMap& map, std::size_t candidates,
                                         const Choose& choose) {
  const auto chosen = executor.template temporary<NumberedBlock>(candidates);
  const auto counter = executor.template temporary<std::uint32_t>(1);
  executor.zero(counter.data(), 1);
  executor.for_each(SelectBlocks<Choose>{static_cast<std::uint32_t>(candidates), map, choose,
                                         chosen.data(), counter.data()});
  std::uint32_t count = 0;
  executor.download(&count, counter.data(), 1);
  std::vector<NumberedBlock> blocks(count);
  executor.download(blocks.data(), chosen.data(), blocks.size());
  std::sort(blocks.begin(), blocks.end(),
            [](const NumberedBlock& a, const NumberedBlock& b) { return a.number < b.number; });
  return blocks;
}

}  // namespace voxweld
