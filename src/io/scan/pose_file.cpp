#include "io/scan/pose_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <span>
#include <stdexcept>

#include "io/scan/files.hpp"
#include "io/scan/image.hpp"
#include "io/scan/sequence.hpp"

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

/// Columns [first, first + count) of rows that have `length`.
PoseRow matrix_row(std::span<const Row> rows, std::size_t length, std::size_t first,
                   std::size_t count) {
  std::vector<double> numbers;
  PoseRow result = attempt(rows[0], [&] {
    for (const Row& row : rows) {
      if (row.fields.size() != length) row.fail(wrong_length(row, length));
      for (std::size_t i = first; i < first + count; ++i) numbers.push_back(row.number(i));
    }
    return pose_from_numbers(numbers);
  });
  result.is_by_columns = result.pose && is_by_columns(numbers);
  return result;
}

/// `read` takes a row of the right length.
template <class Read>
PoseFile one_a_row(const Table& table, std::size_t length, std::optional<std::size_t> stamp,
                   const Read& read) {
  PoseFile file{stamp.has_value(), {}};
  for (const Row& row : table.rows) {
    PoseRow& entry = file.rows.emplace_back();
    if (row.fields.size() == length) {
      entry = read(row);
    } else {
      entry.problem = fmt::format("line {}: {}", row.line, wrong_length(row, length));
    }
    if (stamp) entry.stamp += row.finite_number(*stamp);
  }
  std::ranges::stable_sort(file.rows, {}, &PoseRow::stamp);
  // Only Unix times show their unit by themselves.
  if (const double first = file.rows[0].stamp; first > 1e12) {
    for (const double units : {1e3, 1e6, 1e9}) {
      if (first < 1e9 * units || first > 4e9 * units ||
          file.rows.back().stamp - first > 86400 * units)
        continue;
      for (PoseRow& row : file.rows) row.stamp /= units;
    }
  }
  return file;
}

PoseFile quaternion_rows(const Table& table, std::size_t length, const PoseColumns& columns) {
  PoseFile file = one_a_row(table, length, columns.stamp, [&](const Row& row) {
    PoseRow entry = quaternion_row(row, columns.pose);
    if (columns.has_nanoseconds) entry.stamp = row.finite_number(columns.stamp.value() + 1) / 1e9;
    return entry;
  });
  file.columns = columns;
  return file;
}

// As ROS has them: about the fixed x, y and z, in that order.
PoseFile angle_rows(const Table& table, std::size_t length, const AngleColumns& columns) {
  const auto is_large = [&](const Row& row) {
    return row.fields.size() == length &&
           std::ranges::any_of(columns.angles, [&](std::size_t column) {
             return std::abs(to_number(row.fields[column]).value_or(0)) > 6.3;
           });
  };
  const double unit =
      columns.in_degrees || std::ranges::any_of(table.rows, is_large) ? std::numbers::pi / 180 : 1;
  return one_a_row(table, length, columns.stamp, [&](const Row& row) {
    return attempt(row, [&] {
      const auto [x, y, z] = columns.position;
      Pose pose = pose_from_quaternion({row.number(x), row.number(y), row.number(z), 0, 0, 0, 1});
      for (int axis = 2; axis >= 0; --axis) {
        std::array<double, 3> turn{};
        turn[axis] = unit * row.finite_number(columns.angles[axis]);
        pose = checked_pose([&] { return pose * Pose::from_rotation_vector({}, turn); });
      }
      return pose;
    });
  });
}

// A matrix, with a stamp before it or an id after it if there is a number to spare.
PoseFile matrix_rows(const Table& table, std::size_t length) {
  const std::size_t count = length - length % 4;
  const auto is_pose_from = [&](std::size_t first) {
    return std::ranges::any_of(table.rows, [&](const Row& row) {
      return matrix_row({&row, 1}, length, first, count).pose.has_value();
    });
  };
  const std::size_t first = count < length && (is_pose_from(1) || !is_pose_from(0)) ? 1 : 0;
  return one_a_row(table, length, first == 1 ? std::optional(0) : std::nullopt,
                   [&](const Row& row) {
                     return matrix_row({&row, 1}, length, first, count);
                   });
}

