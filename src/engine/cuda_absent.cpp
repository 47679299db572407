// Takes the CUDA back end's place in a build without it.
#include "device/cuda/devices.hpp"
#include "engine/device.hpp"
#include "voxweld/error.hpp"

namespace voxweld {

CudaDevices cuda_devices() { return {{}, "voxweld was built without CUDA"}; }

std::string probe_gpu(int /*ordinal*/) { return cuda_devices().why_none; }

std::shared_ptr<engine::Device> engine::open_cuda(int /*ordinal*/, int /*threads*/) {
  throw Error(cuda_devices().why_none);
}

}  // namespace voxweld
