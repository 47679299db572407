#include "io/scan/pcd.hpp"

#include <fmt/core.h>
#include <lzf.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "io/message.hpp"
#include "io/scan/files.hpp"
#include "io/scan/limits.hpp"
#include "io/scan/table.hpp"

namespace voxweld::scan_io {
namespace {

using Words = std::vector<std::string_view>;

// LZF's longest match takes 3 bytes and gives 264.
constexpr std::size_t kMaxLzfRatio = 88;
constexpr double kMaxFieldCount = 65536;
// Lens distortion that a driver has undone moves points by a few pixels.
constexpr double kMaxFitErrorOfWidth = 0.01;

struct Field {
  char type = 0;
  std::size_t size = 0;    // Bytes in one value; 0 if the cloud lacks the field.
  std::size_t count = 0;   // Values in one point.
  std::size_t offset = 0;  // Bytes before it in a point.
  std::size_t column = 0;  // Values before it in a point.
};

struct Header {
  Size size;
  std::array<Field, 3> xyz;
  Field color;
  std::size_t point_bytes = 0;
  std::size_t columns = 0;
  std::string encoding;
};

[[noreturn]] void damaged(std::string_view cause) {
  throw Error(fmt::format("damaged PCD: {}", cause));
}

// Leaves `words` empty for a blank line or a comment.
void take_line(std::string_view& bytes, Words& words) {
  if (bytes.empty()) damaged("the file is cut short");
  const std::string_view line = bytes.substr(0, bytes.find('\n'));
  bytes.remove_prefix(std::min(line.size() + 1, bytes.size()));
  if (line.size() > kMaxLineBytes) {
    damaged(fmt::format("a line is longer than the limit of {} bytes", kMaxLineBytes));
  }
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\r'; };
  words.clear();
  for (auto start = line.begin();;) {
    start = std::find_if_not(start, line.end(), is_blank);
    if (start == line.end() || *start == '#') return;
    const auto end = std::find_if(start, line.end(), is_blank);
    words.emplace_back(start, end);
    start = end;
  }
}

double number_in(const Words& words, std::size_t index, std::string_view what) {
  if (index >= words.size()) damaged(fmt::format("{} is missing or too short", what));
  const std::optional<double> value = to_number(words[index]);
  if (!value) damaged(fmt::format("{} in {} is not a number", quote(words[index]), what));
  return *value;
}

// Each list starts with its keyword.
void place_fields(const Words& names, const Words& sizes, const Words& types, const Words& counts,
                  Header& header) {
  if (types.size() != names.size()) damaged("FIELDS and TYPE differ in length");
  for (std::size_t i = 1; i < names.size(); ++i) {
    const double size = number_in(sizes, i, "SIZE");
    const double count = counts.empty() ? 1 : number_in(counts, i, "COUNT");
    if (size != 1 && size != 2 && size != 4 && size != 8) damaged("a SIZE is not 1, 2, 4 or 8");
    if (!(count >= 1 && count <= kMaxFieldCount)) damaged("a COUNT is out of range");
    const Field field{types[i][0], static_cast<std::size_t>(size), static_cast<std::size_t>(count),
                      header.point_bytes, header.columns};
    if (names[i] == "x" || names[i] == "y" || names[i] == "z") {
      header.xyz[names[i][0] - 'x'] = field;
    } else if ((names[i] == "rgb" || names[i] == "rgba") && field.size == 4) {
      header.color = field;
    }
    header.point_bytes += field.size * field.count;
    header.columns += field.count;
  }
  for (const Field& axis : header.xyz) {
    if (axis.type != 'F' || axis.size < 4) throw Error("the cloud lacks float fields x, y and z");
  }
}

Header take_header(std::string_view& bytes, PcdShape shape) {
  if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
  Words words, names, sizes, types, counts, width, height;
  while (words.empty() || words[0] != "DATA") {
    take_line(bytes, words);
    if (words.empty()) continue;
    if (words[0] == "FIELDS") names = words;
    if (words[0] == "SIZE") sizes = words;
    if (words[0] == "TYPE") types = words;
    if (words[0] == "COUNT") counts = words;
    if (words[0] == "WIDTH") width = words;
    if (words[0] == "HEIGHT") height = words;
  }
  Header header;
  const double columns = number_in(width, 1, "WIDTH");
  const double rows = number_in(height, 1, "HEIGHT");
  if (rows != 1 && columns != 1) {
    header.size = checked_size(columns, rows);
  } else if (shape == PcdShape::organised) {
    throw Error("the cloud is not organised (its HEIGHT or WIDTH is 1), so it is no depth frame");
  } else if (columns * rows >= 0 && columns * rows <= kMaxImagePixels) {
    header.size = {static_cast<int>(columns * rows), 1};
  } else {
    throw Error(
        fmt::format("it states {:g} points; the limit is {}", columns * rows, kMaxImagePixels));
  }
  header.encoding = lower_case(words.back());
  place_fields(names, sizes, types, counts, header);
  return header;
}

void unpack_color(std::uint32_t argb, std::uint8_t* rgb) {
  rgb[0] = argb >> 16;
  rgb[1] = argb >> 8;
  rgb[2] = argb;
}

// PCL prints packed colour as an integer, even in a float field; other writers print the float.
std::uint32_t packed_color(double printed) {
  const bool is_integer = printed >= 0 && printed <= UINT32_MAX && printed == std::floor(printed);
  return is_integer ? static_cast<std::uint32_t>(printed)
                    : std::bit_cast<std::uint32_t>(static_cast<float>(printed));
}

void read_ascii(std::string_view bytes, const Header& header, Image& points, Image& color) {
  const std::size_t count = header.size.pixels();
  if (count * header.columns > (bytes.size() + 1) / 2) damaged("the file is cut short");
  auto* const xyz = points.reshape<float>(header.size, 3);
  auto* const rgb = header.color.size > 0 ? color.reshape<std::uint8_t>(header.size, 3) : nullptr;
  Words words;
  for (std::size_t i = 0; i < count;) {
    take_line(bytes, words);
    if (words.empty()) continue;
    if (words.size() != header.columns) damaged(fmt::format("point {} does not match FIELDS", i));
    for (std::size_t axis = 0; axis < 3; ++axis) {
      xyz[3 * i + axis] = static_cast<float>(number_in(words, header.xyz[axis].column, "a point"));
    }
    if (rgb != nullptr) {
      unpack_color(packed_color(number_in(words, header.color.column, "a point")), rgb + 3 * i);
    }
    ++i;
  }
}

template <class T>
T load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return value;
}

// With `by_field`, all values of one field come before any of the next.
void read_binary(std::string_view bytes, const Header& header, bool by_field, Image& points,
                 Image& color) {
  const std::size_t count = header.size.pixels();
  if (bytes.size() < count * header.point_bytes) damaged("the file is cut short");
  const auto for_each_value = [&](const Field& field, const auto& use) {
    const char* const first = bytes.data() + field.offset * (by_field ? count : 1);
    const std::size_t step = by_field ? field.size * field.count : header.point_bytes;
    for (std::size_t i = 0; i < count; ++i) use(i, first + i * step);
  };
  auto* const xyz = points.reshape<float>(header.size, 3);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const bool is_double = header.xyz[axis].size == sizeof(double);
    for_each_value(header.xyz[axis], [&](std::size_t i, const char* value) {
      xyz[3 * i + axis] = is_double ? static_cast<float>(load<double>(value)) : load<float>(value);
    });
  }
  if (header.color.size == 0) return;
  auto* const rgb = color.reshape<std::uint8_t>(header.size, 3);
  for_each_value(header.color, [&](std::size_t i, const char* value) {
    unpack_color(load<std::uint32_t>(value), rgb + 3 * i);
  });
}

