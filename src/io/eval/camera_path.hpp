#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/scan/files.hpp"
#include "voxweld/geometry.hpp"

namespace voxweld::eval {

/// A pose, or the place of a frame that has none.
using PathPoses = std::vector<std::optional<Pose>>;

/// Camera-to-world poses, in the axes in which they are stored.
struct CameraPath {
  std::string name;
  PathPoses poses;
  /// Ascending, one for each pose; or empty.
  std::vector<double> stamps;
  /// Whether it is known to be stored as in io/y_up.hpp.
  bool y_up = false;
  /// All that it was read from.
  scan_io::Paths files;
};

/// Reads a pose file, or the pose of each depth frame of a scan's folder. It has at least one pose.
CameraPath read_camera_path(const std::string& name, std::vector<Message>& warnings);

/// From the axes of io/y_up.hpp to voxweld's, or back.
PathPoses mirrored(PathPoses poses);

}  // namespace voxweld::eval
