#pragma once

#include <map>

#include "io/scan/survey.hpp"

namespace voxweld::scan_io {

/// Every frame's, and why those that have none do not.
struct PoseList {
  std::vector<std::optional<Pose>> poses;
  std::map<std::size_t, std::string> problems;
};

/// The scan's own, or those that the options name.
Poses find_poses(Survey& survey, const ScanOptions& options);
PoseList read_all(const Poses& source, const FrameReader& reader, const PoseConvention& convention,
                  std::size_t threads = 1);
/// Throws unless a selected frame has one.
void require_a_pose(const Survey& survey, const PoseList& list);
/// Gives the selected frames theirs.
void hand_out(const PoseList& list, Survey& survey, const ScanOptions& options);

}  // namespace voxweld::scan_io
