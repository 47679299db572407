#include "cli/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <locale>
#include <optional>
#include <stdexcept>
#include <vector>

namespace voxweld::cli {
namespace {

constexpr int kMaxSimulatedSide = 8192;

[[noreturn]] void refuse(std::string_view text, std::string_view expected) {
  throw std::invalid_argument(fmt::format("expected {}, got \"{}\"", expected, text));
}

template <class T>
std::optional<T> number(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// NaN, which fails every comparison, unless the text is a finite number.
double finite(std::string_view text) {
  const double value = number<double>(text).value_or(NAN);
  return std::isfinite(value) ? value : NAN;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= text.size(); start += parts.back().size() + 1) {
    parts.push_back(text.substr(start, text.find(separator, start) - start));
  }
  return parts;
}

std::vector<double> numbers(std::string_view text, std::size_t count, std::string_view form) {
  std::vector<double> values;
  for (const std::string_view part : split(text, ',')) values.push_back(finite(part));
  if (values.size() != count || std::ranges::any_of(values, [](double v) { return std::isnan(v); }))
    refuse(text, form);
  return values;
}

}  // namespace

double parse_positive(std::string_view text) {
  if (const double value = finite(text); value > 0) return value;
  refuse(text, "a number above 0");
}

double parse_non_negative(std::string_view text) {
  if (const double value = finite(text); value >= 0) return value;
  refuse(text, "a number of 0 or more");
}

double parse_limit(std::string_view text) {
  if (const double value = number<double>(text).value_or(0); value > 0) return value;
  refuse(text, "a number above 0, or inf");
}

std::uint64_t parse_count(std::string_view text, std::uint64_t least, std::uint64_t most) {
  const auto value = number<std::uint64_t>(text);
  if (value && *value >= least && *value <= most) return *value;
  refuse(text, fmt::format("a whole number from {} to {}", least, most));
}

std::size_t parse_bytes(std::string_view text) {
  std::string upper(text);
  for (char& letter : upper) letter = std::toupper(letter, std::locale::classic());
  std::string_view digits = upper;
  if (digits.ends_with('B')) digits.remove_suffix(digits.ends_with("IB") ? 2 : 1);
  const std::size_t prefix =
      digits.empty() ? std::string_view::npos : std::string_view("KMGT").find(digits.back());
  int power = 0;
  if (prefix != std::string_view::npos) {
    power = 10 * (static_cast<int>(prefix) + 1);
    digits.remove_suffix(1);
  }
  const double bytes = std::ldexp(finite(digits), power);
  if (bytes >= 1 && bytes < 0x1p63) return static_cast<std::size_t>(bytes);
  refuse(text, "a size such as 500M or 2G");
}

FrameRange parse_frames(std::string_view text) {
  constexpr std::string_view kForm = "START:STOP or START:STOP:STEP, in whole numbers";
  const auto parts = split(text, ':');
  if (parts.size() != 2 && parts.size() != 3) refuse(text, kForm);
  const auto part = [&](std::size_t i) -> std::optional<std::size_t> {
    if (i == parts.size() || parts[i].empty()) return std::nullopt;
    if (const auto value = number<std::uint32_t>(parts[i])) return *value;
    refuse(text, kForm);
  };
  const FrameRange range{part(0).value_or(0), part(1), part(2).value_or(1)};
  if (range.stop && *range.stop <= range.start) refuse(text, "a STOP above START");
  if (range.step == 0) refuse(text, "a STEP of 1 or more");
  return range;
}

Intrinsics parse_intrinsics(std::string_view text) {
  const std::vector<double> values = numbers(text, 4, "four numbers, fx,fy,cx,cy");
  if (values[0] <= 0 || values[1] <= 0) refuse(text, "an fx and an fy above 0");
  return {values[0], values[1], values[2], values[3]};
}

std::pair<int, int> parse_image_size(std::string_view text) {
  const auto parts = split(text, 'x');
  const int width = number<int>(parts.front()).value_or(0);
  const int height = number<int>(parts.back()).value_or(0);
  if (parts.size() != 2 || std::min(width, height) < 1 ||
      std::max(width, height) > kMaxSimulatedSide) {
    refuse(text, fmt::format("a size such as 640x480, at most {} a side", kMaxSimulatedSide));
  }
  return {width, height};
}

std::string parse_device(std::string_view text) {
  const bool numbered = text.starts_with("cuda:") && number<std::uint16_t>(text.substr(5));
  if (text == "auto" || text == "cpu" || text == "cuda" || numbered) return std::string(text);
  refuse(text, "auto, cpu, cuda or cuda:N");
}

io::TrajectoryFormat parse_trajectory_format(std::string_view text) {
  if (text == "tum") return io::TrajectoryFormat::tum;
  if (text == "csv") return io::TrajectoryFormat::csv;
  if (text == "log") return io::TrajectoryFormat::log;
  if (text == "kitti") return io::TrajectoryFormat::kitti;
  refuse(text, "tum, csv, log or kitti");
}

double parse_units(std::string_view text) {
  if (text == "m") return 1;
  if (text == "cm") return 100;
  if (text == "mm") return 1000;
  if (text == "in") return 1 / 0.0254;
  refuse(text, "m, cm, mm or in");
}

Up parse_up(std::string_view text) {
  constexpr std::string_view kForm = "an axis such as z or -y, or a direction as x,y,z";
  const std::string_view name = text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
  if (const std::size_t axis = std::string_view("xyzXYZ").find(name);
      name.size() == 1 && axis < 6) {
    Up up{{}, true};
    up.direction[axis % 3] = text.starts_with('-') ? -1 : 1;
    return up;
  }
  const std::vector<double> v = numbers(text, 3, kForm);
  if (std::ranges::count(v, 0) == 3) refuse(text, kForm);
  return {{v[0], v[1], v[2]}};
}

std::array<Point, 2> parse_box(std::string_view text) {
  const std::vector<double> values = numbers(text, 6, "six numbers, x,y,z,X,Y,Z");
  std::array<Point, 2> box{};
  for (std::size_t i = 0; i < 6; ++i) box[i / 3][i % 3] = static_cast<float>(values[i]);
  if (!std::ranges::equal(box[0], box[1], std::less()))
    refuse(text, "the low corner's x,y,z, and then the high corner's");
  return box;
}

std::pair<double, double> parse_heights(std::string_view text) {
  constexpr std::string_view kForm = "two rising numbers, LOW,HIGH";
  const std::vector<double> values = numbers(text, 2, kForm);
  if (values[0] >= values[1]) refuse(text, kForm);
  return {values[0], values[1]};
}

std::size_t parse_triangles(std::string_view text) {
  if (text == "all") return kAllTriangles;
  if (const std::size_t count = number<std::uint32_t>(text).value_or(0); count >= kMinTriangles)
    return count;
  refuse(text, fmt::format("all, or a whole number from {} on", kMinTriangles));
}

job::World parse_world(std::string_view text) {
  if (text == "upright") return job::World::upright;
  if (text == "first-camera") return job::World::first_camera;
  refuse(text, "upright or first-camera");
}

std::filesystem::path parse_path(std::string_view text) {
  if (text.empty()) refuse(text, "a path");
  return text;
}

}  // namespace voxweld::cli
