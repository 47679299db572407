#include "io/scan/calibration.hpp"
#include "io/scan/listing.hpp"

// Folders that hold nothing but frames: depth images, or organised clouds.
namespace voxweld::scan_io {
namespace {

Paths named_with(Paths paths, Names words, bool is_wanted = true) {
  std::erase_if(paths, [&](const std::string& path) {
    return mentions(lower_case(file_name(path)), words) != is_wanted;
  });
  return paths;
}

}  // namespace

std::optional<Listing> list_plain(const Folder& folder) {
  // Masks and calibration may lie among the frames.
  Paths images = named_with(depth_images(folder), {"mask"}, false);
  std::erase_if(images, [](const std::string& path) {
    return has_suffix(path, ".npy") && is_calibration(path);
  });
  if (images.empty()) return std::nullopt;
  Listing listing;
  listing.layout = "plain folder";
  // Where depth and colour lie together, their names or formats tell them apart.
  const Paths depth = named_with(images, {"depth"});
  const Paths color =
      named_with(named_with(color_images(folder), {"mask"}, false), {"color", "colour", "rgb"});
  const bool is_mixed = !depth.empty() && !color.empty() && depth != color;
  listing.set_depth(Sequence(is_mixed ? depth : images, listing.warnings));
  listing.set_color(listing.color_sequence(
      is_mixed ? color : named_with(folder.files_ending({".jpg", ".jpeg"}), {"mask"}, false)));
  return listing;
}

std::optional<Listing> list_pcd(const Folder& folder) {
  const Paths clouds = folder.files_ending({".pcd"});
  // One cloud among depth images is an earlier result.
  if (clouds.size() <= depth_images(folder).size()) return std::nullopt;
  Listing listing;
  listing.layout = "organised PCD";
  listing.set_depth(Sequence(clouds, listing.warnings));
  return listing;
}

}  // namespace voxweld::scan_io
