// What surrounds each call into a volume.
#pragma once

#include <nanobind/nanobind.h>

#include <span>

#include "voxweld/volume.hpp"

namespace voxweld::python {

/// Releases the GIL, and holds any fork back meanwhile: the child would inherit a volume that is
/// half changed, and locked by a thread that it does not have.
class EngineCall {
 public:
  EngineCall();
  EngineCall(const EngineCall&) = delete;
  EngineCall& operator=(const EngineCall&) = delete;
  ~EngineCall();

 private:
  nanobind::gil_scoped_release unlocked_;
};

using Unlocked = nanobind::call_guard<EngineCall>;

template <class Call>
auto without_gil(Call call) {
  const EngineCall unlocked;
  return call();
}

/// Call it once, with the GIL.
void make_forks_safe();

/// Volume::integrate(), called with the GIL. Between frames it runs Python's signal handlers, so
/// that Ctrl-C need not wait for the end of a batch.
FusionResult integrate(Volume& volume, std::span<const PosedFrame> frames, bool carve);

}  // namespace voxweld::python
