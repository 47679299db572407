#include "io/scan/sequence.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "io/scan/table.hpp"

namespace voxweld::scan_io {
namespace {

constexpr std::string_view kDigits = "0123456789";

// The path without its extension.
std::string_view stem(std::string_view path) {
  const std::size_t dot = path.find_last_of("./");
  return dot != path.npos && path[dot] == '.' ? path.substr(0, dot) : path;
}

// The name with one '#' for each number, whole or not.
std::string pattern(std::string_view path) {
  std::string result;
  for (const char letter : lower_case(file_name(stem(path)))) {
    if (kDigits.find(letter) == kDigits.npos) {
      result += letter;
    } else if (result.ends_with("#.")) {
      result.pop_back();
    } else if (!result.ends_with('#')) {
      result += '#';
    }
  }
  return result;
}

// A path round the last number in its file's name.
struct NumberedPath {
  std::string_view before;
  std::string_view digits;
  std::string_view after;
};

NumberedPath split_at_number(std::string_view path) {
  const std::size_t last = stem(path).find_last_of("/0123456789");
  if (last == path.npos || path[last] == '/') return {path, {}, {}};
  const std::size_t first = path.find_last_not_of(kDigits, last) + 1;
  return {path.substr(0, first), path.substr(first, last + 1 - first), path.substr(last + 1)};
}

bool ends_in_fraction(std::string_view path) {
  const std::string_view before = split_at_number(path).before;
  return before.size() > 1 && before.ends_with('.') &&
         kDigits.find(before[before.size() - 2]) != kDigits.npos;
}

bool is_unix_time(double time, double units) { return time > 1e9 * units && time < 4e9 * units; }

std::string_view before_number(std::string_view path) {
  const std::string_view before = split_at_number(path).before;
  return ends_in_fraction(path)
             ? before.substr(0, before.find_last_not_of(kDigits, before.size() - 2) + 1)
             : before;
}

// As ROS programs write it: 1305031102_160407000. The second part may lack its leading zeros.
std::optional<double> split_time(std::string_view path) {
  const auto [before, digits, after] = split_at_number(path);
  if (before.size() < 11 || !mentions("_-", {before.substr(before.size() - 1)}) ||
      digits.size() > 9)
    return std::nullopt;
  const std::size_t first = before.find_last_not_of(kDigits, before.size() - 2) + 1;
  const double seconds = to_number(before.substr(first, before.size() - 1 - first)).value_or(0);
  if (!is_unix_time(seconds, 1)) return std::nullopt;
  return seconds + to_number(digits).value_or(0) / (digits.size() == 6   ? 1e6
                                                    : digits.size() == 3 ? 1e3
                                                                         : 1e9);
}

// A time of day, as in 20121214T142252.814, leaps at each minute.
bool is_date(const std::string& path) {
  std::string digits = file_name(stem(path));
  std::erase_if(digits, [](char letter) { return kDigits.find(letter) == kDigits.npos; });
  return fnmatch("20[0-3]?[01]?[0-3]?[0-2]?[0-5]?[0-5]?*", digits.c_str(), 0) == 0;
}

// Names such as 1305031102.160407.png, or depth_1305031102160407000.png.
std::vector<double> times_in_names(const Paths& paths) {
  std::vector<double> times;
  for (const std::string& path : paths) {
    const std::optional<double> time = number_in(path);
    if (!time) return {};
    times.push_back(*time);
  }
  std::vector<double> sorted = times;
  std::ranges::sort(sorted);
  if (times.empty() || std::ranges::adjacent_find(sorted) != sorted.end()) return {};
  // With the same first part throughout, that is a recording's name, and the second a frame's
  // number.
  const bool is_split =
      split_time(paths[0]) &&
      (before_number(paths[0]) != before_number(paths.back()) || median_interval(sorted) > 0.004);
  const bool has_fraction = is_split || std::ranges::any_of(paths, ends_in_fraction);
  const double units = units_per_second(sorted);
  // Where another number counts too, the last one is only a part of the time.
  const bool is_partial =
      is_date(paths[0]) ||
      std::ranges::adjacent_find(paths, std::not_equal_to(), before_number) != paths.end();
  if ((!has_fraction && units == 1) || (!is_unix_time(sorted[0], units) && is_partial)) return {};
  for (double& time : times) time /= units;
  return times;
}

std::vector<double> numbers_in_names(const Paths& paths) {
  std::vector<double> numbers;
  for (const std::string& path : paths) {
    const std::optional<double> number = to_number(split_at_number(path).digits);
    if (!number || ends_in_fraction(path) || (!numbers.empty() && *number <= numbers.back()))
      return {};
    numbers.push_back(*number);
  }
  return numbers;
}

// The files that share the commonest pattern, or all if no two share one.
Paths named_alike(const Paths& paths, Paths& left_out) {
  std::map<std::string, Paths> groups;
  std::set<std::string_view> stems;
  Paths distinct;
  for (const std::string& path : paths) {
    const bool is_new = stems.insert(stem(path)).second;
    (is_new ? distinct : left_out).push_back(path);
    if (is_new) groups[pattern(path)].push_back(path);
  }
  const auto rank = [](const auto& group) {
    return std::pair(group.second.size(), group.first.find('#') != std::string::npos);
  };
  const auto& largest =
      *std::max_element(groups.begin(), groups.end(),
                        [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
  const Paths& chosen = largest.second;
  if (chosen.size() == 1) return distinct;
  for (const auto& [name, group] : groups) {
    if (name == largest.first) continue;
    if (group.size() > 1 && 2 * group.size() > chosen.size()) {
      throw Error(
          fmt::format("{} and {} belong to several sequences in one folder; give each "
                      "sequence a folder of its own",
                      chosen[0], group[0]));
    }
    left_out.insert(left_out.end(), group.begin(), group.end());
  }
  return chosen;
}

}  // namespace

std::optional<double> number_in(std::string_view path) {
  if (const std::optional<double> time = split_time(path)) return time;
  const std::size_t first = before_number(path).size();
  return to_number(path.substr(first, path.size() - split_at_number(path).after.size() - first));
}

double median_interval(const std::vector<double>& times) {
  std::vector<double> intervals;
  for (std::size_t i = 1; i < times.size(); ++i) intervals.push_back(times[i] - times[i - 1]);
  std::sort(intervals.begin(), intervals.end());
  return intervals.empty() ? 0 : intervals[(intervals.size() - 1) / 2];
}

double units_per_second(const std::vector<double>& times) {
  // No scan has so many frames, nor lasts so many seconds.
  if (times.empty() || times.front() < 1e7) return 1;
  const double interval = median_interval(times);
  for (const double units : {1.0, 1e3, 1e6, 1e9}) {
    if (is_unix_time(times.front(), units) && interval < 60 * units) return units;
  }
  // From a device's start, where only the frame rate tells.
  for (const double units : {1.0, 1e3, 1e6}) {
    if (interval < 4 * units) return units;
  }
  return 1e9;
}

Clock read_stamps(const Paths& paths, std::vector<double>& stamps) {
  stamps = times_in_names(paths);
  if (!stamps.empty()) return Clock::seconds;
  stamps = numbers_in_names(paths);
  if (!stamps.empty()) return Clock::frame_numbers;
  stamps.resize(paths.size());
  std::iota(stamps.begin(), stamps.end(), 0.0);
  return Clock::positions;
}

Sequence::Sequence(const Paths& paths, Warnings& warnings) {
  if (paths.empty()) return;
  Paths left_out;
  const Paths alike = named_alike(paths, left_out);
  if (!left_out.empty()) {
    warnings.push_back("ignored, as not named like the other frames: " + name_some(left_out));
  }
  std::vector<double> stamps;
  clock_ = read_stamps(alike, stamps);
  // Natural order puts 0.5 before 0.25.
  std::multimap<double, std::string> in_order;
  for (std::size_t i = 0; i < alike.size(); ++i) in_order.emplace(stamps[i], alike[i]);
  for (auto& [stamp, path] : in_order) {
    stamps_.push_back(stamp);
    files_.push_back(std::move(path));
  }
}

bool Sequence::has(double stamp) const {
  return std::binary_search(stamps_.begin(), stamps_.end(), stamp);
}

std::string Sequence::at(double stamp) const {
  if (has(stamp)) return files_[nearest(stamps_, stamp)];
  const auto [before, digits, after] = split_at_number(files_.front());
  if (clock_ == Clock::seconds)
    return fmt::format("{}(the file of {:.6f} s)", before.substr(0, before.rfind('/') + 1), stamp);
  return fmt::format("{}{:0{}.0f}{}", before, stamp, std::max<std::size_t>(digits.size(), 1),
                     after);
}

std::size_t nearest(const std::vector<double>& times, double time) {
  const std::size_t next = std::lower_bound(times.begin(), times.end(), time) - times.begin();
  if (next == 0) return 0;
  return next == times.size() || time - times[next - 1] <= times[next] - time ? next - 1 : next;
}

}  // namespace voxweld::scan_io
