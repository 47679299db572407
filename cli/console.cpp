#include "cli/console.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdio>

namespace voxweld::cli {
namespace {

constexpr double kRedrawSeconds = 0.1;
constexpr std::size_t kBarWidth = 24;
constexpr std::string_view kEraseLine = "\r\x1b[K";

bool bar_is_drawn = false;

void put(std::FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

void erase_bar() {
  if (bar_is_drawn) put(stderr, kEraseLine);
  bar_is_drawn = false;
}

struct Character {
  char32_t code = 0;
  std::size_t bytes = 1;
};

// A byte that starts no UTF-8 sequence stands for itself, as in Latin-1.
Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto bytes = static_cast<std::size_t>(std::countl_one(lead));
  if (bytes < 2 || bytes > std::min<std::size_t>(4, text.size())) return {lead};
  char32_t code = lead & (0x7fU >> bytes);
  for (const char letter : text.substr(1, bytes - 1)) {
    const auto next = static_cast<unsigned char>(letter);
    if (std::countl_one(next) != 1) return {lead};
    code = code << 6 | (next & 0x3fU);
  }
  return {code, bytes};
}

// C0 and C1, then Unicode's line breaks and the marks that reorder a line.
bool is_control(char32_t code) {
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

void put_line(std::FILE* stream, std::string line, std::string_view text) {
  while (!text.empty()) {
    const auto [code, bytes] = first_character(text);
    for (const char letter : text.substr(0, bytes)) {
      line += is_control(code) ? fmt::format("\\x{:02x}", static_cast<unsigned char>(letter))
                               : std::string(1, letter);
    }
    text.remove_prefix(bytes);
  }
  erase_bar();
  put(stream, line + '\n');
}

}  // namespace

void print(std::string_view text) { put_line(stdout, "", text); }

void print_row(std::string_view label, std::string_view text) {
  put_line(stdout, fmt::format("{:<13}", label), text);
}

void print_warning(std::string_view text) { put_line(stderr, "voxweld: warning: ", text); }

void print_error(std::string_view text) { put_line(stderr, "voxweld: error: ", text); }

void print_usage_error(std::string_view text) {
  print_error(text);
  put_line(stderr, "", "Add --help for the usage, with examples.");
}

std::string in_binary_units(std::size_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (size >= 0x1p30) return fmt::format("{:.1f} GiB", size / 0x1p30);
  if (size >= 0x1p20) return fmt::format("{:.1f} MiB", size / 0x1p20);
  return fmt::format("{:.1f} KiB", size / 0x1p10);
}

ProgressBar::ProgressBar(std::optional<std::size_t> total)
    : total_(total), on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() { erase_bar(); }

void ProgressBar::show(std::size_t done, std::size_t lost) {
  if (!on_terminal_ || done == 0) return;
  const double seconds = clock_.seconds();
  if (seconds < next_seconds_) return;
  next_seconds_ = seconds + kRedrawSeconds;
  const double rate = static_cast<double>(done) / seconds;
  std::string line = fmt::format("{}, {:.0f} frames/s", done, rate);
  if (total_ >= done) {
    line = fmt::format("[{:<{}}] {}/{}, {:.0f} frames/s, {:.0f} s left",
                       std::string(kBarWidth * done / *total_, '='), kBarWidth, done, *total_, rate,
                       static_cast<double>(*total_ - done) / rate);
  }
  put(stderr,
      fmt::format("{}{}{}", kEraseLine, line, lost > 0 ? fmt::format(", {} lost", lost) : ""));
  bar_is_drawn = true;
}

}  // namespace voxweld::cli
