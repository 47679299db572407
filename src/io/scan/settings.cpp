#include "io/scan/settings.hpp"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cmath>

#include "io/scan/files.hpp"
#include "io/scan/table.hpp"

namespace voxweld::scan_io {
namespace {

constexpr std::size_t kLongestText = 100;
constexpr std::size_t kLongestKey = 200;

/// Aliases can make a short file a vast or an endless one, so it counts what it visits.
class YamlWalk {
 public:
  void add_members(const YAML::Node& map, const std::string& scope) {  // NOLINT(misc-no-recursion)
    if (std::ranges::count(scope, '/') > kMaxJsonDepth)
      throw Error(fmt::format("the YAML nests deeper than the limit of {}", kMaxJsonDepth));
    for (const auto& member : map) {
      const std::string key = scalar(member.first).substr(0, kLongestKey);
      const YAML::Node& value = member.second;
      if (value.IsScalar()) {
        settings.add(scope, key, {number(value)}, value.Scalar());
      } else if (value.IsSequence()) {
        settings.add(scope, key, flatten(value));
      } else if (value.IsMap() && value["data"]) {
        settings.add(scope, key, flatten(value["data"]));
      } else if (value.IsMap()) {
        add_members(value, scope + lower_case(key) + '/');
      }
    }
  }

  Settings settings;

 private:
  const std::string& scalar(const YAML::Node& node) {
    if (++visited_ > kMaxYamlValues)
      throw Error(fmt::format("the YAML passes the limit of {} values", kMaxYamlValues));
    return node.Scalar();
  }
  double number(const YAML::Node& node) { return to_number(scalar(node)).value_or(NAN); }

  Numbers flatten(const YAML::Node& list) {
    Numbers numbers;
    for (std::size_t i = 0; list.IsSequence() && i < list.size(); ++i) {
      const YAML::Node row = list[i];
      if (!row.IsSequence() || row.size() == 0) numbers.push_back(number(row));
      for (std::size_t j = 0; row.IsSequence() && j < row.size(); ++j)
        numbers.push_back(number(row[j]));
    }
    return numbers;
  }

  std::size_t visited_ = 0;
};

}  // namespace

void Settings::add(const std::string& scope, std::string_view key, Numbers numbers,
                   std::string_view text) {
  std::string path = lower_case(key.substr(0, kLongestKey));
  std::ranges::replace(path, '.', '/');
  const std::size_t name = path.rfind('/') + 1;
  all.push_back({scope + path.substr(0, name), path.substr(name), std::move(numbers),
                 lower_case(text.substr(0, kLongestText))});
}

const Setting* Settings::find(std::string_view scope, std::string_view name) const {
  const auto found = std::ranges::find_if(
      all, [&](const Setting& setting) { return setting.name == name && setting.scope == scope; });
  return found == all.end() ? nullptr : &*found;
}

const Numbers& Settings::operator[](std::string_view name) const {
  static const Numbers none;
  const Setting* const setting = find("/", name);
  return setting != nullptr ? setting->numbers : none;
}

Settings parse_yaml_settings(std::string_view text) try {
  text = plain_text(text);
  // OpenCV's first line is not YAML.
  if (text.starts_with("%YAML")) take_line(text);
  // The library takes no lone CR for a line's end.
  std::string lines;
  while (!text.empty()) lines.append(take_line(text)) += '\n';
  const YAML::Node root = YAML::Load(lines);
  YamlWalk walk;
  if (root.IsMap()) walk.add_members(root, "/");
  return std::move(walk.settings);
} catch (const YAML::Exception& error) {
  throw Error(fmt::format("damaged YAML: line {}: {:.200}", error.mark.line + 1, error.msg));
}

}  // namespace voxweld::scan_io
