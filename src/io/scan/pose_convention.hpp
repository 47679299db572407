#pragma once

#include <string>
#include <string_view>

#include "voxweld/scan.hpp"

namespace voxweld::scan_io {

/// The camera-to-world pose that a stored one stands for.
Pose to_camera_to_world(Pose stored, const PoseConvention& convention);

/// Words with commas between them, as "world-to-camera,opengl".
std::string to_text(const PoseConvention& convention);
/// Throws std::invalid_argument for a word that is unknown, or contradicts another.
PoseConvention parse_pose_convention(std::string_view text);

}  // namespace voxweld::scan_io
