#include "device/cpu/helpers.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cstring>
#include <memory>
#include <system_error>
#include <thread>
#include <tuple>
#include <vector>

#include "device/cpu/team.hpp"

namespace voxweld {
namespace {

// Longer than the gaps between the loops of a frame, and far shorter than a frame.
constexpr std::chrono::microseconds kWakefulness{300};

class Pool {
 public:
  Pool() = default;
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() {
    is_ending_ = true;
    announce();
    for (std::thread& thread : threads_) thread.join();
  }

  void run(int members, void (*work)(void*, int), void* context) {
    hire(members - 1);
    members_ = members;
    work_ = work;
    context_ = context;
    gate_ += kOpen;
    announce();
    work(context, 0);
    gate_ -= kOpen;
    while (gate_ != 0) std::this_thread::yield();
  }

 private:
  static constexpr unsigned kOpen = 1U << 31;

  void hire(int count) try {
    while (std::ssize(threads_) < count && can_hire_)
      threads_.emplace_back(&Pool::help, this, static_cast<int>(threads_.size()) + 1,
                            round_.load());
  } catch (const std::system_error&) {
    // The work gets done by any number.
    can_hire_ = false;
  }

  void announce() {
    ++round_;
    round_.notify_all();
  }

  void help(int member, unsigned seen) {
    for (bool was_wanted = true; !is_ending_;) {
      const auto bedtime = std::chrono::steady_clock::now() + kWakefulness;
      while (was_wanted && round_ == seen && std::chrono::steady_clock::now() < bedtime)
        std::this_thread::yield();
      round_.wait(seen);
      seen = round_;
      if ((gate_ & kOpen) == 0) continue;
      if ((gate_++ & kOpen) != 0) {
        was_wanted = member < members_;
        if (was_wanted) work_(context_, member);
      }
      --gate_;
    }
  }

  // Each is on a cache line of its own.
  alignas(128) std::atomic<unsigned> round_ = 0;
  std::atomic<bool> is_ending_ = false;
  /// kOpen while helpers may join, plus those that are inside.
  alignas(128) std::atomic<unsigned> gate_ = 0;
  alignas(128) int members_ = 0;
  void (*work_)(void*, int) = nullptr;
  void* context_ = nullptr;
  bool can_hire_ = true;
  std::vector<std::thread> threads_;
};

thread_local std::unique_ptr<Pool> pool;

}  // namespace

void with_helpers(int members, void (*work)(void*, int), void* context) {
  // A forked child has none of the threads, and hires its own.
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { std::ignore = pool.release(); });
  if (!pool) pool = std::make_unique<Pool>();
  pool->run(members, work, context);
}

void copy_with_helpers(int members, void* to, const void* from, std::size_t bytes) {
  constexpr std::size_t kPiece = std::size_t{32} << 10;
  constexpr std::size_t kWorthSharing = 8 * kPiece;
  constexpr int kMostMembers = 6;
  Team(bytes < kWorthSharing ? 1 : std::min(members, kMostMembers))
      .share(static_cast<std::uint32_t>((bytes + kPiece - 1) / kPiece), 1,
             [&](int /*member*/, std::size_t begin, std::size_t end) {
               std::memcpy(static_cast<char*>(to) + begin * kPiece,
                           static_cast<const char*>(from) + begin * kPiece,
                           std::min(end * kPiece, bytes) - begin * kPiece);
             });
}

}  // namespace voxweld
