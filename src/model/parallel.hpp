#pragma once

#include <exception>
#include <mutex>

#include "device/cpu/team.hpp"

namespace voxweld::model {

/// Calls `work(i)` for each i below `count`, `least` or more in a row. Throws what one of them did.
template <class Work>
void in_parallel(int threads, std::size_t count, std::uint32_t least, Work work) {
  std::mutex mutex;
  std::exception_ptr failure;
  Team(threads).share(static_cast<std::uint32_t>(count), least,
                      [&](int /*member*/, std::uint32_t begin, std::uint32_t end) {
                        try {
                          for (std::uint32_t i = begin; i < end; ++i) work(i);
                        } catch (...) {
                          const std::lock_guard lock(mutex);
                          failure = std::current_exception();
                        }
                      });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace voxweld::model
