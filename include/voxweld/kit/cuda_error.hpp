#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string>

namespace voxweld::kit {

/// A failed call to the CUDA runtime.
class CudaError : public std::runtime_error {
 public:
  CudaError(cudaError_t code, const std::string& what)
      : std::runtime_error(what + ": " + cudaGetErrorString(code) + " (" + cudaGetErrorName(code) +
                           ")"),
        code_(code) {}

  cudaError_t code() const noexcept { return code_; }

 private:
  cudaError_t code_;
};

/// Throws CudaError unless `status` is cudaSuccess. `what` names the work that was tried.
inline void check(cudaError_t status, const char* what) {
  if (status == cudaSuccess) return;
  // The runtime also remembers the error, and would blame it on the next kernel launch.
  cudaGetLastError();
  throw CudaError(status, what);
}

}  // namespace voxweld::kit
