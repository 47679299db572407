#include "io/scan/inventory.hpp"

#include <future>
#include <unordered_set>

#include "io/scan/listing.hpp"
#include "io/scan/read_ahead.hpp"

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

void append(Paths& files, const Paths& more) {
  files.insert(files.end(), more.begin(), more.end());
}

template <class Read>
Paths files_read_by(const Read& read) {
  const ReadLog log;
  try_to(read);
  return log.files();
}

// A layout knows its files only by reading them, so it is asked every question.
Paths files_of(const Listing& listing, const Survey& survey) {
  const ScanInfo& info = survey.info;
  const Size size{info.width, info.height};
  const Size color = info.color_width > 0 ? Size{info.color_width, info.color_height} : size;
  Poses poses;
  Paths files = files_read_by([&] {
    Warnings ignored;
    if (listing.camera) try_to([&] { listing.camera(0, size, ignored); });
    if (listing.color_camera) {
      try_to([&] { listing.color_camera({info.intrinsics, size, {}}, color, ignored); });
    }
    if (listing.depth_scale) try_to([&] { listing.depth_scale(size); });
    if (listing.lidar_mount) try_to(listing.lidar_mount);
    if (listing.poses) try_to([&] { poses = listing.poses(listing, ignored); });
    if (listing.landmarks) try_to([&] { listing.landmarks(listing); });
  });
  const auto ask_frames = [&](std::size_t begin, std::size_t end) {
    return files_read_by([&] {
      Warnings ignored;
      for (std::size_t i = begin; i < end; ++i) {
        if (listing.camera && listing.camera_varies)
          try_to([&] { listing.camera(i, size, ignored); });
        if (poses.at) try_to([&] { poses.at(i, {}); });
      }
    });
  };
  in_batches(listing.frames.size(), survey.threads, ask_frames,
             [&](const Paths& read) { append(files, read); });
  files.push_back(listing.video);
  for (const FrameFiles& frame : listing.frames)
    files.insert(files.end(), {frame.depth, frame.color, frame.weight, frame.mask});
  return files;
}

// Options may have replaced any part of the scan's own listing, or all.
Paths files_without_options(const Survey& survey) {
  std::optional<Listing> own;
  Paths files = files_read_by([&] { own = find_scan(Folder(survey.reader.folder)); });
  if (own) append(files, files_of(*own, survey));
  return files;
}

}  // namespace

Paths files_of_scan(const Survey& survey) {
  std::future<Paths> own =
      std::async(survey.threads > 1 ? std::launch::async : std::launch::deferred,
                 files_without_options, std::cref(survey));
  Paths files = files_of(survey.reader.listing, survey);
  append(files, survey.named_files);
  append(files, own.get());
  std::erase(files, "");
  // Most are in both listings, and callers look up each.
  std::unordered_set<std::string> seen(files.size());
  std::erase_if(files, [&](const std::string& file) { return !seen.insert(file).second; });
  return files;
}

}  // namespace voxweld::scan_io
