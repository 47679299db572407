#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "io/scan/pose_file.hpp"

namespace voxweld::scan_io {

struct OdometryRow {
  double seconds = 0;
  PoseRow pose;
  std::optional<Intrinsics> intrinsics;
};

struct OdometryFile {
  /// By frame number.
  std::map<double, OdometryRow> rows;
  PoseColumns columns;
};

/// Stray Scanner's odometry.csv.
OdometryFile parse_odometry(std::string_view text);

}  // namespace voxweld::scan_io
