#include "io/eval/ply_header.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "io/scan/files.hpp"
#include "io/scan/table.hpp"

namespace voxweld::eval {
namespace {

using scan_io::lower_case;
using scan_io::quote;

PlyScalar scalar_named(std::string_view word) {
  using enum PlyScalar::Kind;
  struct Named {
    std::string_view name;
    std::string_view sized_name;
    PlyScalar type;
  };
  constexpr Named kTypes[] = {
      {"char", "int8", {signed_integer, 1}},   {"uchar", "uint8", {unsigned_integer, 1}},
      {"short", "int16", {signed_integer, 2}}, {"ushort", "uint16", {unsigned_integer, 2}},
      {"int", "int32", {signed_integer, 4}},   {"uint", "uint32", {unsigned_integer, 4}},
      {"int64", "int64", {signed_integer, 8}}, {"uint64", "uint64", {unsigned_integer, 8}},
      {"float", "float32", {real, 4}},         {"double", "float64", {real, 8}}};
  const std::string name = lower_case(word);
  for (const Named& known : kTypes) {
    if (name == known.name || name == known.sized_name) return known.type;
  }
  throw Error(fmt::format("{} is no PLY type", quote(word)));
}

PlyFormat format_named(std::string_view word) {
  const std::string name = lower_case(word);
  if (name == "ascii") return PlyFormat::ascii;
  if (name == "binary_little_endian") return PlyFormat::little_endian;
  if (name == "binary_big_endian") return PlyFormat::big_endian;
  throw Error(fmt::format("{} is no PLY format", quote(word)));
}

PlyElement parse_element(std::string_view line) {
  PlyElement element;
  element.name = lower_case(take_word(line));
  const std::string count(take_word(line));
  const char* const end = count.data() + count.size();
  const std::from_chars_result result = std::from_chars(count.data(), end, element.count);
  if (result.ec != std::errc() || result.ptr != end || element.count > kMaxPlyRecords) {
    throw Error(fmt::format("the count of {} is {}; it must be a whole number up to {}",
                            quote(element.name), quote(count), kMaxPlyRecords));
  }
  return element;
}

PlyProperty parse_property(std::string_view line) {
  PlyProperty property;
  std::string_view type = take_word(line);
  if (lower_case(type) == "list") {
    property.length_type = scalar_named(take_word(line));
    type = take_word(line);
  }
  property.type = scalar_named(type);
  property.name = lower_case(take_word(line));
  return property;
}

}  // namespace

std::string_view take_word(std::string_view& line) {
  const auto is_blank = [](char letter) { return letter == ' ' || letter == '\t'; };
  const auto first = std::ranges::find_if_not(line, is_blank);
  const std::string_view word(first, std::find_if(first, line.end(), is_blank));
  line = {word.end(), line.end()};
  return word;
}

PlyHeader parse_ply_header(std::string_view start) {
  start = start.substr(0, kMaxPlyHeaderBytes);
  std::string_view rest = start;
  if (rest.starts_with(scan_io::kByteOrderMark)) rest.remove_prefix(scan_io::kByteOrderMark.size());
  if (std::string_view line = scan_io::take_line(rest); lower_case(take_word(line)) != "ply") {
    throw Error("it is no PLY file: its first line is not \"ply\"");
  }
  PlyHeader header;
  bool has_format = false;
  for (header.lines = 2; !rest.empty(); ++header.lines) {
    std::string_view line = scan_io::take_line(rest);
    const std::string keyword = lower_case(take_word(line));
    if (keyword == "end_header") {
      if (!has_format) throw Error("the header has no format line");
      header.bytes = start.size() - rest.size();
      return header;
    }
    scan_io::with_context(fmt::format("line {}", header.lines), [&] {
      if (keyword == "format") {
        header.format = format_named(take_word(line));
        has_format = true;
      } else if (keyword == "element") {
        header.elements.push_back(parse_element(line));
      } else if (keyword == "property") {
        if (header.elements.empty()) throw Error("a property comes before any element");
        header.elements.back().properties.push_back(parse_property(line));
      } else if (!keyword.empty() && keyword != "comment" && keyword != "obj_info") {
        throw Error(fmt::format("{} has no place in a PLY header", quote(keyword)));
      }
    });
  }
  throw Error(fmt::format("there is no end_header in its first {} bytes", start.size()));
}

}  // namespace voxweld::eval
