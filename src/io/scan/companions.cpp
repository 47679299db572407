#include "io/scan/companions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "io/scan/calibration.hpp"
#include "io/scan/frame_lists.hpp"
#include "io/scan/pose_matching.hpp"
#include "io/scan/table.hpp"

namespace voxweld::scan_io {
namespace {

using Field = std::string FrameFiles::*;

bool any_has(const Listing& listing, Field field) {
  return std::ranges::any_of(listing.frames, [&](auto& frame) { return !(frame.*field).empty(); });
}

// The last number in a file's name, which may be a time.
std::optional<double> number_in(const std::string& path) {
  const std::string name = file_name(path);
  const std::size_t last = name.find_last_of("0123456789");
  if (last == name.npos) return std::nullopt;
  const std::size_t first =
      name.find_first_of("0123456789", name.find_last_not_of("0123456789.", last) + 1);
  return to_number(std::string_view(name).substr(first, last + 1 - first));
}

// For each frame, the image that has the number of its depth or colour file, or none.
Paths namesakes(const Listing& listing, const Paths& images) {
  std::map<double, std::string> numbered;
  for (const std::string& image : images) {
    const std::optional<double> number = number_in(image);
    // Several for one frame, as of several objects, leave the choice open.
    if (number && !numbered.emplace(*number, image).second) return Paths(listing.frames.size());
  }
  Paths best;
  for (const Field field : {&FrameFiles::depth, &FrameFiles::color}) {
    Paths found;
    for (const FrameFiles& frame : listing.frames) {
      const auto match = numbered.find(number_in(frame.*field).value_or(-1));
      found.push_back(match == numbered.end() ? "" : match->second);
    }
    if (best.empty() || std::ranges::count(found, "") < std::ranges::count(best, "")) best = found;
  }
  return best;
}

void add_listed_color(Listing& listing, const Folder& folder) {
  const std::string list = folder.file({"rgb.txt", "color.txt", "colour.txt"});
  const std::string associations = associations_file(folder);
  if (!list.empty()) {
    const TimedImages color = read_image_list(folder, list);
    listing.set_color_by_time(color.times, color.paths);
  } else if (!associations.empty()) {
    std::map<std::string, std::string> color_of;
    for (FrameFiles& row : read_associations(folder, associations)) color_of[row.depth] = row.color;
    for (FrameFiles& frame : listing.frames) frame.color = color_of[frame.depth];
  }
}

void add_color_folder(Listing& listing, const Folder& folder) {
  const Sequence color = listing.color_sequence(
      color_images(folder.subfolder({"rgb", "color", "colour", "image", "images"})));
  // The frames' own stamps may be times from a list, where their names have numbers.
  const Paths paired = namesakes(listing, color.files());
  if (std::ranges::count(paired, "") > 0) return listing.set_color(color);
  for (std::size_t i = 0; i < paired.size(); ++i) listing.frames[i].color = paired[i];
}

void add_color(Listing& listing, const Folder& folder) {
  for (const auto add : {add_listed_color, add_color_folder}) {
    if (any_has(listing, &FrameFiles::color) || !listing.color_warnings.empty()) return;
    try {
      add(listing, folder);
    } catch (const Error& error) {
      listing.color_warnings.push_back(compose("colour is not used: {}", error.message()));
    }
  }
}

void add_masks(Listing& listing, const Folder& folder) {
  const Folder own = folder.subfolder({"masks", "mask"});
  Paths masks =
      (own.exists() ? own : folder)
          .files_ending({".png", ".jpg", ".jpeg", ".npy", ".npz", ".bmp", ".pgm", ".tif", ".tiff"});
  if (!own.exists()) {
    std::erase_if(masks,
                  [](auto& path) { return !mentions(lower_case(file_name(path)), {"mask"}); });
  }
  if (masks.empty()) {
    if (!own.subfolders().empty()) listing.masks_fault = own.path() + " holds folders, not masks";
    return;
  }
  listing.masks_source =
      own.exists() ? file_name(own.path()) + '/' : name_some({masks[0]}) + " and the like";

  Paths paired = namesakes(listing, masks);
  const std::size_t frames = paired.size();
  if (masks.size() == frames && std::ranges::count(paired, "") > 0) {
    // Masks that count from 1 would else go with the frames before their own.
    paired = masks;
  }
  const std::size_t missing = std::ranges::count(paired, "");
  const auto is_read = [](const std::string& path) {
    return has_suffix(path, ".png") || has_suffix(path, ".jpg") || has_suffix(path, ".jpeg");
  };
  if (const auto other = std::ranges::find_if_not(masks, is_read); other != masks.end()) {
    listing.masks_fault = *other + ": masks must be PNG or JPEG images";
  } else if (2 * missing >= frames) {
    listing.masks_fault = fmt::format("only {} of {} frames have one mask of their own among {}",
                                      frames - missing, frames, name_some(masks));
  }
  for (std::size_t i = 0; i < frames; ++i) {
    // A frame without a mask is skipped, as one whose mask is missing.
    const std::string absent =
        fmt::format("{}/(the mask of {})", (own.exists() ? own : folder).path(),
                    file_name(listing.frames[i].depth));
    listing.frames[i].mask = paired[i].empty() ? absent : paired[i];
  }
}

void add_poses(Listing& listing, const Folder& folder) {
  const std::string path = folder.file({"poses.txt"});
  if (path.empty()) return;
  listing.poses = [path, usual = listing.poses](const Listing& self, Warnings& warnings) {
    Poses poses = usual ? usual(self, warnings) : Poses();
    return poses.source.empty() ? read_poses(path, self, warnings) : poses;
  };
}

}  // namespace

void add_companions(Listing& listing, const Folder& folder) {
  if (listing.frames.empty()) return;
  if (!listing.camera || !listing.depth_scale) set_calibration(listing, folder);
  add_color(listing, folder);
  if (!any_has(listing, &FrameFiles::mask)) add_masks(listing, folder);
  if (folder.subfolder({"confidence"}).exists() && !any_has(listing, &FrameFiles::weight)) {
    listing.warnings.emplace_back("confidence/ is not used, as its levels are not known");
  }
  add_poses(listing, folder);
}

}  // namespace voxweld::scan_io
