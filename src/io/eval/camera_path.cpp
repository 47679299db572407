#include "io/eval/camera_path.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "io/scan/archives/archive.hpp"
#include "io/scan/inventory.hpp"
#include "io/scan/pose_convention.hpp"
#include "io/scan/pose_file.hpp"
#include "io/scan/survey.hpp"
#include "io/y_up.hpp"

namespace voxweld::eval {
namespace {

using namespace scan_io;

CameraPath path_of_file(const std::string& name, std::string_view text, Warnings& warnings) {
  const PoseFile file = parse_pose_file(text);
  if (file.columns && !file.columns->unknown_header.empty()) {
    throw Error(fmt::format(
        "the header {} does not say which column is which: name them t tx ty tz qx qy qz qw, in "
        "their order",
        file.columns->unknown_header));
  }
  CameraPath path;
  path.name = name;
  path.files = {name};
  path.y_up = has_suffix(name, io::kYUpSuffix) || text.starts_with(io::kYUpComment);
  const PoseConvention convention{.transposed =
                                      std::ranges::any_of(file.rows, &PoseRow::is_by_columns)};
  std::size_t faults = 0;
  std::string first_fault;
  for (const PoseRow& row : file.rows) {
    if (file.has_stamps) path.stamps.push_back(row.stamp);
    std::optional<Pose>& pose = path.poses.emplace_back();
    if (row.pose) {
      pose = to_camera_to_world(*row.pose, convention);
    } else if (faults++ == 0) {
      first_fault = row.problem;
    }
  }
  if (faults == file.rows.size()) throw Error("it has no usable pose: " + first_fault);
  if (faults > 0) {
    warnings.emplace_back(fmt::format("{}: left out {} of {}; the first: {}", name, faults,
                                      counted(file.rows.size(), "pose"), first_fault));
  }
  return path;
}

// Through the survey, so that the poses are in the convention that the check finds, as for fusing.
Survey survey_with_poses(const std::string& folder) {
  try {
    return survey_scan(folder, {.poses = PoseUse::required, .color = false});
  } catch (const Error& error) {
    throw Error(compose(
        "{}: {}. If the scan needs options, fuse it with them and {}, and compare with that file",
        folder, error.message(), option::kTrajectory));
  }
}

CameraPath path_of_scan(const std::string& folder, Warnings& warnings) {
  const Survey survey = survey_with_poses(folder);
  const Listing& listing = survey.reader.listing;
  CameraPath path;
  path.name = folder;
  path.files = files_of_scan(survey);
  path.y_up = survey.poses_have_y_up;
  for (const SelectedFrame& frame : survey.frames) {
    path.poses.push_back(frame.pose);
    path.stamps.push_back(listing.frames[frame.position].timestamp);
  }
  if (path.y_up) path.poses = mirrored(std::move(path.poses));
  for (const Message& warning : survey.warnings) {
    warnings.push_back(compose("{}: {}", folder, warning));
  }
  for (const std::string& correction : survey.info.corrections) {
    warnings.push_back(compose("{}: {}", folder, correction));
  }
  return path;
}

}  // namespace

CameraPath read_camera_path(const std::string& name, std::vector<Message>& warnings) {
  std::error_code ignored;
  if (std::filesystem::is_directory(name, ignored) || is_recording(name))
    return path_of_scan(name, warnings);
  return parse_file(name,
                    [&](std::string_view text) { return path_of_file(name, text, warnings); });
}

PathPoses mirrored(PathPoses poses) {
  for (std::optional<Pose>& pose : poses) {
    if (pose) pose = with_axes(*pose, {1, -1, 1}, {1, -1, 1});
  }
  return poses;
}

}  // namespace voxweld::eval
