#include "io/scan/companions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "io/scan/archives/archive.hpp"
#include "io/scan/calibration.hpp"
#include "io/scan/frame_files.hpp"
#include "io/scan/frame_lists.hpp"
#include "io/scan/pose_matching.hpp"
#include "io/scan/table.hpp"

namespace voxweld::scan_io {
namespace {

using Field = std::string FrameFiles::*;

bool any_has(const Listing& listing, Field field) {
  return std::ranges::any_of(listing.frames, [&](auto& frame) { return !(frame.*field).empty(); });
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

void set_color_files(Listing& listing, const Paths& files) {
  const Sequence color = listing.color_sequence(files);
  // The frames' own stamps may be times from a list, where their names have numbers.
  const Paths paired = namesakes(listing, color.files());
  if (std::ranges::count(paired, "") > 0) return listing.set_color(color);
  for (std::size_t i = 0; i < paired.size(); ++i) listing.frames[i].color = paired[i];
}

void add_color_folder(Listing& listing, const Folder& folder) {
  set_color_files(listing, files_in_subfolder(folder, Content::color).files);
}

void add_video(Listing& listing, const Folder& folder) {
  for (const std::string& path : folder.files_ending({""})) {
    const std::string name = lower_case(file_name(path));
    if (is_video(path) && (names_color(name) || name.starts_with("video."))) listing.video = path;
  }
}

void add_color(Listing& listing, const Folder& folder) {
  for (const auto add : {add_listed_color, add_color_folder, add_video}) {
    if (any_has(listing, &FrameFiles::color) || !listing.color_warnings.empty()) return;
    try {
      add(listing, folder);
    } catch (const Error& error) {
      listing.color_warnings.push_back(compose("colour is not used: {}", error.message()));
    }
  }
}

std::string source_of(const FoundFiles& found) {
  return found.folder.empty() ? file_name(found.files[0]) + " and the like"
                              : file_name(found.folder) + '/';
}

/// Gives each frame its mask or its confidences, or else returns why not.
Message pair_levels(Listing& listing, const Paths& files, Field field, const char* noun) {
  Paths paired = namesakes(listing, files);
  const std::size_t frames = paired.size();
  // Masks that count from 1 would else go with the frames before their own.
  if (files.size() == frames && std::ranges::count(paired, "") > 0) paired = files;
  const std::size_t missing = std::ranges::count(paired, "");
  const auto other =
      std::ranges::find_if(files, [](auto& path) { return has_suffix(path, ".bmp"); });
  if (other != files.end()) return *other + ": BMP images are not read; save them as PNG";
  if (2 * missing >= frames) {
    return fmt::format("only {} of {} frames have one {} of their own among {}", frames - missing,
                       frames, noun, name_some(files));
  }
  for (std::size_t i = 0; i < frames; ++i) {
    // A frame without one is skipped, as one whose file is missing.
    const std::string absent =
        fmt::format("{}(the {} of {})", files[0].substr(0, files[0].rfind('/') + 1), noun,
                    file_name(listing.frames[i].depth));
    listing.frames[i].*field = paired[i].empty() ? absent : paired[i];
  }
  return {};
}

void set_masks(Listing& listing, const FoundFiles& found) {
  listing.masks_source = source_of(found);
  listing.masks_fault = pair_levels(listing, found.files, &FrameFiles::mask, "mask");
}

void set_confidences(Listing& listing, const FoundFiles& found) {
  const Message fault = pair_levels(listing, found.files, &FrameFiles::weight, "confidence image");
  if (!fault.empty()) throw Error(fault);
  listing.confidence_source = source_of(found);
  listing.full_weight_level = 0;
}

void add_masks(Listing& listing, const Folder& folder) try {
  const FoundFiles found = find_files(folder, Content::mask);
  if (!found.files.empty()) return set_masks(listing, found);
  if (!found.folder.empty() && !Folder(found.folder).subfolder_paths().empty())
    listing.masks_fault = found.folder + " holds folders, not masks";
} catch (const Error& error) {
  listing.masks_fault = error.message();
}

void add_confidences(Listing& listing, const Folder& folder) try {
  if (const FoundFiles found = find_files(folder, Content::confidence); !found.files.empty())
    set_confidences(listing, found);
} catch (const Error& error) {
  listing.warnings.push_back(compose("confidences are not used: {}", error.message()));
}

// Tells poses from a program's messages: they start with three numbers, then four.
bool is_pose_log(const std::string& path) try {
  return parse_file(path, [](std::string_view text) {
    const std::vector<Row> rows = parse_table(text).rows;
    return rows.size() > 1 && rows[0].fields.size() == 3 && rows[1].fields.size() == 4 &&
           to_number(rows[0].fields[2]);
  });
} catch (const Error&) {
  return false;
}

/// Open3D's. Empty if there is none.
std::string pose_log(const Folder& folder, Warnings& warnings) {
  if (std::string usual = folder.file({"trajectory.log"}); !usual.empty()) return usual;
  Paths logs;
  for (const std::string& path : folder.files_ending({".log"})) {
    if (is_pose_log(path)) {
      logs.push_back(path);
    } else {
      warnings.push_back(fmt::format("ignored {}, which holds no poses", file_name(path)));
    }
  }
  if (logs.size() > 1) throw Error("there are several pose files: " + name_some(logs));
  return logs.empty() ? "" : logs[0];
}

}  // namespace

Poses poses_in(const Folder& folder, const Listing& listing, bool takes_logs, Warnings& warnings) {
  std::string path = takes_logs ? pose_log(folder, warnings) : "";
  if (path.empty()) {
    path = folder.file({"poses.txt", "poses.csv", "poses.npy", "pose.txt", "camera_poses.txt",
                        "camera_poses.csv", "groundtruth.txt", "groundtruth.csv", "traj.txt"});
  }
  if (!path.empty()) return read_poses(path, listing, warnings);
  if (const Paths files = find_files(folder, Content::pose).files;
      files.size() > 1 && number_in(files[0]))
    return poses_of_files(Sequence(files, warnings), listing,
                          file_name(files[0]) + " and the like");
  // It may as well be an earlier run's result.
  if (path = folder.file({"trajectory.txt", "trajectory.csv"}); !path.empty())
    warnings.push_back(
        compose("{} is not used; to take its poses, give {}", file_name(path), option::kPosesFile));
  return {};
}

void add_companions(Listing& listing, const Folder& folder) {
  if (listing.frames.empty()) return;
  const bool is_general = listing.layout == "plain folder" || listing.layout == "Open3D";
  add_color(listing, folder);
  if (is_general) use_colmap_model(listing, folder);
  if (!listing.camera || !listing.depth_scale) set_calibration(listing, folder);
  if (!any_has(listing, &FrameFiles::mask)) add_masks(listing, folder);
  if (!any_has(listing, &FrameFiles::weight)) add_confidences(listing, folder);
  listing.poses = [folder, is_general, usual = listing.poses](const Listing& self,
                                                              Warnings& warnings) {
    Poses poses = usual ? usual(self, warnings) : Poses();
    return poses.source.empty() ? poses_in(folder, self, is_general, warnings) : poses;
  };
}

void use_named_files(Listing& listing, const Folder& folder, const ScanOptions& options) {
  if (!options.color_files.empty()) {
    const Paths files = named_files(folder, options.color_files, Content::color);
    for (FrameFiles& frame : listing.frames) frame.color.clear();
    listing.color_warnings.clear();
    listing.video = is_video(files[0]) ? files[0] : "";
    if (listing.video.empty()) set_color_files(listing, files);
  }
  if (!options.confidence_files.empty())
    set_confidences(listing, {named_files(folder, options.confidence_files, Content::confidence)});
  if (!options.mask_files.empty())
    set_masks(listing, {named_files(folder, options.mask_files, Content::mask)});
}

void use_video(Listing& listing) try {
  if (find_in_archives(listing.video).archive) throw Error("unpack the archive that holds it");
  const auto mount =
      std::make_shared<const Mount>(listing.video, open_with_decoder("video", listing.video));
  const Paths& pictures = mount->archive().names;
  for (const std::string& warning : mount->archive().warnings)
    listing.color_warnings.push_back(fmt::format("{}: {}", file_name(listing.video), warning));
  // Depth may have been thinned, and a recording may end in the middle of a frame.
  const double last = number_in(listing.frames.back().depth).value_or(0);
  const double spare = std::abs(static_cast<double>(pictures.size()) - last - 1);
  const bool counts_from_zero = listing.layout == "Stray Scanner" ||
                                (number_in(listing.frames[0].depth) == 0 &&
                                 spare <= 1 + last / static_cast<double>(listing.frames.size()));
  if (pictures.size() != listing.frames.size() && !counts_from_zero)
    throw Error(fmt::format("it has {} pictures for {} depth frames", pictures.size(),
                            listing.frames.size()));
  for (std::size_t i = 0; i < listing.frames.size(); ++i) {
    const double number =
        counts_from_zero ? number_in(listing.frames[i].depth).value_or(-1) : static_cast<double>(i);
    if (number >= 0 && number < static_cast<double>(pictures.size()))
      listing.frames[i].color = mount->path() + '/' + pictures[static_cast<std::size_t>(number)];
  }
  listing.mounts.push_back(mount);
} catch (const Error& error) {
  listing.color_warnings.push_back(
      compose("colour is not used: {}: {}", file_name(listing.video), error.message()));
}

}  // namespace voxweld::scan_io
