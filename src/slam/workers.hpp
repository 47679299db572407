#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace voxweld::slam {

/// Threads that begin tasks in the order given. With none, submit() does the task itself.
class Workers {
 public:
  explicit Workers(int threads) {
    for (int i = 0; i < threads; ++i)
      threads_.emplace_back([this](const std::stop_token& stop) { run(stop); });
  }

  /// Tasks that have not begun when this is destroyed are dropped.
  template <class Task>
  auto submit(Task task) {
    // The future would keep what the task holds for as long as it lives itself.
    std::packaged_task packaged(
        [own = std::move(task)]() mutable { return Task(std::move(own))(); });
    auto result = packaged.get_future();
    if (threads_.empty()) {
      packaged();
      return result;
    }
    {
      const std::lock_guard lock(mutex_);
      tasks_.emplace_back(std::move(packaged));
    }
    has_task_.notify_one();
    return result;
  }

 private:
  void run(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (has_task_.wait(lock, stop, [&] { return !tasks_.empty(); }) && !stop.stop_requested()) {
      std::packaged_task<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any has_task_;
  std::deque<std::packaged_task<void()>> tasks_;
  std::vector<std::jthread> threads_;
};

}  // namespace voxweld::slam
