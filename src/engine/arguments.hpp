// Checks of a Volume's arguments.
#pragma once

#include <fmt/core.h>

#include <limits>
#include <span>
#include <stdexcept>

#include "voxweld/volume.hpp"

namespace voxweld {

template <class... Args>
void require(bool holds, fmt::format_string<Args...> message, Args&&... args) {
  if (!holds) throw std::invalid_argument(fmt::format(message, std::forward<Args>(args)...));
}

inline void check_memory(Memory memory, const VolumeOptions& options) {
  require(memory == Memory::host || options.device != "cpu",
          "GPU memory was asked for, but the volume is on the CPU");
}

inline void check_points(std::span<const Point> points, Memory memory,
                         const VolumeOptions& options) {
  check_memory(memory, options);
  require(points.size() <= std::size_t{std::numeric_limits<std::int32_t>::max()},
          "{} points are too many for one call: the limit is 2^31", points.size());
}

inline void check_min_weight(double min_weight) {
  require(min_weight >= 0, "min_weight is {:g}, but must be 0 or more", min_weight);
}

}  // namespace voxweld
