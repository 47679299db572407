#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/scan/pose_columns.hpp"
#include "io/scan/table.hpp"
#include "voxweld/geometry.hpp"

namespace voxweld::scan_io {

/// Whether 16 numbers are a matrix by columns, which shows unless its position is the origin.
bool is_by_columns(const std::vector<double>& numbers);
/// From 12 or 16 numbers, by rows. Of a matrix by columns, the rotation is left transposed, as it
/// must be for one at the origin. Throws Error if they are no rigid motion within the limits.
Pose pose_from_numbers(const std::vector<double>& numbers);
/// From x, y, z, qx, qy, qz and qw. It throws alike.
Pose pose_from_quaternion(const std::array<double, 7>& numbers);
/// The numbers of a file that holds one matrix, perhaps as NumPy prints it.
std::vector<double> parse_matrix(std::string_view text);
Pose read_pose_matrix(const std::string& path);
/// The same pose with these axes of the camera, and these of the world, reversed where -1.
Pose with_axes(const Pose& pose, const std::array<int, 3>& camera, const std::array<int, 3>& world);

/// One entry of a pose file. A bad one keeps its place, so that it costs only its own frame.
struct PoseRow {
  double stamp = 0;
  std::optional<Pose> pose;
  std::string problem;
  bool is_by_columns = false;

  /// Throws the problem, if there is one.
  [[nodiscard]] const Pose& get() const;
};

PoseRow quaternion_row(const Row& row, const std::array<std::size_t, 7>& columns);

struct PoseFile {
  /// If there are stamps, the rows are sorted by them.
  bool has_stamps = false;
  std::vector<PoseRow> rows;
  /// Set if the rows have quaternions.
  std::optional<PoseColumns> columns = std::nullopt;
};

/// Any table whose header or shape says what it holds, or a .npy array: see docs/formats.md.
PoseFile parse_pose_file(std::string_view text);

}  // namespace voxweld::scan_io
