#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "io/eval/ply_header.hpp"
#include "io/message.hpp"
#include "io/scan/table.hpp"

// The values after a PLY header, record by record, in its two encodings. Both throw Error.
namespace voxweld::eval {

/// A record is a line, so that a missing or an extra value cannot shift all that follow.
class TextValues {
 public:
  TextValues(std::string_view body, std::size_t header_lines)
      : rest_(body), line_number_(header_lines) {}

  void begin_record() {
    do {
      if (rest_.empty()) throw Error("the file is cut short");
      line_ = scan_io::take_line(rest_);
      ++line_number_;
    } while (is_blank(line_));
  }

  double next(const PlyScalar& /*type*/) {
    const std::string_view word = next_word();
    const std::optional<double> number = scan_io::to_number(word);
    if (!number || word.ends_with(',')) fail(scan_io::quote(word) + " is not a number");
    return *number;
  }

  void skip(const PlyScalar& /*type*/) { next_word(); }

  void end_record() const {
    if (!is_blank(line_)) fail("it has more values than the header lists");
  }

  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  static bool is_blank(std::string_view line) { return take_word(line).empty(); }

  std::string_view next_word() {
    const std::string_view word = take_word(line_);
    if (word.empty()) fail("it has fewer values than the header lists");
    return word;
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw Error(fmt::format("line {}: {}", line_number_, cause));
  }

  std::string_view rest_;
  std::string_view line_;
  std::size_t line_number_;
};

class BinaryValues {
 public:
  BinaryValues(std::string_view body, bool is_big_endian)
      : rest_(body), is_big_endian_(is_big_endian) {}

  void begin_record() const {}

  double next(const PlyScalar& type) {
    const std::string_view bytes = rest_;
    skip(type);
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < type.bytes; ++i) {
      bits = bits << 8 | static_cast<std::uint8_t>(bytes[is_big_endian_ ? i : type.bytes - 1 - i]);
    }
    if (type.kind == PlyScalar::Kind::real) {
      return type.bytes == 8 ? std::bit_cast<double>(bits)
                             : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    }
    if (type.kind == PlyScalar::Kind::unsigned_integer) return static_cast<double>(bits);
    const std::size_t unused = 64 - 8 * type.bytes;
    return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
  }

  void skip(const PlyScalar& type) {
    if (rest_.size() < type.bytes) throw Error("the file is cut short");
    rest_.remove_prefix(type.bytes);
  }

  void end_record() const {}

  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
  bool is_big_endian_;
};

}  // namespace voxweld::eval
