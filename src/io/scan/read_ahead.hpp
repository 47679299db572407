#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <variant>
#include <vector>

namespace voxweld::scan_io {

/// Computes results 0 to count - 1 on worker threads, at most `window` ahead of the one consumer,
/// which takes them in order. Each worker has a `Local` of its own.
template <class Result, class Local>
class ReadAhead {
 public:
  using Work = std::function<Result(std::size_t index, Local&)>;

  ReadAhead(std::size_t count, std::size_t threads, std::size_t window, Work work)
      : work_(std::move(work)), count_(count), slots_(window) {
    try {
      for (std::size_t i = 0; i < std::min({threads, window, count}); ++i) {
        workers_.emplace_back([this] { run(); });
      }
    } catch (...) {
      stop();
      throw;
    }
  }
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead() { stop(); }

  /// The next result, or nothing after the last. Throws what its work threw.
  std::optional<Result> take() {
    std::unique_lock lock(mutex_);
    if (taken_ == count_) return std::nullopt;
    Slot& next = slots_[taken_ % slots_.size()];
    has_next_.wait(lock, [&] { return next.result || next.failure; });
    Slot slot = std::exchange(next, Slot());
    ++taken_;
    lock.unlock();
    has_room_.notify_one();
    if (slot.failure) std::rethrow_exception(slot.failure);
    return std::move(slot.result);
  }

 private:
  struct Slot {
    std::optional<Result> result;
    std::exception_ptr failure;
  };

  void run() {
    Local local;
    std::unique_lock lock(mutex_);
    while (true) {
      has_room_.wait(lock, [&] { return started_ == count_ || started_ < taken_ + slots_.size(); });
      if (started_ == count_) return;
      const std::size_t index = started_++;
      lock.unlock();
      Slot slot;
      try {
        slot.result = work_(index, local);
      } catch (...) {
        slot.failure = std::current_exception();
      }
      lock.lock();
      slots_[index % slots_.size()] = std::move(slot);
      if (index == taken_) has_next_.notify_one();
    }
  }

  void stop() {
    {
      const std::lock_guard lock(mutex_);
      started_ = count_;
    }
    has_room_.notify_all();
    for (std::thread& worker : workers_) worker.join();
  }

  const Work work_;
  const std::size_t count_;
  std::mutex mutex_;
  std::condition_variable has_room_;
  std::condition_variable has_next_;
  std::vector<Slot> slots_;
  std::size_t started_ = 0;
  std::size_t taken_ = 0;
  std::vector<std::thread> workers_;
};

/// Passes `take` the result of `work(begin, end)` for each batch of the indices below `count`, in
/// order. For work as light as reading a small file, so few threads share it, or none.
template <class Work, class Take>
void in_batches(std::size_t count, std::size_t threads, const Work& work, const Take& take) {
  constexpr std::size_t kLeastBatch = 48;
  constexpr std::size_t kMostBatches = 8;
  const std::size_t batches = std::min({count / kLeastBatch, threads, kMostBatches});
  if (batches <= 1) return take(work(0, count));
  ReadAhead<decltype(work(0, 0)), std::monostate> results(
      batches, batches, batches, [&](std::size_t batch, std::monostate& /*unused*/) {
        return work(batch * count / batches, (batch + 1) * count / batches);
      });
  while (auto result = results.take()) take(std::move(*result));
}

}  // namespace voxweld::scan_io
