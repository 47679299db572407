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

// A layout knows its files only by reading them, so it is asked every question.
void ask_everything(const Listing& listing, const ScanInfo& info) {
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
  if (listing.lidar_mount) try_to(listing.lidar_mount);
  Poses poses;
  if (listing.poses) try_to([&] { poses = listing.poses(listing, ignored); });
  for (std::size_t i = 0; poses.at && i < count; ++i) try_to([&] { poses.at(i, {}); });
  if (listing.landmarks) try_to([&] { listing.landmarks(listing); });
}

void add_frames(const Listing& listing, Paths& files) {
  files.push_back(listing.video);
  for (const FrameFiles& frame : listing.frames)
    files.insert(files.end(), {frame.depth, frame.color, frame.weight, frame.mask});
}

}  // namespace

Paths files_of_scan(const Survey& survey) {
  Paths files = survey.named_files;
  ReadLog log;
  // Options may have replaced any part of it, or all.
  try_to([&] {
    const Listing own = find_scan(Folder(survey.reader.folder));
    ask_everything(own, survey.info);
    add_frames(own, files);
  });
  ask_everything(survey.reader.listing, survey.info);
  add_frames(survey.reader.listing, files);
  files.insert(files.end(), log.files().begin(), log.files().end());
  std::erase(files, "");
  return files;
}

}  // namespace voxweld::scan_io
