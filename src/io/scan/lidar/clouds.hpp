#pragma once

#include <string>
#include <vector>

#include "voxweld/mesh.hpp"

namespace voxweld::scan_io {

using Cloud = std::vector<Point>;

/// KITTI's .bin, a .pcd or a .ply. Its errors leave it to the caller to name the file.
Cloud read_cloud(const std::string& path);

/// The distances of those points that are readings, in ascending order.
std::vector<float> ranges_of(const Cloud& cloud);

}  // namespace voxweld::scan_io
