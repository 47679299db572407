#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>

#include "io/scan/table.hpp"

namespace voxweld::scan_io {

/// Where a table of positions and quaternions has them.
struct PoseColumns {
  /// Of x, y, z, qx, qy, qz and qw.
  std::array<std::size_t, 7> pose{};
  std::optional<std::size_t> stamp;
  /// Whether a header names each of the table's columns, so that there may be any number.
  bool is_named = false;
  /// Set if a header may name the columns, but is not understood. They are then in TUM's order.
  std::string unknown_header;
  /// Whether the column after the stamp holds its nanoseconds.
  bool has_nanoseconds = false;
};

/// The columns that a header names, as "qw", "q_w" or "orientation.w [-]" does, in rows of this
/// width. Without one the pose starts at `first`, in TUM's order, after a stamp unless that is 0.
PoseColumns pose_columns(const Table& table, std::size_t width, std::size_t first);

struct AngleColumns {
  std::array<std::size_t, 3> position;
  /// Of roll, pitch and yaw.
  std::array<std::size_t, 3> angles;
  std::optional<std::size_t> stamp;
  /// If the header says so.
  bool in_degrees;
};

/// Nothing unless a header names them all, and no quaternion.
std::optional<AngleColumns> angle_columns(const Table& table, std::size_t width);

}  // namespace voxweld::scan_io
