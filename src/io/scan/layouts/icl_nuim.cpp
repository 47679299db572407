#include <algorithm>
#include <cmath>

#include "io/scan/calibration.hpp"
#include "io/scan/frame_lists.hpp"
#include "io/scan/listing.hpp"
#include "io/scan/pose_matching.hpp"

// ICL-NUIM's TUM-style form: associations.txt and *.gt.freiburg, both with frame numbers.
namespace voxweld::scan_io {
namespace {

// Published with fy = -480. read_poses() turns the poses' y axis to match.
constexpr Intrinsics kCamera{481.2, 480, 319.5, 239.5};

bool has_whole_stamps(const std::vector<FrameFiles>& frames) {
  return std::all_of(frames.begin(), frames.end(), [](const FrameFiles& frame) {
    return frame.timestamp == std::floor(frame.timestamp);
  });
}

}  // namespace

std::optional<Listing> list_icl_nuim(const Folder& folder) {
  const Paths pose_files = folder.files_ending({".gt.freiburg"});
  const std::string associations = associations_file(folder);
  // Without its poses, only whole numbers for timestamps tell it from a TUM scan.
  const bool may_be_tum = pose_files.empty();
  if (may_be_tum &&
      (associations.empty() || !folder.file({"depth.txt", "groundtruth.txt"}).empty())) {
    return std::nullopt;
  }

  Listing listing;
  listing.layout = "ICL-NUIM";
  if (associations.empty()) {
    listing.set_depth(Sequence(depth_images(folder.subfolder({"depth"})), listing.warnings));
    if (listing.frames.empty()) return std::nullopt;
    listing.set_color(listing.color_sequence(color_images(folder.subfolder({"rgb"}))));
  } else {
    listing.frames = read_associations(folder, associations);
    if (may_be_tum && !has_whole_stamps(listing.frames)) return std::nullopt;
  }
  set_calibration(listing, folder,
                  {{}, Camera{kCamera, kVga, "the ICL-NUIM layout's default"}, 5000});
  if (!pose_files.empty()) {
    listing.poses = [pose_files](const Listing& self, Warnings& warnings) {
      if (pose_files.size() > 1)
        throw Error("there are several pose files: " + name_some(pose_files));
      return read_poses(pose_files[0], self, warnings);
    };
  }
  return listing;
}

}  // namespace voxweld::scan_io
