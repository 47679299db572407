#pragma once

#include <memory>

#include "frame/checked_frame.hpp"

namespace voxweld::slam {

struct HeldFrame {
  CheckedFrame frame;
  /// Keeps its images alive.
  std::shared_ptr<const void> pixels;
};

}  // namespace voxweld::slam
