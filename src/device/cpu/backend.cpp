#include <omp.h>

#include "device/cpu/executor.hpp"
#include "engine/engine.hpp"

namespace voxweld {

std::unique_ptr<Backend> make_cpu_backend(const VolumeOptions& options) {
  return std::make_unique<Engine<CpuExecutor>>(options, options.threads);
}

Device cpu_device() {
  return {"cpu",
          std::to_string(omp_get_max_threads()) + " threads, " + choose_instruction_set().name};
}

}  // namespace voxweld
