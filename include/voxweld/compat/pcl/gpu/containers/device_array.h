#pragma once

#include <voxweld/kit/arrays.hpp>

#include "device_memory.h"

namespace pcl::gpu {
using voxweld::kit::DeviceArray;
using voxweld::kit::DeviceArray2D;
}  // namespace pcl::gpu

namespace pcl::device {
using gpu::DeviceArray;
using gpu::DeviceArray2D;
}  // namespace pcl::device
