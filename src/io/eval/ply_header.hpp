#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace voxweld::eval {

// Each lies well above real use. docs/formats.md lists them.
inline constexpr std::size_t kMaxPlyFileBytes = std::size_t{8} << 30;
inline constexpr std::size_t kMaxPlyHeaderBytes = std::size_t{1} << 20;
inline constexpr std::size_t kMaxPlyRecords = 250'000'000;
inline constexpr std::size_t kMaxPolygonCorners = 255;

enum class PlyFormat { ascii, little_endian, big_endian };

struct PlyScalar {
  enum class Kind { signed_integer, unsigned_integer, real };
  Kind kind = Kind::real;
  std::size_t bytes = 0;
};

struct PlyProperty {
  /// In lower case, as an element's is.
  std::string name;
  PlyScalar type;
  /// Set for a list.
  std::optional<PlyScalar> length_type;
};

struct PlyElement {
  std::string name;
  std::size_t count = 0;
  std::vector<PlyProperty> properties;
};

struct PlyHeader {
  PlyFormat format = PlyFormat::ascii;
  std::vector<PlyElement> elements;
  std::size_t lines = 0;
  std::size_t bytes = 0;
};

/// Removes the first word, and returns it. It is empty at the end of the line.
std::string_view take_word(std::string_view& line);

/// From a file's first bytes. Throws Error.
PlyHeader parse_ply_header(std::string_view start);

}  // namespace voxweld::eval
