// Any folder of frames: in folders of their own, or side by side. Open3D's, from Redwood, RealSense
// or Azure Kinect, is one with a JSON camera.
#include <algorithm>

#include "io/scan/camera_file.hpp"
#include "io/scan/frame_files.hpp"
#include "io/scan/listing.hpp"
#include "io/scan/pcd.hpp"

namespace voxweld::scan_io {
namespace {

bool has_open3d_camera(const Folder& folder) {
  return std::ranges::any_of(folder.files_ending({".json"}), [](const std::string& path) {
    try {
      return !parse_file(path, [&](auto text) {
                return parse_camera_file(text, path);
              }).depth.empty();
    } catch (const Error&) {
      return false;
    }
  });
}

// Colour images beyond either end are usual, and no sign of a missing frame.
std::vector<double> numbers_within(const Sequence& color, const Sequence& depth) {
  if (color.clock() != Clock::frame_numbers || !color.has(depth.stamps().front())) return {};
  std::vector<double> numbers = color.stamps();
  std::erase_if(numbers, [&](double number) {
    return number < depth.stamps().front() || number > depth.stamps().back();
  });
  return numbers;
}

}  // namespace

Listing list_frames(const Folder& folder, const Paths& depth_files) {
  Listing listing;
  listing.layout = "plain folder";
  const Sequence depth(depth_files, listing.warnings);
  Paths color_files;
  try {
    FoundFiles found = find_files(folder, Content::color);
    const bool is_apart = found.folder.empty() && depth_files[0].rfind('/') != folder.path().size();
    // A picture or two beside the folder of depth are no frames.
    if (!is_apart || found.files.size() > 2) color_files = std::move(found.files);
  } catch (const Error& error) {
    listing.color_warnings.push_back(compose("colour is not used: {}", error.message()));
  }
  std::erase_if(color_files, [&](auto& path) {
    return std::ranges::binary_search(depth_files, path, natural_less);
  });
  const Sequence color = listing.color_sequence(color_files);
  listing.set_depth(depth, numbers_within(color, depth));
  listing.set_color(color);
  return listing;
}

std::optional<Listing> list_subfolders(const Folder& folder) {
  const auto [depth, name] = files_in_subfolder(folder, Content::depth);
  if (depth.empty()) return std::nullopt;
  // A whole scan may have the word in its name, as my_depth_scan/ has.
  const bool is_plain = lower_case(file_name(name)) == "depth";
  if (!is_plain && !Folder(name).files_ending({".txt", ".json", ".yaml", ".jpg"}).empty() &&
      folder.subfolder_paths().size() == 1 && folder.files_ending({""}).empty())
    return std::nullopt;
  Listing listing = list_frames(folder, depth);
  if (has_open3d_camera(folder)) listing.layout = "Open3D";
  return listing;
}

std::optional<Listing> list_plain(const Folder& folder) {
  const Paths depth = files_beside(folder, Content::depth);
  return depth.empty() ? std::nullopt : std::optional(list_frames(folder, depth));
}

std::optional<Listing> list_pcd(const Folder& folder) {
  const Paths clouds = folder.files_ending({".pcd"});
  // One cloud among depth images is an earlier result.
  if (clouds.size() <= depth_images(folder).size()) return std::nullopt;
  if (clouds.size() > 1 && (is_lidar_pcd(clouds[0]) || is_lidar_pcd(clouds.back())))
    return std::nullopt;
  Listing listing;
  listing.layout = "organised PCD";
  listing.set_depth(Sequence(clouds, listing.warnings));
  return listing;
}

}  // namespace voxweld::scan_io
