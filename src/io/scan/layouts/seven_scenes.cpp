#include <algorithm>

#include "io/scan/listing.hpp"
#include "io/scan/pose_matching.hpp"

// 7-Scenes and 3DMatch: frame-N.depth.png, frame-N.color.png and frame-N.pose.txt.
namespace voxweld::scan_io {
namespace {

constexpr Intrinsics kKinectDepth{585, 585, 320, 240};
// 7-Scenes publishes none. These align the edges of its colour and depth images.
constexpr Intrinsics kKinectColor{526, 526, 312, 240};

Camera find_camera(const Folder& folder, Size depth, Warnings& warnings) {
  std::vector<Camera> found;
  const auto look_in = [&](const Folder& place, const std::string& prefix) {
    const std::string path = place.file({"camera-intrinsics.txt"});
    if (path.empty()) return;
    found.push_back(read_camera_matrix(path));
    found.back().source.insert(0, prefix);
  };
  look_in(folder, "");
  if (found.empty() || folder.real_name().starts_with("seq-")) look_in(folder.parent(), "../");
  if (found.empty()) found.push_back({kKinectDepth, kVga, "the 7-Scenes layout's default"});
  return choose_camera(found, depth, warnings);
}

std::optional<Camera> color_camera(const Camera& depth, Size color, Warnings& warnings) {
  if (depth.size != kVga || depth.intrinsics != kKinectDepth) return std::nullopt;
  return rescaled({kKinectColor, kVga, "an estimate for 7-Scenes' unregistered colour camera"},
                  color, warnings);
}

}  // namespace

std::optional<Listing> list_seven_scenes(const Folder& folder) {
  const Paths depth = folder.files_ending({".depth.png"});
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
  listing.set_default_scale(1000);
  listing.camera = [folder](std::size_t, Size size, Warnings& warnings) {
    return find_camera(folder, size, warnings);
  };
  listing.color_camera = color_camera;
  set_pose_files(listing, poses, "frame-*.pose.txt");
  return listing;
}

}  // namespace voxweld::scan_io
