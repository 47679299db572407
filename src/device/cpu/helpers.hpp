// The threads that help a calling thread with its loops.
#pragma once

#include <cstddef>

namespace voxweld {

/// Calls `work(context, 0)`, and meanwhile `work(context, member)` for those members from 1 up to
/// `members` whose threads get there in time. Unlike an OpenMP region it waits only for those that
/// began, so a busy machine or a sleeping thread costs little. `work` must not throw or nest.
void with_helpers(int members, void (*work)(void* context, int member), void* context);

/// A memcpy by several of them, since one core gets a small part of the memory's bandwidth.
void copy_with_helpers(int members, void* to, const void* from, std::size_t bytes);

}  // namespace voxweld
