#pragma once

#include <string>
#include <string_view>
#include <vector>

// JSON and YAML files as flat lists, so that what searches them needs neither library.
namespace voxweld::scan_io {

using Numbers = std::vector<double>;

struct Setting {
  /// The names of the objects round it, as "/" or "/cam0/". A dot in a key begins one too.
  std::string scope;
  /// In lower case, as the scope and the text are.
  std::string name;
  /// One, or a list, or a matrix by rows, which may be OpenCV's. What is no number is NaN.
  Numbers numbers;
  std::string text = {};
};

struct Settings {
  std::vector<Setting> all;

  /// `key` is as the file has it.
  void add(const std::string& scope, std::string_view key, Numbers numbers,
           std::string_view text = {});
  /// Null if there is none.
  [[nodiscard]] const Setting* find(std::string_view scope, std::string_view name) const;
  /// Those at the top. Empty if there are none.
  [[nodiscard]] const Numbers& operator[](std::string_view name) const;
};

/// Both pass over lists of objects.
Settings parse_json_settings(std::string_view text);
Settings parse_yaml_settings(std::string_view text);

}  // namespace voxweld::scan_io
