#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace voxweld {

/// Serves its callers in the order of their coming. With std::mutex, a thread that fuses frame
/// after frame locks again before a waiting one has woken, and can shut it out for good.
class FairMutex {
 public:
  void lock() { lock(take_ticket()); }

  /// A place in the queue, with which some thread must lock.
  std::uint64_t take_ticket() { return next_ticket_++; }

  void lock(std::uint64_t ticket) {
    std::unique_lock guard(mutex_);
    released_.wait(guard, [&] { return served_ == ticket; });
  }

  void unlock() {
    const std::lock_guard guard(mutex_);
    ++served_;
    released_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable released_;
  std::atomic<std::uint64_t> next_ticket_ = 0;
  std::uint64_t served_ = 0;
};

}  // namespace voxweld
