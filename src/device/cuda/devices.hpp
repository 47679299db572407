#pragma once

#include <string>
#include <vector>

#include "voxweld/volume.hpp"

namespace voxweld {

struct CudaDevices {
  std::vector<Device> usable;
  std::string why_none;
};

CudaDevices cuda_devices();

}  // namespace voxweld
