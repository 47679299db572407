#include "cli/signals.hpp"

#include <atomic>
#include <cstdint>
#include <ctime>

namespace voxweld::cli {
namespace {

// Wrappers such as `timeout` deliver one Ctrl-C twice, and people press it twice.
constexpr std::int64_t kRepeatMilliseconds = 1000;
constexpr std::int64_t kNever = -1;

std::atomic<std::int64_t> interrupted_at_ms = kNever;
static_assert(decltype(interrupted_at_ms)::is_always_lock_free);

void on_interrupt(int signal) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const std::int64_t now_ms = std::int64_t{1000} * now.tv_sec + now.tv_nsec / 1'000'000;
  std::int64_t first_ms = kNever;
  if (interrupted_at_ms.compare_exchange_strong(first_ms, now_ms)) return;
  if (now_ms - first_ms < kRepeatMilliseconds) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void survive_failed_writes() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

InterruptGuard::InterruptGuard() {
  interrupted_at_ms = kNever;
  struct sigaction action {};
  action.sa_handler = on_interrupt;
  action.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < kSignals.size(); ++i) {
    sigaction(kSignals[i], nullptr, &earlier_[i]);
    const bool under_nohup = kSignals[i] == SIGHUP && earlier_[i].sa_handler == SIG_IGN;
    if (!under_nohup) sigaction(kSignals[i], &action, nullptr);
  }
}

InterruptGuard::~InterruptGuard() {
  for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &earlier_[i], nullptr);
}

bool interrupted() { return interrupted_at_ms != kNever; }

}  // namespace voxweld::cli
