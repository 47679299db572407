#pragma once

#include <vector>

#include "device/cpu/executor.hpp"
#include "map/visible.hpp"

namespace voxweld {

template <class Visitor>
void visit_blocks(CpuExecutor& executor, const BlockIndex& index, const Visitor& visitor) {
  if (index.chunk_count == 0) return executor.for_each(VisitNewest(index, visitor));
  const Frustum frustum = visitor.frustum();
  // The chunks in view mostly follow each other, so they are gathered and then shared out anew.
  std::vector<std::uint32_t> in_view(index.chunk_count);
  std::uint32_t count = 0;
  executor.team().share(index.chunk_count, CpuExecutor::kCheapSteps,
                        [&](int /*member*/, std::uint32_t begin, std::uint32_t end) {
                          for (std::uint32_t i = begin; i < end; ++i) {
                            if (frustum.may_see(index.chunks[i].key))
                              in_view[atomic_add(count, 1U)] = i;
                          }
                        });
  // About as many as a chunk holds.
  constexpr std::uint32_t kNewestAtOnce = 64;
  const std::uint32_t steps = count + (index.newest_count + kNewestAtOnce - 1) / kNewestAtOnce;
  executor.team().share(steps, 1, [&](int /*member*/, std::uint32_t begin, std::uint32_t end) {
    // A copy, which the visitor's stores cannot alias.
    const Visitor own = visitor;
    for (std::uint32_t i = begin; i < lesser(end, count); ++i) {
      const Chunk& chunk = index.chunks[in_view[i]];
      for (int word = 0; word < Chunk::kWords; ++word) {
        for (std::uint32_t left = chunk.blocks[word]; left != 0; left &= left - 1) {
          own(chunk.block(32 * word + lowest_bit(left)));
        }
      }
    }
    if (end <= count) return;
    const std::uint32_t last = lesser((end - count) * kNewestAtOnce, index.newest_count);
    for (std::uint32_t i = (greater(begin, count) - count) * kNewestAtOnce; i < last; ++i) {
      own(block_at(index.newest[i]));
    }
  });
}

}  // namespace voxweld
