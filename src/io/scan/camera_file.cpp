#include "io/scan/camera_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "io/scan/files.hpp"
#include "io/scan/json_files.hpp"
#include "io/scan/table.hpp"

namespace voxweld::scan_io {
namespace {

using Numbers = std::vector<double>;

// No depth unit is 10 m, so a smaller scale is in metres a unit, as RealSense gives it.
constexpr double kLeastUnitsPerMetre = 0.1;

std::optional<double> one_number(const Settings& settings, Names names) {
  for (const std::string_view name : names) {
    const Numbers numbers = settings(name);
    if (numbers.empty()) continue;
    if (numbers.size() > 1 || !std::isfinite(numbers[0])) {
      throw Error(fmt::format("\"{}\" is not one number", name));
    }
    return numbers[0];
  }
  return std::nullopt;
}

std::optional<Intrinsics> named_intrinsics(const Settings& settings) {
  for (const std::string_view name :
       {"intrinsic_matrix", "camera_matrix", "intrinsics", "cam_k", "k"}) {
    Numbers matrix = settings(name);
    if (matrix.size() <= 1) continue;
    if (!std::ranges::all_of(matrix, [](double value) { return std::isfinite(value); })) {
      throw Error(fmt::format("\"{}\" holds more than finite numbers", name));
    }
    // Open3D stores it by columns; one typed by rows shows that by where its zeros are.
    if (matrix.size() == 9 && matrix[2] == 0 && matrix[5] == 0) {
      for (const auto& [a, b] : {std::pair(1, 3), {2, 6}, {5, 7}}) std::swap(matrix[a], matrix[b]);
    }
    return with_context(name, [&] { return intrinsics_from_numbers(matrix); });
  }
  const std::optional<double> fx = one_number(settings, {"fx", "fl_x"});
  if (!fx) return std::nullopt;
  const auto required = [&](Names names) {
    const std::optional<double> value = one_number(settings, names);
    if (!value) throw Error(fmt::format("\"{}\" is missing", *names.begin()));
    return *value;
  };
  return intrinsics_from_numbers(
      {*fx, required({"fy", "fl_y"}), required({"cx", "ppx"}), required({"cy", "ppy"})});
}

Distortion named_distortion(const Settings& settings) {
  Numbers listed;
  for (const std::string_view name : {"distortion_coefficients", "dist_coeffs", "coeffs", "d"}) {
    if (listed.empty()) listed = settings(name);
  }
  listed.resize(5);
  const auto value = [&](std::string_view name, double otherwise) {
    return one_number(settings, {name}).value_or(otherwise);
  };
  return {value("k1", listed[0]), value("k2", listed[1]), value("p1", listed[2]),
          value("p2", listed[3]), value("k3", listed[4])};
}

// "Camera.fx:" is "fx".
std::string bare_name(std::string_view word) {
  return lower_case(word.substr(word.rfind('.') + 1));
}

using Values = std::map<std::string, Numbers, std::less<>>;

// Each word with the numbers that follow it on its line.
Values named_on_lines(std::string_view text) {
  std::vector<std::pair<std::string, Numbers>> entries;
  while (!text.empty()) {
    std::string_view line = take_line(text);
    if (take_comment_mark(line)) continue;
    const std::size_t earlier = entries.size();
    for (const std::string_view field : split_line(line)) {
      if (const std::optional<double> number = to_number(field)) {
        if (entries.size() > earlier) entries.back().second.push_back(*number);
      } else if (!field.empty()) {
        entries.emplace_back(bare_name(field), Numbers());
      }
    }
  }
  Values values;
  for (const auto& [name, numbers] : entries) {
    if (numbers.empty()) continue;
    Numbers& known = values.try_emplace(name, numbers).first->second;
    // A name with two values, as of two cameras, must not pass for one of them.
    if (known != numbers) known.push_back(NAN);
  }
  return values;
}

// One row, under a header that names each of its columns, perhaps with units.
Values named_by_header(const Heading& heading, const Row& row) {
  std::vector<std::string> names;
  for (const std::string& word : heading.words) {
    const std::string name = bare_name(word.substr(0, word.find_first_of("( ")));
    if (!name.empty() && name != "px" && name != "pixels") names.push_back(name);
  }
  Values values;
  for (std::size_t i = 0; i < names.size() && names.size() == row.fields.size(); ++i) {
    values[names[i]] = {to_number(row.fields[i]).value_or(NAN)};
  }
  return values;
}

// Tells the names of four columns from a title of four words.
bool names_four_columns(const Heading& heading, const Values& columns) {
  const auto is_name = [](const auto& column) {
    return column.first.size() <= 3 || mentions(column.first, {"_"});
  };
  return columns.size() == 4 &&
         (std::ranges::all_of(columns, is_name) || mentions(heading.line, {",", ";", "\t"}));
}

CameraFile from_values(const Values& values) {
  return camera_from_settings([&](std::string_view name) {
    const auto found = values.find(name);
    return found == values.end() ? Numbers() : found->second;
  });
}

CameraFile from_numbers(const Numbers& numbers, std::string_view name) {
  if (numbers.size() == 1 && mentions(lower_case(name), {"scale"})) {
    return from_values({{"depth_scale", numbers}});
  }
  return {Camera{intrinsics_from_numbers(numbers), {}, {}}, std::nullopt};
}

CameraFile parse_text(std::string_view bytes, std::string_view name) {
  // As NumPy prints a matrix, and as settings join a name to its value.
  std::string text(plain_text(bytes));
  std::ranges::replace_if(
      text, [](char c) { return c == '[' || c == ']' || c == ':' || c == '='; }, ' ');
  CameraFile file = from_values(named_on_lines(text));
  if (file.camera || file.depth_scale || !(has_suffix(name, ".txt") || has_suffix(name, ".csv"))) {
    return file;
  }
  const Table table = parse_table(text);
  std::string unknown_header;
  for (std::size_t i = 0; i < table.headings.size() && table.rows.size() == 1; ++i) {
    const Heading& heading = table.headings[i];
    const Values columns = named_by_header(heading, table.rows[0]);
    file = from_values(columns);
    if (file.camera || file.depth_scale) return file;
    if (names_four_columns(heading, columns)) unknown_header = quote(heading.line);
  }
  if (!unknown_header.empty()) {
    throw Error(fmt::format("its header {} does not name fx, fy, cx and cy", unknown_header));
  }
  return from_numbers(table.numbers(), name);
}

CameraFile parse_npy(std::string_view bytes, std::string_view name) {
  Image matrix;
  decode_npy(bytes, matrix);
  if (matrix.view().type != PixelType::float32) throw Error("it holds no matrix of floats");
  const float* const entries = matrix.pixels<float>();
  return from_numbers({entries, entries + matrix.size().pixels()}, name);
}

}  // namespace

CameraFile camera_from_settings(const Settings& settings) {
  CameraFile file;
  if (const std::optional<Intrinsics> intrinsics = named_intrinsics(settings)) {
    const std::optional<double> width = one_number(settings, {"width", "w", "image_width"});
    const std::optional<double> height = one_number(settings, {"height", "h", "image_height"});
    file.camera = {*intrinsics,
                   width && height ? checked_size(*width, *height) : Size(),
                   {},
                   named_distortion(settings)};
  }
  file.depth_scale = one_number(settings, {"depth_scale", "png_depth_scale", "depthmapfactor",
                                           "depth_factor", "m_depthshift"});
  if (file.depth_scale) {
    if (*file.depth_scale <= 0) throw Error("the depth scale is not positive");
    if (*file.depth_scale < kLeastUnitsPerMetre)
      file.depth_scale = units_per_metre(*file.depth_scale);
  }
  return file;
}

CameraFile parse_camera_file(std::string_view bytes, std::string_view name) {
  if (has_suffix(name, ".json")) return parse_json_camera(bytes);
  return has_suffix(name, ".npy") ? parse_npy(bytes, name) : parse_text(bytes, name);
}

bool speaks_of_camera(std::string_view text) {
  return mentions(lower_case(text), {"\"fx\"", "fx:", "fx =", "camera_matrix", "cameramatrix",
                                     "intrinsic_matrix", "intrinsics:", "depthintrinsic", "cam_k"});
}

}  // namespace voxweld::scan_io
