#include <algorithm>

#include "io/scan/calibration.hpp"
#include "io/scan/listing.hpp"
#include "io/scan/pose_matching.hpp"

// 7-Scenes, 3DMatch and BundleFusion: frame-N.depth.png, frame-N.color.png and frame-N.pose.txt.
namespace voxweld::scan_io {
namespace {

constexpr Intrinsics kKinectDepth{585, 585, 320, 240};
// 7-Scenes publishes none. These align the edges of its colour and depth images.
constexpr Intrinsics kKinectColor{526, 526, 312, 240};

Paths camera_files(const Folder& folder) {
  Paths files = {folder.file({"camera-intrinsics.txt"})};
  if (files[0].empty() || folder.real_name().starts_with("seq-")) {
    files.push_back(folder.parent().file({"camera-intrinsics.txt"}));
  }
  std::erase(files, "");
  return files;
}

std::optional<Camera> color_camera(const Camera& depth, Size color, Warnings& /*warnings*/) {
  if (depth.size != kVga || depth.intrinsics != kKinectDepth) return std::nullopt;
  return rescaled({kKinectColor, kVga, "an estimate for 7-Scenes' unregistered colour camera"},
                  color);
}

}  // namespace

std::optional<Listing> list_seven_scenes(const Folder& folder) {
  const Paths depth = folder.files_ending({".depth.png", ".depth.pgm"});
  const auto is_frame = [](const std::string& path) {
    return lower_case(file_name(path)).starts_with("frame-");
  };
  if (std::none_of(depth.begin(), depth.end(), is_frame)) return std::nullopt;

  Listing listing;
  listing.layout = "7-Scenes";
  const Sequence color =
      listing.color_sequence(folder.files_ending({".color.png", ".color.jpg", ".color.jpeg"}));
  const Sequence poses(folder.files_ending({".pose.txt"}), listing.warnings);
  listing.set_depth(Sequence(depth, listing.warnings), (poses.empty() ? color : poses).stamps());
  listing.set_color(color);
  listing.color_camera = color_camera;
  set_calibration(
      listing, folder,
      {camera_files(folder), Camera{kKinectDepth, kVga, "the 7-Scenes layout's default"}, 1000});
  set_pose_files(listing, poses, "frame-*.pose.txt");
  return listing;
}

}  // namespace voxweld::scan_io
