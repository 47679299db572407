#pragma once

#include "voxweld/geometry.hpp"

namespace voxweld {

/// Where a camera must stand in for a LiDAR, which has x ahead and z up.
inline Pose camera_in_lidar() { return Pose::from_quaternion({}, {-0.5, 0.5, -0.5, 0.5}); }

}  // namespace voxweld
