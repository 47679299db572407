#pragma once

#include <string>
#include <voxweld/kit/devices.hpp>

#include "exports.h"

namespace pcl::gpu {
using voxweld::kit::checkIfPreFermiGPU;
using voxweld::kit::error;
using voxweld::kit::getCudaEnabledDeviceCount;
using voxweld::kit::getDeviceName;
using voxweld::kit::printCudaDeviceInfo;
using voxweld::kit::printShortCudaDeviceInfo;
using voxweld::kit::setDevice;
}  // namespace pcl::gpu
