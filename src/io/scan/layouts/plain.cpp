#include <algorithm>

#include "io/scan/listing.hpp"

// Folders that hold nothing but frames: depth images, or organised clouds.
namespace voxweld::scan_io {
namespace {

Paths named_with(Paths paths, Names words) {
  std::erase_if(paths, [&](const std::string& path) {
    const std::string name = lower_case(file_name(path));
    return std::none_of(words.begin(), words.end(),
                        [&](std::string_view word) { return name.find(word) != name.npos; });
  });
  return paths;
}

}  // namespace

std::optional<Listing> list_plain(const Folder& folder) {
  const Paths images = depth_images(folder);
  if (images.empty()) return std::nullopt;
  Listing listing;
  listing.layout = "plain folder";
  // Where depth and colour lie together, their names or formats tell them apart.
  const Paths depth = named_with(images, {"depth"});
  const Paths color = named_with(color_images(folder), {"color", "colour", "rgb"});
  const bool is_mixed = !depth.empty() && !color.empty() && depth != color;
  listing.set_depth(Sequence(is_mixed ? depth : images, listing.warnings));
  listing.set_color(
      listing.color_sequence(is_mixed ? color : folder.files_ending({".jpg", ".jpeg"})));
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
