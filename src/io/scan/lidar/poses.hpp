#pragma once

#include "io/scan/survey.hpp"

namespace voxweld::scan_io {

/// Gives the selected scans the LiDAR's poses, if there are any, once the scans have shown how
/// those are to be read. The survey's median depth is set. Throws if they fit no reading.
void settle_lidar_poses(Survey& survey, const ScanOptions& options);

}  // namespace voxweld::scan_io