void decompress(std::string_view bytes, const Header& header, std::string& plain) {
  if (bytes.size() < 8) damaged("the file is cut short");
  const auto packed_size = load<std::uint32_t>(&bytes[0]);
  const auto plain_size = load<std::uint32_t>(&bytes[4]);
  bytes.remove_prefix(8);
  if (packed_size > bytes.size()) damaged("the file is cut short");
  if (plain_size != header.size.pixels() * header.point_bytes || plain_size > kMaxImageFileBytes ||
      plain_size > packed_size * kMaxLzfRatio) {
    damaged("the size of its data does not match its header");
  }
  plain.resize(plain_size);
  if (lzf_decompress(bytes.data(), packed_size, plain.data(), plain_size) != plain_size) {
    damaged("its data does not decompress");
  }
}

bool is_reading(const float* point) {
  return point[2] > 0 && std::isfinite(point[0] + point[1] + point[2]);
}

// Least squares for pixel = focal * slope + centre, along one axis.
class AxisFit {
 public:
  void add(double slope, double pixel) {
    count_ += 1;
    s_ += slope;
    p_ += pixel;
    ss_ += slope * slope;
    sp_ += slope * pixel;
    pp_ += pixel * pixel;
  }
  [[nodiscard]] bool has_spread() const { return count_ >= 8 && pixel_variance() > 0.2; }
  [[nodiscard]] double focal() const { return covariance() / (ss_ - s_ * s_ / count_) * count_; }
  [[nodiscard]] double centre() const { return (p_ - focal() * s_) / count_; }
  [[nodiscard]] double mean_square_error() const {
    return pixel_variance() - focal() * covariance();
  }

