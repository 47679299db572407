#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "voxweld/volume.hpp"

namespace voxweld {

struct Gpu {
  Device device;
  int ordinal = 0;
  std::size_t bytes = 0;
  /// As on a Jetson.
  bool shares_host_memory = false;
  bool is_too_old = false;
};

struct CudaDevices {
  std::vector<Gpu> gpus;
  std::string why_none;
};

CudaDevices cuda_devices();

/// Why a volume cannot be made on this GPU now; empty if one can. It starts the GPU.
std::string probe_gpu(int ordinal);

}  // namespace voxweld
