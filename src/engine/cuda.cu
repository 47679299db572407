#include "device/cuda/devices.hpp"
#include "engine/engine.hpp"
#include "fusion/update_cuda.cuh"
#include "map/request_cuda.cuh"
#include "map/visible_cuda.cuh"
#include "render/raycast_cuda.cuh"
#include "tracking/align_cuda.cuh"

std::string voxweld::probe_gpu(int ordinal) {
  return probe_gpu(ordinal, reinterpret_cast<const void*>(empty_kernel));
}

namespace voxweld::engine {

std::shared_ptr<Device> open_cuda(int ordinal, int threads) {
  const DeviceScope scope(ordinal);
  return std::make_shared<Engine<CudaExecutor>>(threads, ordinal);
}

}  // namespace voxweld::engine
