#pragma once

#include <voxweld/kit/views.hpp>

namespace pcl::gpu {
using voxweld::kit::DevPtr;
using voxweld::kit::PtrStep;
using voxweld::kit::PtrStepSz;
using voxweld::kit::PtrSz;
}  // namespace pcl::gpu

namespace pcl::device {
using gpu::DevPtr;
using gpu::PtrStep;
using gpu::PtrStepSz;
using gpu::PtrSz;
}  // namespace pcl::device
