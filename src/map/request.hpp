// Gives tasks to the blocks that a loop asks for.
#pragma once

#include "map/block_map.hpp"

namespace voxweld {

/// What to do with each block that is asked for.
struct BlockRequest {
  BlockMap map;
  std::uint32_t task;
  bool create;

  VOXWELD_INLINE Word64& reading_counts() const {
    return map.counters->reading_counts[lowest_bit(task)];
  }
};

/// `run(loop, request)` runs an in_lanes() loop whose job calls `want(block)`, and adds the job's
/// results to the request's reading_counts(). A third argument is a plain loop to run beside it.
/// Each executor has its own.
///
/// A job cuts its requests into halves 0 and 1, and makes those from `want.first_half()` to
/// `want.last_half()`. A GPU runs it twice side by side, once for each, and adds one result.
template <class E>
class BlockRequester;

}  // namespace voxweld
