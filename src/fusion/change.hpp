#pragma once

#include "frame/checked_frame.hpp"

namespace voxweld {

/// What a frame does to a map.
enum class Change { add, add_and_carve, remove };

struct FrameAtPose {
  CheckedFrame frame;
  Pose camera_to_world;
};

}  // namespace voxweld
