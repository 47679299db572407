#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>

#include "voxweld/geometry.hpp"

namespace voxweld::io {

/// A frame of a run, with its pose if it was fused.
struct PathEntry {
  std::size_t position = 0;
  double timestamp = 0;
  std::optional<Pose> camera_to_world = std::nullopt;
};

enum class TrajectoryFormat {
  tum,    ///< `timestamp tx ty tz qx qy qz qw`
  csv,    ///< The same, with commas.
  log,    ///< Redwood's and Open3D's: a row of frame numbers, then the 4x4 matrix.
  kitti,  ///< The matrix's first three rows, on one line.
};

/// By the extension. Throws std::invalid_argument for one that stands for another kind of file.
TrajectoryFormat trajectory_format_of(const std::filesystem::path& file);

/// Writes the file whole or not at all. Formats without timestamps are matched to frames by order,
/// so there a frame without a pose is all NaN. `y_up` is for ICL-NUIM: see io/y_up.hpp.
void write_trajectory(const std::filesystem::path& file, std::span<const PathEntry> path,
                      TrajectoryFormat format, bool y_up = false);

/// The RMS distance in metres between two paths' positions, pose for pose, after the rigid motion
/// that aligns them best. The paths have the same length, which is not 0.
double absolute_trajectory_error(std::span<const Pose> estimated, std::span<const Pose> reference);

}  // namespace voxweld::io