// `height` rows of four for each pose, perhaps after a row of integers, as in a .log file.
std::vector<PoseRow> stacked_matrices(const Table& table, std::size_t height) {
  const std::size_t label_length = table.rows[0].fields.size();
  const std::size_t labels = label_length == 1 || label_length == 3 ? 1 : 0;
  std::vector<PoseRow> rows;
  for (std::span<const Row> rest = table.rows; !rest.empty();
       rest = rest.subspan(labels + height)) {
    if (labels > 0 && rest[0].fields.size() != label_length)
      rest[0].fail(wrong_length(rest[0], label_length));
    if (rest.size() < labels + height) rest.back().fail("the file ends inside a matrix");
    rows.push_back(matrix_row(rest.subspan(labels, height), 4, 0, 4));
  }
  return rows;
}

// Only then do nine in ten of its threes of rows make poses.
bool lacks_last_rows(const Table& table) try {
  const std::vector<PoseRow> rows = stacked_matrices(table, 3);
  return 10 * std::ranges::count(rows, "", &PoseRow::problem) >= 9 * std::ssize(rows);
} catch (const Error&) {
  return false;
}

/// A .npy array as text, and what NumPy or PyTorch print without their brackets.
std::string_view as_table(std::string_view bytes, std::string& storage) {
  if (bytes.starts_with("\x93NUMPY")) {
    for (const auto& row : decode_npy_rows(bytes))
      storage += fmt::format("{}\n", fmt::join(row, " "));
    return storage;
  }
  if (!mentions(bytes, {"[[", "\n["})) return bytes;
  // A long row goes on in the next line.
  bool is_row = false;
  for (bytes = plain_text(bytes); !bytes.empty(); storage += is_row ? ' ' : '\n') {
    const std::string_view line = take_line(bytes);
    const std::size_t first = line.find_first_not_of("[ \t", is_row ? 0 : line.find('['));
    is_row = first != line.npos && mentions("+-.0123456789", {line.substr(first, 1)});
    if (is_row) {
      const std::size_t close = line.find(']', first);
      storage += line.substr(first, close - first);
      is_row = close == line.npos;
    } else if (line.find_first_not_of("[]), \t") != line.npos && !mentions(line, {"dtype="})) {
      storage += line;
    }
  }
  return storage;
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

Pose pose_from_quaternion(const std::array<double, 7>& numbers) {
  const std::array<double, 7>& v = numbers;
  return checked_pose([&] {
    return Pose::from_quaternion({v[0], v[1], v[2]}, {v[3], v[4], v[5], v[6]});
  });
}

std::vector<double> parse_matrix(std::string_view text) {
  std::string storage;
  return parse_table(as_table(text, storage)).numbers();
}

Pose read_pose_matrix(const std::string& path) {
  return parse_file(path,
                    [](std::string_view text) { return pose_from_numbers(parse_matrix(text)); });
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
    return pose_from_quaternion(v);
  });
}

PoseFile parse_pose_file(std::string_view text) {
  std::string storage;
  const Table table = parse_table(as_table(text, storage));
  if (table.rows.empty()) throw Error("it holds no poses");
  const std::size_t length = usual_length(table);
  if (const auto angles = angle_columns(table, length)) return angle_rows(table, length, *angles);
  // RTAB-Map puts an id after a TUM row.
  const PoseColumns columns = pose_columns(table, length, length == 7 ? 0 : 1);
  if (columns.is_named || (length >= 7 && length <= 9))
    return quaternion_rows(table, length, columns);
  if (length == 4) return {false, stacked_matrices(table, lacks_last_rows(table) ? 3 : 4)};
  if (length == 12 || length == 13 || length == 16 || length == 17)
    return matrix_rows(table, length);
  throw Error(
      fmt::format("its lines have {} values, and no header names them; poses are TUM rows (t tx "
                  "ty tz qx qy qz qw), a .log file, or 12 or 16 numbers a line",
                  length));
}

}  // namespace voxweld::scan_io
