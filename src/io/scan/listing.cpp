#include "io/scan/listing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "io/scan/calibration.hpp"
#include "io/scan/companions.hpp"
#include "io/scan/frame_files.hpp"

namespace voxweld::scan_io {
namespace {

using Reader = std::optional<Listing> (*)(const Folder&);

// From the most particular marks to the least, since many layouts have a depth/ folder.
constexpr Reader kMarkedLayouts[] = {
    list_stray_scanner, list_polycam,    list_record3d, list_3d_scanner_app, list_icl_nuim,
    list_tum,           list_scannet,    list_replica,  list_seven_scenes,   list_nerfstudio,
    list_colmap,        list_subfolders, list_kitti};
// A stray picture or cloud is enough for these.
constexpr Reader kLooseLayouts[] = {list_pcd, list_plain};

constexpr double kMaxColorDelaySeconds = 0.1;

// Many apps save a photograph for only some frames, so that the others lack none.
bool is_sparse(std::size_t images, std::size_t frames) { return 4 * images < 3 * frames; }

// For names such as dates, which are no one number. False unless most frames have their image.
bool pair_by_digits(std::vector<FrameFiles>& frames, const Paths& images) {
  const auto digits_of = [](const std::string& path) {
    std::string digits = file_name(path);
    std::erase_if(digits, [](char letter) { return letter < '0' || letter > '9'; });
    return digits;
  };
  std::map<std::string, std::string> named;
  for (const std::string& image : images) named[digits_of(image)] = image;
  const auto is_paired = [&](const FrameFiles& frame) {
    return named.contains(digits_of(frame.depth));
  };
  if (named.size() < images.size() ||
      2 * std::ranges::count_if(frames, is_paired) <= std::ssize(frames))
    return false;
  for (FrameFiles& frame : frames) frame.color = named[digits_of(frame.depth)];
  return true;
}

// Such as "12 .jpg, 1 .txt, and the folders a, b".
std::string contents_of(const Folder& folder) {
  std::map<std::string, std::size_t> counts;
  for (const std::string& path : folder.files_ending({""})) {
    const std::string name = lower_case(file_name(path));
    ++counts[name.substr(std::min(name.rfind('.'), name.size()))];
  }
  Paths kinds;
  for (const auto& [extension, count] : counts)
    kinds.push_back(fmt::format("{} {}", count, extension.empty() ? "other" : extension));
  const Paths recordings = folder.files_ending({".bag", ".mcap", ".db3", ".r3d", ".sens", ".zip"});
  const Paths& folders = folder.subfolder_paths();
  return (kinds.empty() ? "no files" : "files: " + name_some(kinds)) +
         (folders.empty() ? "" : "; folders: " + name_some(folders)) +
         (recordings.empty()
              ? ""
              : ". To read " + file_name(recordings[0]) + ", give that file as the input");
}

std::optional<Listing> recognise(const Folder& folder, std::span<const Reader> readers) {
  for (const Reader reader : readers) {
    if (std::optional<Listing> listing = reader(folder)) {
      if (!listing->is_lidar) add_companions(*listing, folder);
      return listing;
    }
  }
  return std::nullopt;
}

std::optional<Listing> only_scan_below(const Folder& folder, std::span<const Reader> readers,
                                       int levels) {
  std::optional<Listing> only;
  Paths scans;
  std::vector<Folder> unexplored = {folder};
  for (int level = 0; level < levels; ++level) {
    for (const Folder& parent : std::exchange(unexplored, {})) {
      for (Folder& child : parent.subfolders()) {
        if (std::optional<Listing> listing = recognise(child, readers)) {
          only = std::move(listing);
          scans.push_back(child.path());
        } else {
          unexplored.push_back(std::move(child));
        }
      }
    }
  }
  if (scans.size() > 1) {
    throw Error(
        fmt::format("{} holds several scans ({}); give one of them as the input, such as {}",
                    folder.path(), name_some(scans), scans[0]));
  }
  return only;
}

}  // namespace

void Poses::describe(const PoseColumns& columns) {
  has_quaternions = true;
  header_has_w_first = columns.pose[6] < columns.pose[3];
  unknown_header = columns.unknown_header;
}

std::vector<double> Listing::timestamps() const {
  std::vector<double> stamps(frames.size());
  std::ranges::transform(frames, stamps.begin(), &FrameFiles::timestamp);
  return stamps;
}

void Listing::set_depth(const Sequence& depth, const std::vector<double>& known) {
  clock = depth.clock();
  std::set<double> missing;
  if (clock == Clock::frame_numbers) {
    for (const double number : known) {
      if (!depth.has(number)) missing.insert(number);
    }
  }
  // So many are absent on purpose: only every nth depth image was kept.
  if (missing.size() + 1 >= depth.size() && missing.size() > 1) missing.clear();
  for (std::size_t i = 0; i < depth.size(); ++i) {
    frames.push_back({depth.stamps()[i], depth.files()[i]});
  }
  for (const double number : missing) frames.push_back({number, depth.at(number)});
  std::stable_sort(frames.begin(), frames.end(),
                   [](const auto& a, const auto& b) { return a.timestamp < b.timestamp; });
}

Sequence Listing::color_sequence(const Paths& images) {
  try {
    return {images, color_warnings};
  } catch (const Error& error) {
    color_warnings.push_back(compose("colour is not used: {}", error.message()));
    return {};
  }
}

void Listing::set_color(const Sequence& color) {
  if (color.empty() || frames.empty()) return;
  if (clock == Clock::seconds && color.clock() == Clock::seconds) {
    return set_color_by_time(color.stamps(), color.files());
  }
  if ((clock == Clock::positions || color.clock() == Clock::positions) &&
      pair_by_digits(frames, color.files()))
    return;
  const auto has_namesake = [&](const FrameFiles& frame) { return color.has(frame.timestamp); };
  const bool are_numbered = clock == Clock::frame_numbers && color.clock() == Clock::frame_numbers;
  const bool counts_match = color.size() == frames.size() || color.size() == frames.size() + 1;
  if (are_numbered &&
      (has_namesake(frames[0]) ||
       (!counts_match && std::any_of(frames.begin(), frames.end(), has_namesake)))) {
    for (FrameFiles& frame : frames) {
      if (has_namesake(frame) || !is_sparse(color.size(), frames.size()))
        frame.color = color.at(frame.timestamp);
    }
  } else if (color.size() == frames.size() || (counts_match && !are_numbered)) {
    if (are_numbered)
      color_warnings.emplace_back("colour and depth are numbered apart: paired in order");
    for (std::size_t i = 0; i < frames.size(); ++i) frames[i].color = color.files()[i];
  } else {
    color_warnings.push_back(fmt::format(
        "colour is not used: the names of {} colour and {} depth images do not pair them",
        color.size(), frames.size()));
  }
}

void Listing::set_color_by_time(const std::vector<double>& times, const Paths& images) {
  if (times.empty()) return;
  const std::vector<double> own = timestamps();
  if (is_sparse(times.size(), frames.size()) &&
      median_interval(times) > 1.5 * median_interval(own)) {
    for (std::size_t i = 0; i < times.size(); ++i) {
      FrameFiles& frame = frames[nearest(own, times[i])];
      if (std::abs(frame.timestamp - times[i]) <= kMaxColorDelaySeconds) frame.color = images[i];
    }
    if (std::ranges::any_of(frames, [](auto& frame) { return !frame.color.empty(); })) return;
  }
  std::size_t unpaired = 0;
  for (FrameFiles& frame : frames) {
    const std::size_t index = nearest(times, frame.timestamp);
    if (std::abs(times[index] - frame.timestamp) <= kMaxColorDelaySeconds) {
      frame.color = images[index];
    } else {
      ++unpaired;
    }
  }
  if (unpaired > 0) {
    color_warnings.push_back(fmt::format("{} of {} depth frames have no colour image within {} s",
                                         unpaired, frames.size(), kMaxColorDelaySeconds));
  }
}

Listing find_scan(const Folder& folder) {
  std::optional<Listing> listing = recognise(folder, kMarkedLayouts);
  if (!listing) {
    // A picture or two beside a scan's folder are not a scan; a run of frames is.
    const bool has_own_frames =
        depth_images(folder).size() + folder.files_ending({".pcd"}).size() > 2;
    if (!has_own_frames) listing = only_scan_below(folder, kMarkedLayouts, 2);
  }
  if (!listing) {
    listing = recognise(folder, kLooseLayouts);
    // Nor is a preview or a result among a LiDAR's clouds, or a folder of photographs beside them.
    const bool may_be_lidar =
        listing ? listing->frames.size() <= 2
                : folder.subfolder({"image", "images", "rgb", "color", "camera"}).exists();
    if (auto lidar = may_be_lidar ? list_lidar(folder) : std::nullopt;
        lidar && lidar->frames.size() > 2)
      listing = std::move(lidar);
  }
  if (!listing) listing = only_scan_below(folder, kLooseLayouts, 1);
  if (!listing) listing = list_lidar(folder);
  if (!listing) {
    throw Error(
        compose("{}: found no depth frames in any known layout; name them with {}. It holds {}",
                folder.path(), option::kDepthFiles, contents_of(folder)));
  }
  if (listing->frames.empty()) {
    throw Error(
        fmt::format("{}: this {} scan has no depth frames", folder.path(), listing->layout));
  }
  return std::move(*listing);
}

Listing find_scan(const Folder& folder, const ScanOptions& options) {
  Listing listing;
  if (options.depth_files.empty()) {
    listing = find_scan(folder);
  } else {
    listing = list_frames(folder, named_files(folder, options.depth_files, Content::depth));
    add_companions(listing, folder);
  }
  if (listing.is_lidar) return listing;
  use_named_files(listing, folder, options);
  if (!options.intrinsics_file.empty())
    use_calibration_file(listing, options.intrinsics_file.string());
  if (options.color && !listing.video.empty()) use_video(listing);
  return listing;
}

}  // namespace voxweld::scan_io
