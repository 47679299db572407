// Takes the CUDA back end's place in a build without it.
#include "engine/backend.hpp"
#include "voxweld/error.hpp"

namespace voxweld {

CudaDevices cuda_devices() { return {{}, "voxweld was built without CUDA"}; }

std::unique_ptr<Backend> make_cuda_backend(const VolumeOptions& /*options*/, int /*ordinal*/) {
  throw Error(cuda_devices().why_none);
}

}  // namespace voxweld
