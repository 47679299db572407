#include <fstream>

#include "io/scan/calibration.hpp"
#include "io/scan/frame_lists.hpp"
#include "io/scan/listing.hpp"
#include "io/scan/pose_matching.hpp"

// The TUM RGB-D benchmark: depth.txt, rgb.txt and groundtruth.txt, each with its own timestamps.
namespace voxweld::scan_io {
namespace {

struct NamedCamera {
  const char* name;
  Intrinsics intrinsics;
};

// The benchmark's calibrations of the colour cameras, to which it registers depth.
constexpr NamedCamera kCameras[] = {{"freiburg1", {517.3, 516.5, 318.6, 255.3}},
                                    {"freiburg2", {520.9, 521.0, 325.1, 249.7}},
                                    {"freiburg3", {535.4, 539.2, 320.1, 247.6}}};
constexpr Intrinsics kGeneralCamera{525, 525, 319.5, 239.5};
// The lists' comments name the sequence within these.
constexpr std::size_t kCommentBytes = 1024;

Camera default_camera(const Folder& folder) {
  std::vector<std::string> clues = {file_name(folder.path()), folder.real_name()};
  for (const std::string_view name : {"depth.txt", "rgb.txt", "groundtruth.txt"}) {
    std::string& start = clues.emplace_back(kCommentBytes, ' ');
    std::ifstream(folder.file({name})).read(start.data(), std::ssize(start));
  }
  for (const std::string& clue : clues) {
    for (const auto& [name, intrinsics] : kCameras) {
      if (lower_case(clue).find(name) != std::string::npos) {
        return {intrinsics, kVga, "TUM's calibration of " + std::string(name)};
      }
    }
  }
  return {kGeneralCamera, kVga, "the TUM layout's default"};
}

}  // namespace

std::optional<Listing> list_tum(const Folder& folder) {
  const std::string depth_list = folder.file({"depth.txt"});
  const std::string associations = associations_file(folder);
  if (depth_list.empty() && associations.empty()) return std::nullopt;

  Listing listing;
  listing.layout = "TUM";
  listing.clock = Clock::seconds;
  if (depth_list.empty()) {
    listing.frames = read_associations(folder, associations);
  } else {
    const TimedImages depth = read_image_list(folder, depth_list);
    for (std::size_t i = 0; i < depth.times.size(); ++i) {
      listing.frames.push_back({depth.times[i], depth.paths[i]});
    }
  }
  // The benchmark has no such file, but scans that borrow its layout may.
  const std::string saved = folder.file({"camera-intrinsics.txt", "calibration.txt"});
  set_calibration(listing, folder,
                  {saved.empty() ? Paths() : Paths{saved}, default_camera(folder), 5000});
  set_pose_file(listing, folder.file({"groundtruth.txt"}));
  return listing;
}

}  // namespace voxweld::scan_io
