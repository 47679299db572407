#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "io/scan/camera.hpp"
#include "io/scan/files.hpp"

namespace voxweld::scan_io {

/// What a scan's timestamps are.
enum class Clock { seconds, frame_numbers, positions };

/// Files that are named alike, one for each frame, in order.
class Sequence {
 public:
  Sequence() = default;
  /// From paths in natural order. Leaves out, with a warning, the few that are named otherwise.
  /// Throws if they form several sequences.
  Sequence(const Paths& paths, Warnings& warnings);

  [[nodiscard]] bool empty() const { return files_.empty(); }
  [[nodiscard]] std::size_t size() const { return files_.size(); }
  [[nodiscard]] const Paths& files() const { return files_; }
  [[nodiscard]] Clock clock() const { return clock_; }
  /// Ascending, one for each file.
  [[nodiscard]] const std::vector<double>& stamps() const { return stamps_; }
  [[nodiscard]] bool has(double stamp) const;
  /// That frame's file or, if it is missing, the name that it would have. Not for an empty one.
  [[nodiscard]] std::string at(double stamp) const;

 private:
  Paths files_;
  std::vector<double> stamps_;
  Clock clock_ = Clock::positions;
};

/// The last one in a file's name, which may have a fraction.
std::optional<double> number_in(std::string_view path);
/// These two take ascending times.
double median_interval(const std::vector<double>& times);
/// 1, or that of milliseconds, microseconds or nanoseconds.
double units_per_second(const std::vector<double>& times);

/// Times in seconds from the names of these files, else frame numbers, else positions.
Clock read_stamps(const Paths& paths, std::vector<double>& stamps);

/// The index of the value nearest to `time` in an ascending list that is not empty.
std::size_t nearest(const std::vector<double>& times, double time);

}  // namespace voxweld::scan_io
