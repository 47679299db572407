#pragma once

#include <array>
#include <csignal>

namespace voxweld::cli {

/// Makes a closed pipe or a file-size limit fail the write, where it would end the process.
void survive_failed_writes();

/// While one lives, Ctrl-C, SIGTERM and a hang-up only make interrupted() true. Another, a second
/// or more later, ends the process.
class InterruptGuard {
 public:
  InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;
  ~InterruptGuard();

 private:
  static constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP};

  std::array<struct sigaction, kSignals.size()> earlier_{};
};

bool interrupted();

}  // namespace voxweld::cli
