#include "io/scan/inventory.hpp"

#include "io/scan/listing.hpp"

namespace voxweld::scan_io {
namespace {

// A file that cannot be understood is the scan's all the same.
template <class Read>
void try_to(const Read& read) {
  try {
    read();
  } catch (const Error&) {
    return;
  }
}

}  // namespace

// A layout knows its files only by reading them, so it is asked every question.
Paths files_of_scan(const std::string& folder, const ScanInfo& info) {
  ReadLog log;
  const Listing listing = find_scan(Folder(folder));
  const std::size_t count = listing.frames.size();
  const Size size{info.width, info.height};
  const Size color = info.color_width > 0 ? Size{info.color_width, info.color_height} : size;
  Warnings ignored;
  for (std::size_t i = 0; listing.camera && i < (listing.camera_varies ? count : 1); ++i) {
    try_to([&] { listing.camera(i, size, ignored); });
  }
  if (listing.color_camera) {
    try_to([&] { listing.color_camera({info.intrinsics, size, {}}, color, ignored); });
  }
  if (listing.depth_scale) try_to([&] { listing.depth_scale(size); });
  Poses poses;
  if (listing.poses) try_to([&] { poses = listing.poses(listing, ignored); });
  for (std::size_t i = 0; poses.at && i < count; ++i) try_to([&] { poses.at(i, {}); });

  Paths files = log.files();
  for (const FrameFiles& frame : listing.frames) {
    files.insert(files.end(), {frame.depth, frame.color, frame.weight, frame.mask});
  }
  std::erase(files, "");
  return files;
}

}  // namespace voxweld::scan_io
