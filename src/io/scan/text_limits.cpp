#include "io/scan/text_limits.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <string_view>
#include <utility>

#include "io/scan/files.hpp"

namespace voxweld::scan_io {
namespace {

constexpr std::size_t kPieceBytes = std::size_t{1} << 20;

void count_value(std::size_t& values) {
  if (++values > kMaxTextValues) {
    throw Error(fmt::format("the file passes the limit of {} values", kMaxTextValues));
  }
}

class TableMeter {
 public:
  void take(char letter) {
    const char previous = std::exchange(previous_, letter);
    if (letter == '\n' || letter == '\r') {
      if (letter == '\r' || previous != '\r') ++line_;
      bytes_ = 0;
      state_ = State::blank;
      return;
    }
    if (++bytes_ > kMaxLineBytes) {
      throw Error(
          fmt::format("line {}: it is longer than the limit of {} bytes", line_, kMaxLineBytes));
    }
    if (state_ == State::blank && !is_gap(letter)) start_line(letter);
    const bool starts_value = !is_gap(letter) && is_gap(previous);
    const bool ends_empty_cell = (letter == ',' || letter == ';') && is_gap(previous);
    if (state_ == State::data && (starts_value || ends_empty_cell)) count_value(values_);
  }

 private:
  enum class State { blank, words, data };

  static bool is_gap(char letter) {
    return letter == ' ' || letter == '\t' || letter == ',' || letter == ';' || letter == '"' ||
           letter == '\n' || letter == '\r';
  }

  void start_line(char letter) {
    const bool is_comment = letter == '#' || letter == '%' || letter == '/';
    const bool is_number = std::string_view("0123456789+-.").find(letter) != std::string::npos;
    state_ = is_comment || (rows_ == 0 && !is_number) ? State::words : State::data;
    if (state_ == State::data && ++rows_ > kMaxTableRows) {
      throw Error(
          fmt::format("line {}: the file passes the limit of {} rows", line_, kMaxTableRows));
    }
  }

  std::size_t line_ = 1;
  std::size_t bytes_ = 0;
  std::size_t rows_ = 0;
  std::size_t values_ = 0;
  State state_ = State::blank;
  char previous_ = '\n';
};

class JsonMeter {
 public:
  void take(char letter) {
    if (std::exchange(is_escaped_, false)) return;
    is_escaped_ = letter == '\\';
    if (letter == '"') in_string_ = !in_string_;
    if (in_string_) return;
    if (letter == ',' || letter == '[' || letter == ':') count_value(values_);
    if (letter == ']' || letter == '}') --depth_;
    if ((letter == '[' || letter == '{') && ++depth_ > kMaxJsonDepth) {
      throw Error(fmt::format("the JSON nests deeper than the limit of {}", kMaxJsonDepth));
    }
  }

 private:
  std::size_t values_ = 0;
  int depth_ = 0;
  bool in_string_ = false;
  bool is_escaped_ = false;
};

template <class Meter>
void measure(const std::string& path) {
  Meter meter;
  std::ifstream file(path, std::ios::binary);
  std::string piece(kPieceBytes, '\0');
  while (file.read(piece.data(), std::ssize(piece)).gcount() > 0) {
    for (const char letter : std::string_view(piece).substr(0, file.gcount())) meter.take(letter);
  }
}

}  // namespace

void check_text_limits(const std::string& path) {
  // read_file() names what is wrong with a file that is unreadable or too large.
  std::error_code unreadable;
  const std::uintmax_t size = std::filesystem::file_size(path, unreadable);
  if (unreadable || size <= kPieceBytes || size > kMaxTextFileBytes) return;
  has_suffix(path, ".json") ? measure<JsonMeter>(path) : measure<TableMeter>(path);
}

}  // namespace voxweld::scan_io
