#include "io/scan/camera_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "io/scan/archives/archive.hpp"
#include "io/scan/colmap_model.hpp"
#include "io/scan/files.hpp"
#include "io/scan/pose_file.hpp"
#include "io/scan/table.hpp"

namespace voxweld::scan_io {
namespace {

constexpr int kMostArrays = 64;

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

// BundleFusion's info.txt, whose extrinsics take each camera to a common frame.
void add_bundle_fusion(const Values& values, Settings& settings) {
  std::map<std::string, Pose> extrinsics;
  for (const std::string camera : {"depth", "color"}) {
    for (const auto& [key, name] : {std::pair("m_calibration" + camera + "intrinsic", "k"),
                                    {"m_" + camera + "width", "width"},
                                    {"m_" + camera + "height", "height"}}) {
      if (values.contains(key)) settings.add('/' + camera + '/', name, values.at(key));
    }
    if (const auto found = values.find("m_calibration" + camera + "extrinsic");
        found != values.end())
      extrinsics[camera] =
          with_context(found->first, [&] { return pose_from_numbers(found->second); });
  }
  if (extrinsics.empty()) return;
  const auto matrix = (extrinsics["color"].inverse() * extrinsics["depth"]).matrix();
  settings.add("/", "depth_to_color", {matrix.begin(), matrix.end()});
}

CameraFile from_values(const Values& values, bool fisheye = false) {
  Settings settings;
  for (const auto& [name, numbers] : values) settings.add("/", name, numbers);
  if (fisheye) settings.add("/", "model", {NAN}, "fisheye");
  add_bundle_fusion(values, settings);
  return cameras_in(settings);
}

CameraFile from_numbers(const Numbers& numbers, std::string_view name) {
  if (numbers.size() == 1 && mentions(lower_case(name), {"scale"})) {
    return from_values({{"depth_scale", numbers}});
  }
  return {{Camera{intrinsics_from_numbers(numbers), {}, {}}}};
}

CameraFile parse_text(std::string_view bytes, std::string_view name) {
  // As NumPy prints a matrix, and as settings join a name to its value.
  std::string text(plain_text(bytes));
  std::ranges::replace_if(
      text, [](char c) { return c == '[' || c == ']' || c == ':' || c == '='; }, ' ');
  CameraFile file = from_values(named_on_lines(text), mentions(lower_case(text), kFisheyeWords));
  if (file.has_camera() || file.depth_scale ||
      !(has_suffix(name, ".txt") || has_suffix(name, ".csv"))) {
    return file;
  }
  const Table table = parse_table(text);
  std::string unknown_header;
  for (std::size_t i = 0; i < table.headings.size() && table.rows.size() == 1; ++i) {
    const Heading& heading = table.headings[i];
    const Values columns = named_by_header(heading, table.rows[0]);
    file = from_values(columns);
    if (file.has_camera() || file.depth_scale) return file;
    if (names_four_columns(heading, columns)) unknown_header = quote(heading.line);
  }
  if (!unknown_header.empty()) {
    throw Error(fmt::format("its header {} does not name fx, fy, cx and cy", unknown_header));
  }
  return from_numbers(table.numbers(), name);
}

Numbers npy_numbers(std::string_view bytes) {
  Numbers numbers;
  for (const Numbers& row : decode_npy_rows(bytes))
    numbers.insert(numbers.end(), row.begin(), row.end());
  return numbers;
}

// As OpenCV's tutorial saves it.
CameraFile parse_npz(std::string_view bytes) {
  const std::unique_ptr<Archive> zip = open_zip_in_memory(bytes);
  Settings settings;
  std::string array;
  for (const std::string& name : zip->names | std::views::take(kMostArrays)) {
    try {
      zip->read(name, kMaxLineBytes, array);
      settings.add("/", name.substr(0, name.rfind('.')), npy_numbers(array));
    } catch (const Error&) {
      continue;  // It may hold anything else too.
    }
  }
  return cameras_in(settings);
}

CameraFile parse_json(std::string_view bytes) {
  const Settings settings = parse_json_settings(bytes);
  // A report may lie in the folder, but what an earlier run used is no calibration.
  return settings["fused"].empty() || settings["layout"].empty() ? cameras_in(settings)
                                                                 : CameraFile();
}

CameraFile parse_colmap(std::string_view bytes, bool is_binary) {
  CameraFile file;
  for (const auto& [id, camera] : parse_colmap_cameras(bytes, is_binary))
    file.depth.push_back(camera);
  return file;
}

}  // namespace

CameraFile parse_camera_file(std::string_view bytes, std::string_view name) {
  if (has_suffix(name, ".json")) return parse_json(bytes);
  if (has_suffix(name, ".npz")) return parse_npz(bytes);
  // What `rostopic echo` prints is YAML under any name.
  if (has_any_suffix(name, {".yaml", ".yml"}) || mentions(bytes, {"\nroi:"}))
    return cameras_in(parse_yaml_settings(bytes));
  if (has_suffix(name, "cameras.bin")) return parse_colmap(bytes, true);
  if (has_suffix(name, "cameras.txt") &&
      mentions(bytes, {"PINHOLE", "RADIAL", "OPENCV", "FISHEYE"}))
    return parse_colmap(bytes, false);
  return has_suffix(name, ".npy") ? from_numbers(npy_numbers(bytes), name)
                                  : parse_text(bytes, name);
}

bool speaks_of_camera(std::string_view text) {
  return mentions(lower_case(text), {"\"fx\"", "fx:", "fx =", "camera_matrix", "cameramatrix",
                                     "intrinsic_matrix", "intrinsics:", "depthintrinsic", "cam_k"});
}

}  // namespace voxweld::scan_io