 private:
  [[nodiscard]] double covariance() const { return (sp_ - s_ * p_ / count_) / count_; }
  [[nodiscard]] double pixel_variance() const { return (pp_ - p_ * p_ / count_) / count_; }

  double count_ = 0, s_ = 0, p_ = 0, ss_ = 0, sp_ = 0, pp_ = 0;
};

}  // namespace

bool is_lidar_pcd(const std::string& path) try {
  std::string bytes, scratch;
  read_file(path, kMaxImageFileBytes, bytes);
  Image points, color;
  decode_pcd(bytes, points, color, scratch, PcdShape::any);
  const std::span cloud(points.pixels<std::array<float, 3>>(), points.size().pixels());
  const auto behind = std::ranges::count_if(cloud, [](auto& point) { return point[2] < 0; });
  const auto ahead = std::ranges::count_if(cloud, [](auto& point) { return point[2] > 0; });
  return points.size().height == 1 || 10 * std::min(behind, ahead) > behind + ahead;
} catch (const Error&) {
  return false;
}

void decode_pcd(std::string_view bytes, Image& points, Image& color, std::string& scratch,
                PcdShape shape) {
  const Header header = take_header(bytes, shape);
  color.clear();
  if (header.encoding == "ascii") {
    read_ascii(bytes, header, points, color);
  } else if (header.encoding == "binary") {
    read_binary(bytes, header, false, points, color);
  } else if (header.encoding == "binary_compressed") {
    decompress(bytes, header, scratch);
    read_binary(scratch, header, true, points, color);
  } else {
    damaged("unknown DATA " + quote(header.encoding));
  }
}

void depth_of_points(const Image& points, Image& depth) {
  const auto* const xyz = points.pixels<float>();
  auto* const z = depth.reshape<float>(points.size());
  for (std::size_t i = 0, count = points.size().pixels(); i < count; ++i) {
    z[i] = is_reading(xyz + 3 * i) ? xyz[3 * i + 2] : 0;
  }
}

std::optional<Intrinsics> fit_intrinsics(const Image& points) {
  const auto [width, height] = points.size();
  AxisFit across;
  AxisFit down;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const float* const point = points.pixels<float>() + std::size_t{3} * (y * width + x);
      if (!is_reading(point)) continue;
      const double inverse_z = 1.0 / point[2];
      across.add(point[0] * inverse_z, x);
      down.add(point[1] * inverse_z, y);
    }
  }
  if (!across.has_spread() || !down.has_spread()) return std::nullopt;
  const double tolerance = std::max(0.5, kMaxFitErrorOfWidth * width);
  for (const AxisFit& axis : {across, down}) {
    if (!(axis.focal() > 0 && std::abs(axis.mean_square_error()) <= tolerance * tolerance)) {
      throw Error(
          compose("no pinhole camera with x right, y down and z forward sees these points at their "
                  "pixels; save each cloud in its camera's frame, or give {} to use z alone",
                  option::kIntrinsics));
    }
  }
  return Intrinsics{across.focal(), down.focal(), across.centre(), down.centre()};
}

}  // namespace voxweld::scan_io
