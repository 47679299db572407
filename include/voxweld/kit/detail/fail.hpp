#pragma once

#include <cstdio>
#include <stdexcept>
#include <voxweld/kit/config.hpp>

namespace voxweld::kit::detail {

/// Throws `Error` with a printf-style message. Device code cannot throw, so there it prints the
/// message and stops the kernel, which the host sees as a CUDA error.
template <class Error, class... Values>
VOXWELD_HOST_DEVICE void fail(const char* format, Values... values) {
#ifdef __CUDA_ARCH__
  printf(format, values...);
  printf("\n");
  __trap();
#else
  char message[160];
  std::snprintf(message, sizeof message, format, values...);
  throw Error(message);
#endif
}

}  // namespace voxweld::kit::detail
