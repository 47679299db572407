#pragma once

#include "frame/checked_frame.hpp"

namespace voxweld {

/// What a frame does to a map.
enum class Change { add, add_and_carve, remove };

struct FrameAtPose {
  CheckedFrame frame;
  Pose camera_to_world;
};

/// A LiDAR's scan, whose ranges are from above 0 to kMaxRangeVoxels.
struct PointsAtPose {
  std::span<const Point> points;
  Pose sensor_to_world;
  float min_range;
  float max_range;
  Memory memory;
  void* cuda_stream;
};

}  // namespace voxweld
