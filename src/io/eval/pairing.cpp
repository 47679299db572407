#include "io/eval/pairing.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/scan/pose_matching.hpp"

namespace voxweld::eval {
namespace {

using namespace scan_io;

bool are_whole(const std::vector<double>& stamps) {
  return std::ranges::all_of(stamps, [](double stamp) { return stamp == std::floor(stamp); });
}

// The path stands in for a scan's frames, so that it is matched by the rules for those.
PathPoses at_stamps(const std::vector<double>& stamps, const CameraPath& reference) {
  const bool are_numbers = are_whole(stamps) && are_whole(reference.stamps);
  Listing frames;
  frames.clock = are_numbers ? Clock::frame_numbers : Clock::seconds;
  for (const double stamp : stamps) frames.frames.push_back({stamp, {}});
  PoseFile file;
  file.has_stamps = true;
  for (std::size_t i = 0; i < reference.poses.size(); ++i) {
    if (reference.poses[i]) file.rows.push_back({reference.stamps[i], reference.poses[i], {}});
  }
  PathPoses poses(stamps.size());
  // Poses that were left out may have been the only ones in the path's time.
  if (file.rows.front().stamp > stamps.back() || file.rows.back().stamp < stamps.front()) {
    return poses;
  }
  const PoseAt pose_at = match_poses(std::move(file), frames, are_numbers, frames.warnings);
  for (std::size_t i = 0; i < poses.size(); ++i) {
    try {
      poses[i] = pose_at(i, {});
    } catch (const Error&) {
      continue;  // The count of pairs tells of it.
    }
  }
  return poses;
}

}  // namespace

Pairing pair_paths(const CameraPath& path, const CameraPath& reference,
                   std::vector<Message>& warnings) {
  const std::vector<double>& ours = path.stamps;
  const std::vector<double>& theirs = reference.stamps;
  const bool have_stamps = !ours.empty() && !theirs.empty();
  if (have_stamps && ours.front() <= theirs.back() && theirs.front() <= ours.back()) {
    return {at_stamps(ours, reference), "timestamp"};
  }
  const std::string why =
      have_stamps
          ? fmt::format("the timestamps of {} ({} to {}) and of {} ({} to {}) do not overlap",
                        path.name, ours.front(), ours.back(), reference.name, theirs.front(),
                        theirs.back())
          : fmt::format("{} has no timestamps", ours.empty() ? path.name : reference.name);
  if (path.poses.size() != reference.poses.size()) {
    throw Error(fmt::format("cannot pair the poses: {}, and in order {} has {} but {} has {}", why,
                            path.name, path.poses.size(), reference.name, reference.poses.size()));
  }
  if (have_stamps) warnings.emplace_back(why + ": there are as many poses, so paired in order");
  return {reference.poses, "order"};
}

}  // namespace voxweld::eval
