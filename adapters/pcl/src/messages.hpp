#pragma once

#include <fmt/core.h>

#include <cstdio>
#include <stdexcept>

namespace voxweld::pcl_kinfu {

template <class Exception = std::invalid_argument, class... Args>
void require(bool holds, fmt::format_string<Args...> message, Args&&... args) {
  if (!holds) throw Exception("voxweld: " + fmt::format(message, std::forward<Args>(args)...));
}

/// For what PCL's usual clients ask, and what changes little: an exception would stop them all.
inline void warn(const char* message) { fmt::print(stderr, "voxweld: warning: {}\n", message); }

inline void require_image_size(int rows, int cols) {
  constexpr int kMostSide = 16384;
  require(rows > 0 && cols > 0 && rows <= kMostSide && cols <= kMostSide,
          "an image cannot have {} rows and {} columns: each must be from 1 to {}", rows, cols,
          kMostSide);
}

}  // namespace voxweld::pcl_kinfu
