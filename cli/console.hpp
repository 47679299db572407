#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "job/stopwatch.hpp"

// All that the command prints. Control characters and line breaks, as a file's name may hold, are
// escaped, and a closed stream is no reason to stop.
namespace voxweld::cli {

/// A line on standard output.
void print(std::string_view text);
/// The same, as a row of a two-column table.
void print_row(std::string_view label, std::string_view text);
void print_warning(std::string_view text);
void print_error(std::string_view text);
/// An error, and where the usage is.
void print_usage_error(std::string_view text);

/// Such as "1.5 MiB".
std::string in_binary_units(std::size_t bytes);

/// Counts frames on standard error, if that is a terminal, and leaves no trace.
class ProgressBar {
 public:
  explicit ProgressBar(std::optional<std::size_t> total);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(std::size_t done, std::size_t lost = 0);

 private:
  std::optional<std::size_t> total_;
  bool on_terminal_;
  job::Stopwatch clock_;
  double next_seconds_ = 0;
};

}  // namespace voxweld::cli
