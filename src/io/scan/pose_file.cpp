#include "io/scan/pose_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <stdexcept>

#include "io/scan/limits.hpp"
#include "voxweld/error.hpp"

namespace voxweld::scan_io {
namespace {

template <class Make>
Pose checked_pose(const Make& make) {
  try {
    const Pose pose = make();
    for (const double coordinate : pose.translation()) {
      if (std::abs(coordinate) > kMaxCoordinateMetres) {
        throw Error(fmt::format("the pose lies {:g} m from the origin; the limit is {:g} m",
                                std::abs(coordinate), kMaxCoordinateMetres));
      }
    }
    return pose;
  } catch (const std::invalid_argument& error) {
    throw Error(error.what());
  }
}

template <class Make>
PoseRow attempt(const Row& first_row, const Make& make) {
  PoseRow result;
  try {
    result.pose = make();
  } catch (const Error& error) {
    result.problem = error.what();
    if (!result.problem.starts_with("line ")) {
      result.problem = fmt::format("line {}: {}", first_row.line, result.problem);
    }
  }
  return result;
}

std::string wrong_length(const Row& row, std::size_t expected) {
  return fmt::format("it has {} values, not {}", row.fields.size(), expected);
}

PoseRow matrix_row(std::span<const Row> rows, std::size_t columns) {
  std::vector<double> numbers;
  PoseRow result = attempt(rows[0], [&] {
    for (const Row& row : rows) {
      if (row.fields.size() != columns) row.fail(wrong_length(row, columns));
      for (std::size_t i = 0; i < columns; ++i) numbers.push_back(row.number(i));
    }
    return pose_from_numbers(numbers);
  });
  result.is_by_columns = result.pose && is_by_columns(numbers);
  return result;
}

PoseFile quaternion_rows(const Table& table, std::size_t length, const PoseColumns& columns) {
  std::vector<PoseRow> rows;
  for (const Row& row : table.rows) {
    PoseRow& entry = rows.emplace_back();
    if (row.fields.size() == length) {
      entry = quaternion_row(row, columns.pose);
    } else {
      entry.problem = fmt::format("line {}: {}", row.line, wrong_length(row, length));
    }
    if (columns.stamp) entry.stamp = row.finite_number(*columns.stamp);
  }
  std::stable_sort(rows.begin(), rows.end(),
                   [](const PoseRow& a, const PoseRow& b) { return a.stamp < b.stamp; });
  return {columns.stamp.has_value(), std::move(rows), columns};
}

// Four rows of four for each pose, after `labels` rows of three integers.
std::vector<PoseRow> stacked_matrices(const Table& table, std::size_t labels) {
  std::vector<PoseRow> rows;
  for (std::span<const Row> rest = table.rows; !rest.empty(); rest = rest.subspan(labels + 4)) {
    if (labels > 0 && rest[0].fields.size() != 3) rest[0].fail(wrong_length(rest[0], 3));
    if (rest.size() < labels + 4) rest.back().fail("the file ends inside a matrix");
    rows.push_back(matrix_row(rest.subspan(labels, 4), 4));
  }
  return rows;
}

// The first line alone does not decide, since it may be the damaged one.
std::size_t usual_length(const Table& table) {
  std::map<std::size_t, std::size_t> counts;
  for (const Row& row : table.rows) ++counts[row.fields.size()];
  const auto rarer = [](const auto& a, const auto& b) { return a.second < b.second; };
  return std::max_element(counts.rbegin(), counts.rend(), rarer)->first;
}

}  // namespace

bool is_by_columns(const std::vector<double>& numbers) {
  const std::vector<double>& m = numbers;
  // A matrix that was inverted has rounding errors in its zeros.
  const auto is_zero = [&](int a, int b, int c) { return std::hypot(m[a], m[b], m[c]) < 1e-5; };
  return m.size() == 16 && is_zero(3, 7, 11) && !is_zero(12, 13, 14);
}

Pose pose_from_numbers(const std::vector<double>& numbers) {
  if (numbers.size() != 12 && numbers.size() != 16) {
    throw Error(fmt::format("the pose has {} numbers, not 12 or 16", numbers.size()));
  }
  std::array<double, 16> matrix = Pose().matrix();
  std::copy(numbers.begin(), numbers.end(), matrix.begin());
  if (is_by_columns(numbers)) {
    for (const auto& [a, b] : {std::pair(3, 12), {7, 13}, {11, 14}})
      std::swap(matrix[a], matrix[b]);
  }
  return checked_pose([&] { return Pose::from_matrix(matrix); });
}

Pose with_axes(const Pose& pose, const std::array<int, 3>& camera,
               const std::array<int, 3>& world) {
  std::array<double, 16> matrix = pose.matrix();
  for (std::size_t row = 0; row < 3; ++row) {
    for (std::size_t column = 0; column < 4; ++column) {
      matrix[4 * row + column] *= world[row] * (column < 3 ? camera[column] : 1);
    }
  }
  return Pose::from_matrix(matrix);
}

const Pose& PoseRow::get() const {
  if (!pose) throw Error(problem);
  return *pose;
}

PoseRow quaternion_row(const Row& row, const std::array<std::size_t, 7>& columns) {
  return attempt(row, [&] {
    std::array<double, 7> v{};
    for (std::size_t i = 0; i < v.size(); ++i) v[i] = row.number(columns[i]);
    return checked_pose([&] {
      return Pose::from_quaternion({v[0], v[1], v[2]}, {v[3], v[4], v[5], v[6]});
    });
  });
}

PoseFile parse_pose_file(std::string_view text) {
  const Table table = parse_table(text);
  if (table.rows.empty()) throw Error("it holds no poses");
  const std::size_t length = usual_length(table);
  const PoseColumns columns = pose_columns(table, length, 1);
  if (columns.is_named || length == 8) return quaternion_rows(table, length, columns);
  if (length == 4)
    return {false, stacked_matrices(table, table.rows[0].fields.size() == 3 ? 1 : 0)};
  if (length != 12 && length != 16) {
    throw Error(
        fmt::format("its lines have {} values; poses are TUM rows (t tx ty tz qx qy qz qw), "
                    "a .log file, or 12 or 16 numbers a line",
                    length));
  }
  PoseFile file;
  for (const Row& row : table.rows) file.rows.push_back(matrix_row({&row, 1}, length));
  return file;
}

}  // namespace voxweld::scan_io
