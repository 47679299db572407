#pragma once

#include <filesystem>
#include <span>

#include "voxweld/geometry.hpp"

namespace voxweld::io {

struct StampedPose {
  double timestamp = 0;
  Pose camera_to_world;
};

/// Writes TUM's format, `timestamp tx ty tz qx qy qz qw`, whole or not at all.
void write_trajectory(const std::filesystem::path& file, std::span<const StampedPose> path);

/// The RMS distance in metres between two paths' positions, pose for pose, after the rigid motion
/// that aligns them best. The paths have the same length, which is not 0.
double absolute_trajectory_error(std::span<const Pose> estimated, std::span<const Pose> reference);

}  // namespace voxweld::io
