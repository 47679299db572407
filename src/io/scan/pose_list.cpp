#include "io/scan/pose_list.hpp"

#include <algorithm>

#include "io/scan/pose_matching.hpp"
#include "io/scan/read_ahead.hpp"

namespace voxweld::scan_io {

PoseList read_all(const Poses& source, const FrameReader& reader, const PoseConvention& convention,
                  std::size_t threads) {
  PoseList list;
  list.poses.resize(reader.listing.frames.size());
  const auto read = [&](std::size_t begin, std::size_t end) {
    std::map<std::size_t, std::string> problems;
    for (std::size_t position = begin; position < end; ++position) {
      try {
        list.poses[position] = source.at(position, convention);
      } catch (const Error& error) {
        problems[position] = reader.relative(error.what());
      }
    }
    return problems;
  };
  in_batches(list.poses.size(), threads, read,
             [&](auto problems) { list.problems.merge(problems); });
  return list;
}

Poses find_poses(Survey& survey, const ScanOptions& options) {
  const Listing& listing = survey.reader.listing;
  Poses poses;
  if (!options.poses_file.empty()) {
    poses = read_poses(options.poses_file.string(), listing, survey.warnings);
  } else if (listing.poses) {
    poses = listing.poses(listing, survey.warnings);
  }
  if (poses.source.empty() && (options.poses == PoseUse::required || options.align_depth)) {
    throw Error("the scan has no poses");
  }
  if (const std::optional<PoseConvention>& stated = options.pose_convention) {
    poses.convention = *stated;
    poses.convention.w_first &= !poses.header_has_w_first;
  } else if (!poses.unknown_header.empty()) {
    throw Error(compose(
        "{}: the header {} does not say which column is which: name them t tx ty tz qx qy qz qw, "
        "in their order, or give {} w-first or w-last if time, position and quaternion follow each "
        "other",
        poses.source, poses.unknown_header, option::kPoseConvention));
  }
  return poses;
}

void require_a_pose(const Survey& survey, const PoseList& list) {
  const auto has_pose = [&](const SelectedFrame& frame) {
    return list.poses[frame.position].has_value();
  };
  if (std::ranges::none_of(survey.frames, has_pose)) {
    throw Error("no frame has a usable pose: " + list.problems.at(survey.frames[0].position));
  }
}

void hand_out(const PoseList& list, Survey& survey, const ScanOptions& options) {
  std::string first_problem;
  for (SelectedFrame& frame : survey.frames) {
    frame.pose = list.poses[frame.position];
    if (frame.pose) {
      ++survey.info.posed_frames;
      continue;
    }
    const std::string& problem = list.problems.at(frame.position);
    if (first_problem.empty()) first_problem = problem;
    if (options.poses != PoseUse::optional) frame.pose_problem = problem;
  }
  if (!first_problem.empty()) {
    survey.warnings.push_back(fmt::format("{} of {} frames have no usable pose; the first: {}",
                                          survey.frames.size() - survey.info.posed_frames,
                                          survey.frames.size(), first_problem));
  }
}

}  // namespace voxweld::scan_io
