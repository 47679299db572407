#include "calls.hpp"

#include <pthread.h>

#include <algorithm>
#include <memory>
#include <shared_mutex>

#include "engine/checked_batch.hpp"
#include "job/stopwatch.hpp"

namespace voxweld::python {
namespace {

// Taking the GIL may cost a switch interval, 5 ms, so not for every frame.
constexpr double kSecondsBetweenSignalChecks = 0.1;
// Only a GPU gains from a batch.
constexpr std::size_t kGpuFramesAtOnce = 256;

// Shared by calls, which give it up before they wait for the GIL; a fork takes it with the GIL
// held.
std::shared_mutex calls;

}  // namespace

EngineCall::EngineCall() { calls.lock_shared(); }

EngineCall::~EngineCall() { calls.unlock_shared(); }

void make_forks_safe() {
  // The child's one thread has a new id, so it cannot unlock what its parent locked.
  pthread_atfork([] { calls.lock(); }, [] { calls.unlock(); }, [] { std::construct_at(&calls); });
}

FusionResult integrate(Volume& volume, std::span<const PosedFrame> frames, bool carve) {
  const std::size_t at_once = volume.options().device == "cpu" ? 1 : kGpuFramesAtOnce;
  if (frames.size() > at_once) {
    const EngineCall call;
    // So that a refused frame leaves all of its batch unfused.
    check_batch(frames, volume.options());
  }
  FusionResult total;
  while (true) {
    {
      const EngineCall call;
      const job::Stopwatch clock;
      do {
        const std::size_t count = std::min(at_once, frames.size());
        const FusionResult result = volume.integrate(frames.first(count), {carve});
        total.readings += result.readings;
        total.dropped += result.dropped;
        frames = frames.subspan(count);
      } while (!frames.empty() && clock.seconds() < kSecondsBetweenSignalChecks);
    }
    if (frames.empty()) return total;
    if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
  }
}

}  // namespace voxweld::python
