#include "engine/engine.hpp"
#include "fusion/update_cpu.hpp"
#include "map/request_cpu.hpp"
#include "map/visible_cpu.hpp"
#include "render/raycast_cpu.hpp"
#include "tracking/align_cpu.hpp"

namespace voxweld::engine {

std::shared_ptr<Device> open_cpu(int threads) {
  return std::make_shared<Engine<CpuExecutor>>(threads);
}

}  // namespace voxweld::engine
