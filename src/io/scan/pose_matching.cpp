#include "io/scan/pose_matching.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "io/scan/colmap_model.hpp"
#include "io/scan/pose_convention.hpp"
#include "io/y_up.hpp"

namespace voxweld::scan_io {
namespace {

using Rows = std::vector<PoseRow>;

// Trajectories print microseconds.
constexpr double kSameTimeSeconds = 2e-6;
// Beside a gap or an end, a pose this near still serves.
constexpr double kNearSeconds = 0.02;
constexpr double kLongGapSeconds = 0.25;

std::vector<double> stamps_of(const Rows& rows) {
  std::vector<double> stamps;
  for (const PoseRow& row : rows) stamps.push_back(row.stamp);
  return stamps;
}

// Straight in position, and along the shortest arc in rotation.
Pose interpolate(const Pose& from, const Pose& to, double share) {
  const Pose step = from.inverse() * to;
  std::array<double, 3> translation = step.translation();
  std::array<double, 3> rotation = step.rotation_vector();
  for (double& value : translation) value *= share;
  for (double& value : rotation) value *= share;
  return from * Pose::from_rotation_vector(translation, rotation);
}

PoseAt by_time(Rows rows, std::vector<double> frames) {
  std::vector<double> times = stamps_of(rows);
  const double interval = median_interval(times);
  // Poses of keyframes say nothing of the path between them.
  const bool are_sparse = interval > kLongGapSeconds && interval > 1.5 * median_interval(frames);
  const double longest_gap = std::max(kLongGapSeconds, are_sparse ? 0 : 2.5 * interval);
  return [rows = std::move(rows), times = std::move(times), frames = std::move(frames),
          longest_gap](std::size_t position, const PoseConvention& convention) {
    const auto pose = [&](std::size_t row) {
      return to_camera_to_world(rows[row].get(), convention);
    };
    const double time = frames[position];
    const std::size_t closest = nearest(times, time);
    const double distance = std::abs(times[closest] - time);
    if (distance > kSameTimeSeconds && time > times.front() && time < times.back()) {
      const std::size_t next = std::upper_bound(times.begin(), times.end(), time) - times.begin();
      const double gap = times[next] - times[next - 1];
      if (gap <= longest_gap && std::isfinite(gap)) {
        return interpolate(pose(next - 1), pose(next), (time - times[next - 1]) / gap);
      }
    }
    if (distance > kNearSeconds) {
      throw Error(fmt::format("no pose at {:.6f} s; the nearest is {:.3g} s away", time, distance));
    }
    return pose(closest);
  };
}

PoseAt by_number(Rows rows, std::vector<double> frames) {
  std::vector<double> numbers = stamps_of(rows);
  return [rows = std::move(rows), numbers = std::move(numbers), frames = std::move(frames)](
             std::size_t position, const PoseConvention& convention) {
    const PoseRow& row = rows[nearest(numbers, frames[position])];
    if (row.stamp != frames[position]) {
      throw Error(fmt::format("no pose for frame {}", frames[position]));
    }
    return to_camera_to_world(row.get(), convention);
  };
}

// Whether the rows' stamps are these frames' numbers. Rows 1 to N for frames 0 to N-1 are not.
bool are_frame_numbers(const std::vector<double>& stamps, const std::vector<double>& frames) {
  const auto is_whole = [](double stamp) { return stamp == std::floor(stamp); };
  if (!std::all_of(stamps.begin(), stamps.end(), is_whole)) return false;
  const std::size_t matched = std::count_if(frames.begin(), frames.end(), [&](double number) {
    return std::binary_search(stamps.begin(), stamps.end(), number);
  });
  if (stamps.size() == frames.size()) return matched == frames.size();
  return 2 * matched > std::min(stamps.size(), frames.size());
}

bool holds_matrix_by_columns(const std::string& path) {
  try {
    return parse_file(path, [](auto text) { return is_by_columns(parse_matrix(text)); });
  } catch (const Error&) {
    return false;  // Its own frame will name the fault.
  }
}

}  // namespace

PoseAt match_poses(PoseFile file, const Listing& listing, bool has_ids, Warnings& warnings) {
  std::vector<double> frames = listing.timestamps();
  if (file.has_stamps) {
    const std::vector<double> stamps = stamps_of(file.rows);
    if (listing.clock == Clock::seconds) {
      // Counts from 0 would pass for the seconds of a short recording that begins at 0.
      std::vector<double> positions(frames.size());
      std::iota(positions.begin(), positions.end(), stamps.size() == frames.size() ? stamps[0] : 0);
      if (stamps[0] <= 1 && stamps.back() > frames.back() + 1 &&
          std::ranges::includes(positions, stamps))
        return by_number(std::move(file.rows), std::move(positions));
      // Times from a device's start do not show their unit, but only one makes them overlap.
      for (const double units : {1.0, 1e3, 1e6, 1e9, 1e-3}) {
        const double first = stamps.front() / units;
        const double last = stamps.back() / units;
        const double span = frames.back() - frames.front();
        const bool lasts_alike = last - first > span / 20 && last - first < span * 20;
        if (first > frames.back() + kNearSeconds || last < frames.front() - kNearSeconds ||
            (units != 1 && (!lasts_alike || frames.front() < 1e4)))
          continue;
        for (PoseRow& row : file.rows) row.stamp /= units;
        return by_time(std::move(file.rows), std::move(frames));
      }
    } else if (has_ids || are_frame_numbers(stamps, frames)) {
      return by_number(std::move(file.rows), std::move(frames));
    }
  }
  const std::string stamps_differ =
      fmt::format("the poses' timestamps ({} to {}) are not the frames' ({} to {})",
                  file.rows.front().stamp, file.rows.back().stamp, frames.front(), frames.back());
  if (file.rows.size() != frames.size()) {
    throw Error(fmt::format("it has {} poses for {} depth frames{}", file.rows.size(),
                            frames.size(), file.has_stamps ? ", and " + stamps_differ : ""));
  }
  if (file.has_stamps)
    warnings.push_back(stamps_differ + ": there are as many, so paired in order");
  return [rows = std::move(file.rows)](std::size_t position, const PoseConvention& convention) {
    return to_camera_to_world(rows[position].get(), convention);
  };
}

Poses read_poses(const std::string& path, const Listing& listing, Warnings& warnings) {
  // ICL-NUIM's poses are for a camera whose y points up, wherever the file is used.
  const bool has_ids = has_suffix(path, io::kYUpSuffix);
  const std::string name = file_name(path);
  if (lower_case(name) == "images.txt" || lower_case(name) == "images.bin")
    return read_colmap_poses(path, listing);
  Poses poses;
  poses.source = name;
  PoseAt stored = parse_file(path, [&](std::string_view text) {
    poses.y_up = has_ids || text.starts_with(io::kYUpComment);
    PoseFile file = parse_pose_file(text);
    poses.convention.transposed = std::ranges::any_of(file.rows, &PoseRow::is_by_columns);
    if (file.columns) poses.describe(*file.columns);
    return match_poses(std::move(file), listing, has_ids, warnings);
  });
  poses.at = [name, y_up = poses.y_up, stored = std::move(stored)](
                 std::size_t position, const PoseConvention& convention) {
    const Pose pose = with_context(name, [&] { return stored(position, convention); });
    return y_up ? with_axes(pose, {1, -1, 1}, {1, -1, 1}) : pose;
  };
  return poses;
}

void set_pose_file(Listing& listing, const std::string& path) {
  if (path.empty()) return;
  listing.poses = [path](const Listing& self, Warnings& warnings) {
    return read_poses(path, self, warnings);
  };
}

Poses poses_of_files(const Sequence& files, const Listing& listing, const std::string& source) {
  Poses poses;
  poses.source = source;
  // Files that count from 1 would else go with the frames before their own.
  const bool in_order =
      files.size() == listing.frames.size() && !files.has(listing.frames[0].timestamp);
  poses.at = [files, in_order, &listing](std::size_t position, const PoseConvention& convention) {
    return to_camera_to_world(
        read_pose_matrix(in_order ? files.files()[position]
                                  : files.at(listing.frames[position].timestamp)),
        convention);
  };
  // A path may start at the origin, or end there.
  poses.convention.transposed = holds_matrix_by_columns(files.files()[files.size() / 2]) ||
                                holds_matrix_by_columns(files.files().back());
  return poses;
}

void set_pose_files(Listing& listing, const Sequence& files, const std::string& source) {
  if (files.empty()) return;
  listing.poses = [files, source](const Listing& self, Warnings&) {
    return poses_of_files(files, self, source);
  };
}

}  // namespace voxweld::scan_io
