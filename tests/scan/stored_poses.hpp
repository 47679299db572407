#pragma once

#include <vector>

#include "voxweld/scan.hpp"

// Poses as other programs store them. This shares no code with the readers.
namespace voxweld::testing {

inline std::vector<PoseConvention> all_conventions() {
  std::vector<PoseConvention> all;
  all.reserve(16);
  for (int i = 0; i < 16; ++i) all.push_back({i % 2 == 1, i / 2 % 2 == 1, i / 4 % 2 == 1, i >= 8});
  return all;
}

inline Pose stored_as(Pose pose, const PoseConvention& convention) {
  if (convention.opengl) pose = pose * Pose::from_quaternion({}, {1, 0, 0, 0});
  if (convention.world_to_camera) pose = pose.inverse();
  auto [x, y, z, w] = pose.quaternion();
  if (convention.transposed) w = -w;
  return Pose::from_quaternion(
      pose.translation(), convention.w_first ? std::array{w, x, y, z} : std::array{x, y, z, w});
}

inline Pose with_scaled_position(const Pose& pose, double factor) {
  const auto [x, y, z] = pose.translation();
  return Pose::from_quaternion({factor * x, factor * y, factor * z}, pose.quaternion());
}

}  // namespace voxweld::testing
