#include "io/scan/pose_columns.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <string_view>
#include <vector>

#include "io/scan/files.hpp"

namespace voxweld::scan_io {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view kAxes = "xyzw";
constexpr std::string_view kJoiners = "_.-:/ ";

// The names without their units: "x [m]" and "x(m)" are "x".
Words names_in(const Heading& heading, std::size_t width) {
  Words names;
  for (const std::string& word : heading.words) {
    const std::size_t bracket = word.find_first_of("[(");
    const bool is_axis = bracket != word.npos && word.size() == bracket + 3 &&
                         kAxes.find(word[bracket + 1]) != kAxes.npos && bracket > 0;
    std::string name =
        is_axis ? word.substr(0, bracket) + word[bracket + 1] : word.substr(0, bracket);
    while (name.ends_with(' ')) name.pop_back();
    if (!name.empty()) names.push_back(std::move(name));
  }
  // pandas leaves its index without a name.
  if (heading.line.starts_with(',') && names.size() + 1 == width) names.emplace(names.begin());
  return names;
}

// A name such as "q_w" or "w_q": its axis, and the rest, which its vector's other names share.
struct Component {
  std::size_t axis = kAxes.npos;
  std::string vector;
};

Component component_of(std::string name) {
  const auto is_edge = [&](std::size_t at) {
    return at >= name.size() || kJoiners.find(name[at]) != kJoiners.npos;
  };
  // A letter on its own, as in "x_m", or else one that ends a word, as in "tx" and "tx_m".
  for (const bool must_stand_alone : {true, false}) {
    for (std::size_t at = name.size(); at-- > 0;) {
      const std::size_t axis = kAxes.find(name[at]);
      if (axis != kAxes.npos && is_edge(at + 1) && (!must_stand_alone || is_edge(at - 1))) {
        return {axis, name.erase(at, 1)};
      }
    }
  }
  return {};
}

// The columns of x, y, z and perhaps w in each run of names that hold one vector, in any order.
template <std::size_t N>
std::vector<std::array<std::size_t, N>> vectors_in(std::span<const Component> components) {
  std::vector<std::array<std::size_t, N>> found;
  for (std::size_t start = 0; start + N <= components.size(); ++start) {
    std::array<std::size_t, N> columns{};
    unsigned axes = 0;
    for (std::size_t i = start; i < start + N; ++i) {
      if (components[i].axis >= N || components[i].vector != components[start].vector) break;
      columns[components[i].axis] = i;
      axes |= 1U << components[i].axis;
    }
    if (axes + 1 == 1U << N) found.push_back(columns);
  }
  return found;
}

std::vector<Component> components_of(const Words& names) {
  std::vector<Component> components;
  for (const std::string& name : names) components.push_back(component_of(name));
  return components;
}

// Nothing unless there is one quaternion. The first other vector is the position: velocities and
// biases follow it.
std::optional<std::array<std::size_t, 7>> named_pose(const Words& names) {
  std::vector<Component> components = components_of(names);
  const auto quaternions = vectors_in<4>(components);
  if (quaternions.size() != 1) return std::nullopt;
  const auto [qx, qy, qz, qw] = quaternions[0];
  for (const std::size_t column : quaternions[0]) components[column] = {};
  const auto positions = vectors_in<3>(components);
  if (positions.empty()) return std::nullopt;
  const auto [x, y, z] = positions[0];
  return std::array{x, y, z, qx, qy, qz, qw};
}

std::optional<std::size_t> named_stamp(const Words& names, const std::array<std::size_t, 7>& pose) {
  const auto is_free = [&](std::size_t column) { return std::ranges::count(pose, column) == 0; };
  for (const std::string_view part : {"stamp", "time", "sec", "frame", ""}) {
    for (std::size_t column = 0; column < names.size(); ++column) {
      // A column of no such name is a stamp only before the pose. After it, it is a score or the
      // like.
      if (part.empty() && column > std::ranges::min(pose) &&
          !mentions(names[column], {"id", "index"}))
        continue;
      const bool is_match = names[column].find(part) != std::string::npos || names[column] == "t";
      if (is_match && is_free(column) && !names[column].ends_with("frame_id")) return column;
    }
  }
  return std::nullopt;
}

// Tells a row of columns' names from a title or a remark.
bool may_name_columns(const Heading& heading, const Words& names, std::size_t width) {
  const auto quaternions = vectors_in<4>(components_of(names));
  if (!quaternions.empty() && !std::ranges::is_sorted(quaternions[0])) return true;
  const auto is_terse = [](const std::string& name) {
    return name.size() <= 3 || name.find_first_of("_.0123456789") < name.size();
  };
  const std::size_t terse = std::ranges::count_if(names, is_terse);
  const std::size_t separators = std::ranges::count_if(
      heading.line, [](char letter) { return letter == ',' || letter == ';' || letter == '\t'; });
  const bool has_width = names.size() == width || names.size() + 1 == width;
  return (has_width && 3 * terse >= 2 * width) ||
         (names.size() > width / 2 && separators + 1 >= width);
}

}  // namespace

std::optional<AngleColumns> angle_columns(const Table& table, std::size_t width) {
  for (const Heading& heading : table.headings) {
    const Words names = names_in(heading, width);
    const auto column = [&](std::string_view angle) -> std::size_t {
      return std::ranges::find_if(names, [&](auto& name) { return mentions(name, {angle}); }) -
             names.begin();
    };
    const std::array angles{column("roll"), column("pitch"), column("yaw")};
    const auto positions = vectors_in<3>(components_of(names));
    if (names.size() != width || std::ranges::max(angles) == width || positions.empty() ||
        named_pose(names))
      continue;
    const auto [x, y, z] = positions[0];
    return AngleColumns{positions[0], angles,
                        named_stamp(names, {x, y, z, angles[0], angles[1], angles[2], x}),
                        mentions(lower_case(heading.line), {"deg", "°"})};
  }
  return std::nullopt;
}

PoseColumns pose_columns(const Table& table, std::size_t width, std::size_t first) {
  PoseColumns columns;
  std::iota(columns.pose.begin(), columns.pose.end(), first);
  if (first > 0) columns.stamp = 0;
  for (auto heading = table.headings.rbegin(); heading != table.headings.rend(); ++heading) {
    const Words names = names_in(*heading, width);
    if (const auto pose = named_pose(names)) {
      if (names.size() == width) {
        const std::optional<std::size_t> stamp = named_stamp(names, *pose);
        return {*pose,
                stamp,
                true,
                {},
                stamp && *stamp + 1 < width && mentions(names[*stamp + 1], {"nsec", "nanosec"})};
      }
      // One of another width, as "# format: time in s, x y z qx qy qz qw", gives only their order.
      std::array<std::size_t, 7> in_order = *pose;
      std::ranges::sort(in_order);
      for (std::size_t i = 0; i < in_order.size(); ++i) {
        columns.pose[i] = first + (std::ranges::find(in_order, (*pose)[i]) - in_order.begin());
      }
      columns.unknown_header.clear();
      return columns;
    }
    if (may_name_columns(*heading, names, width)) columns.unknown_header = quote(heading->line);
  }
  return columns;
}

}  // namespace voxweld::scan_io
