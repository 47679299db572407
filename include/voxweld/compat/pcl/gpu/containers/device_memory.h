#pragma once

#include <atomic>
#include <vector>
#include <voxweld/kit/device_memory.hpp>

#include "exports.h"
#include "kernel_containers.h"

namespace pcl::gpu {
using voxweld::kit::DeviceMemory;
using voxweld::kit::DeviceMemory2D;
}  // namespace pcl::gpu

namespace pcl::device {
using gpu::DeviceMemory;
using gpu::DeviceMemory2D;
}  // namespace pcl::device
