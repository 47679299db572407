#include "io/scan/json_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "io/scan/limits.hpp"
#include "io/scan/table.hpp"
#include "voxweld/error.hpp"

namespace voxweld::scan_io {
namespace {

using Json = nlohmann::json;

constexpr double kAbsent = std::numeric_limits<double>::quiet_NaN();

// Python writes NaN and Infinity, which JSON lacks. One such pose must not lose the whole scan.
std::string with_null_for_non_finite(std::string_view text) {
  std::string json;
  json.reserve(text.size());
  bool in_string = false;
  while (!text.empty()) {
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (!in_string && text.starts_with(word)) {
        json += "null";
        text.remove_prefix(word.size());
      }
    }
    if (text.starts_with('"')) in_string = !in_string;
    const std::string_view next = text.substr(0, text.starts_with('\\') ? 2 : 1);
    json += next;
    text.remove_prefix(next.size());
  }
  return json;
}

// Reads a document without keeping it, and stops at the first fault or at the depth limit.
class JsonChecker : public nlohmann::json_sax<Json> {
 public:
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool key(string_t& /*value*/) override { return true; }
  bool start_object(std::size_t /*size*/) override { return descend(1); }
  bool end_object() override { return descend(-1); }
  bool start_array(std::size_t /*size*/) override { return descend(1); }
  bool end_array() override { return descend(-1); }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    // The library's message starts with its own code, and may end with any amount of the file.
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find("] ") + 2);
    throw Error(fmt::format("damaged JSON: {:.200}", cause.substr(0, cause.find("; last read"))));
  }

 private:
  bool descend(int levels) {
    depth_ += levels;
    if (depth_ > kMaxJsonDepth) {
      throw Error(fmt::format("the JSON nests deeper than the limit of {}", kMaxJsonDepth));
    }
    return true;
  }

  int depth_ = 0;
};

Json parse_json(std::string_view text) {
  constexpr bool kIgnoreComments = true;
  const std::string json = with_null_for_non_finite(plain_text(text));
  JsonChecker checker;
  Json::sax_parse(json, &checker, Json::input_format_t::json, true, kIgnoreComments);
  return Json::parse(json, nullptr, true, kIgnoreComments);
}

// Null if `object` is no object or lacks the key.
const Json& member(const Json& object, const char* key) {
  static const Json null;
  const auto found = object.find(key);
  return found == object.end() ? null : *found;
}

double as_number(const Json& value) {
  if (value.is_number()) return value.get<double>();
  if (!value.is_string()) return kAbsent;
  return to_number(value.get_ref<const std::string&>()).value_or(kAbsent);
}

std::string as_text(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

double required_number(const Json& object, const char* key) {
  const double value = as_number(member(object, key));
  if (!std::isfinite(value)) throw Error(fmt::format("\"{}\" is missing or not a number", key));
  return value;
}

// A list of numbers, or of rows of them.
std::vector<double> flatten(const Json& matrix) {
  std::vector<double> numbers;
  if (!matrix.is_array()) return numbers;
  for (const Json& row : matrix) {
    if (!row.is_array()) {
      numbers.push_back(as_number(row));
      continue;
    }
    for (const Json& entry : row) numbers.push_back(as_number(entry));
  }
  return numbers;
}

JsonCamera sized_camera(const Json& object, const std::vector<double>& intrinsics,
                        const char* width_key, const char* height_key, const char* scale_key) {
  JsonCamera result;
  result.camera.intrinsics = intrinsics_from_numbers(intrinsics);
  result.camera.size =
      checked_size(required_number(object, width_key), required_number(object, height_key));
  if (!member(object, scale_key).is_null()) {
    result.depth_scale = required_number(object, scale_key);
    if (*result.depth_scale <= 0) throw Error(fmt::format("\"{}\" is not positive", scale_key));
  }
  return result;
}

}  // namespace

std::optional<JsonCamera> parse_json_camera(std::string_view text) {
  const Json json = parse_json(text);
  if (const Json& stored = member(json, "intrinsic_matrix"); !stored.is_null()) {
    std::vector<double> matrix = flatten(stored);
    const auto is_finite = [](double value) { return std::isfinite(value); };
    if (matrix.size() != 9 || !std::all_of(matrix.begin(), matrix.end(), is_finite)) {
      throw Error("\"intrinsic_matrix\" does not hold 9 finite numbers");
    }
    // Open3D stores it by columns; one typed by rows shows that by where its zeros are.
    if (matrix[2] == 0 && matrix[5] == 0) {
      for (const auto& [a, b] : {std::pair(1, 3), {2, 6}, {5, 7}}) std::swap(matrix[a], matrix[b]);
    }
    return sized_camera(json, matrix, "width", "height", "depth_scale");
  }
  const Json& camera = member(json, "camera");
  if (member(camera, "fx").is_null()) return std::nullopt;
  std::vector<double> numbers;
  for (const char* key : {"fx", "fy", "cx", "cy"}) numbers.push_back(required_number(camera, key));
  return sized_camera(camera, numbers, "w", "h", "scale");
}

std::vector<TransformsFrame> parse_transforms(std::string_view text) {
  const Json json = parse_json(text);
  const Json& listed = member(json, "frames");
  if (!listed.is_array()) throw Error("it has no list of \"frames\"");
  std::vector<TransformsFrame> frames;
  for (const Json& entry : listed) {
    if (!entry.is_object()) throw Error("an entry of \"frames\" is not an object");
    const auto setting = [&](const char* key) -> const Json& {
      return member(member(entry, key).is_null() ? json : entry, key);
    };
    const auto number = [&](const char* key) { return as_number(setting(key)); };
    TransformsFrame& frame = frames.emplace_back();
    frame.depth = as_text(member(entry, "depth_file_path"));
    frame.color = as_text(member(entry, "file_path"));
    frame.mask = as_text(member(entry, "mask_path"));
    frame.intrinsics = {number("fl_x"), number("fl_y"), number("cx"), number("cy")};
    frame.width = number("w");
    frame.height = number("h");
    frame.camera_model = as_text(setting("camera_model")).substr(0, 64);
    for (const char* key : {"k1", "k2", "k3", "k4", "p1", "p2"}) {
      frame.has_distortion |= std::abs(number(key)) > 0;
    }
    frame.matrix = flatten(member(entry, "transform_matrix"));
  }
  return frames;
}

}  // namespace voxweld::scan_io
