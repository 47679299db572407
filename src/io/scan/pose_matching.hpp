#pragma once

#include <string>

#include "io/scan/listing.hpp"
#include "io/scan/pose_file.hpp"

namespace voxweld::scan_io {

/// Matches a file of poses to the frames: by time, by frame number or in order, as the two allow.
/// Throws if they cannot be matched. `has_ids` says that the stamps are known to be frame numbers.
PoseAt match_poses(PoseFile file, const Listing& listing, bool has_ids, Warnings& warnings);

/// Reads a file, and matches its poses.
Poses read_poses(const std::string& path, const Listing& listing, Warnings& warnings);

/// Makes this file, unless the path is empty, the listing's poses.
void set_pose_file(Listing& listing, const std::string& path);

/// From a file with a matrix for each frame.
Poses poses_of_files(const Sequence& files, const Listing& listing, const std::string& source);

/// Makes these files, a matrix for each frame number, the listing's poses, if there are any.
void set_pose_files(Listing& listing, const Sequence& files, const std::string& source);

}  // namespace voxweld::scan_io
