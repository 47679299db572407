#include "io/scan/json_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "io/scan/files.hpp"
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

void add_members(const Json& object, const std::string& scope,  // NOLINT(misc-no-recursion)
                 Settings& settings) {
  for (const auto& [key, value] : object.items()) {
    const Json& list = value.is_object() ? member(value, "data") : value;
    if (list.is_array()) {
      settings.add(scope, key, flatten(list));
    } else if (value.is_object()) {
      add_members(value, scope + lower_case(key.substr(0, 100)) + '/', settings);
    } else if (!value.is_null()) {
      settings.add(scope, key, {as_number(value)}, value == true ? "true" : as_text(value));
    }
  }
}

}  // namespace

Settings parse_json_settings(std::string_view text) {
  const Json json = parse_json(text);
  Settings settings;
  if (json.is_object()) add_members(json, "/", settings);
  // A bare matrix.
  if (flatten(json).size() == 9 && !json[0].is_object()) settings.add("/", "k", flatten(json));
  return settings;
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
    if (frame.depth.empty()) frame.depth = as_text(member(entry, "depth_path"));
    frame.color = as_text(member(entry, "file_path"));
    frame.mask = as_text(member(entry, "mask_path"));
    frame.intrinsics = {number("fl_x"), number("fl_y"), number("cx"), number("cy")};
    frame.width = number("w");
    frame.height = number("h");
    frame.field_of_view = {number("camera_angle_x"), number("camera_angle_y")};
    frame.camera_model =
        setting("is_fisheye") == true ? "fisheye" : as_text(setting("camera_model")).substr(0, 64);
    frame.distortion = flatten(setting("distortion_params"));
    frame.distortion.resize(6);
    for (std::size_t i = 0; const char* key : {"k1", "k2", "k3", "k4", "p1", "p2"}) {
      if (!std::isnan(number(key))) frame.distortion[i] = number(key);
      ++i;
    }
    frame.metres_per_unit = number("integer_depth_scale");
    if (std::isnan(frame.metres_per_unit))
      frame.metres_per_unit = number("depth_unit_scale_factor");
    frame.matrix = flatten(member(entry, "transform_matrix"));
  }
  return frames;
}

}  // namespace voxweld::scan_io
