#pragma once

#include <stdexcept>
#include <voxweld/kit/arrays.hpp>

#include "device_memory.h"

namespace pcl::gpu {
using voxweld::kit::DeviceArray;
using voxweld::kit::DeviceArray2D;

/// What PCL's copyFields() calls. Points are so many ints long. Each byte of the rules, up to the
/// first 0xff, copies the field in its low half to the field in its high half.
// NOLINTNEXTLINE(readability-non-const-parameter): PCL declares it so.
inline void copyFieldsImpl(int in_size, int out_size, int rules[4], int size, const void* input,
                           void* output) {
  for (int i = 0; i < 16 && size > 0; ++i) {
    const int rule = rules[i / 4] >> (i % 4 * 8) & 0xff;
    if (rule == 0xff) break;
    const int from = rule & 0xf;
    const int to = rule >> 4;
    if (from >= in_size || to >= out_size)
      throw std::invalid_argument("voxweld: a rule of copyFields names a field past its point");
    voxweld::kit::check(
        cudaMemcpy2DAsync(static_cast<int*>(output) + to, out_size * sizeof(int),
                          static_cast<const int*>(input) + from, in_size * sizeof(int), sizeof(int),
                          size, cudaMemcpyDefault, nullptr),
        "copying fields");
  }
  voxweld::kit::check(cudaStreamSynchronize(nullptr), "copying fields");
}
}  // namespace pcl::gpu

namespace pcl::device {
using gpu::DeviceArray;
using gpu::DeviceArray2D;
}  // namespace pcl::device
