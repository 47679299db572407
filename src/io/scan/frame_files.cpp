#include "io/scan/frame_files.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <optional>

#include "io/scan/calibration.hpp"

namespace voxweld::scan_io {
namespace {

/// Whether one of the words stands in the name, between what is no letter.
bool has_word(const std::string& path, Names words) {
  const std::string name = lower_case(file_name(path)) + ' ';
  for (std::size_t start = 0, end = 0; start < name.size(); start = end + 1) {
    end = name.find_first_not_of("abcdefghijklmnopqrstuvwxyz", start);
    if (std::ranges::count(words, name.substr(start, end - start)) > 0) return true;
  }
  return false;
}

/// A picture of depth, or the like.
bool is_derived(const std::string& path) {
  const bool is_colored_depth = has_word(path, {"depth"}) &&
                                has_word(path, {"color", "colour", "rgb"}) &&
                                !has_word(path, {"to", "aligned", "registered"});
  return is_colored_depth ||
         has_word(path, {"vis", "viz", "visualization", "colormap", "colored", "colorized", "jet",
                         "normal", "normals", "label", "labels", "semantic", "instance"});
}

std::optional<Content> content_named(const std::string& path) {
  const std::string name = lower_case(file_name(path));
  if (mentions(name, {"mask"})) return Content::mask;
  if (has_word(path, {"conf", "confs", "confidence", "confidences"})) return Content::confidence;
  if (mentions(name, {"depth"})) return Content::depth;
  if (has_word(path, {"pose", "poses"})) return Content::pose;
  if (names_color(name)) return Content::color;
  return std::nullopt;
}

Paths files_for(const Folder& folder, Content content) {
  if (content == Content::pose) return folder.files_ending({".txt", ".npy"});
  if (content == Content::color) return color_images(folder);
  if (content == Content::depth) return depth_images(folder);
  return folder.files_ending(
      {".png", ".jpg", ".jpeg", ".npy", ".npz", ".bmp", ".pgm", ".pfm", ".exr", ".tif", ".tiff"});
}

Folder plainly_named(const Folder& folder, Content content) {
  if (content == Content::depth) return folder.subfolder({"depth", "depths"});
  if (content == Content::color)
    return folder.subfolder({"color", "colour", "rgb", "image", "images"});
  if (content == Content::confidence) return folder.subfolder({"confidence", "conf"});
  return content == Content::mask ? folder.subfolder({"masks", "mask"})
                                  : folder.subfolder({"poses", "pose"});
}

Paths files_at(const std::string& path, Content content) {
  const auto list = [](const std::string& folder) {
    try {
      return Folder(folder);
    } catch (const Error&) {
      return Folder();
    }
  };
  Paths files = files_for(list(path), content);
  if (!files.empty()) return files;
  const std::string pattern = file_name(path);
  files =
      list(pattern == path ? "." : path.substr(0, path.size() - pattern.size())).files_ending({""});
  std::erase_if(
      files, [&](auto& file) { return fnmatch(pattern.c_str(), file_name(file).c_str(), 0) != 0; });
  return files;
}

}  // namespace

FoundFiles files_in_subfolder(const Folder& folder, Content content) {
  const Folder plain = plainly_named(folder, content);
  FoundFiles found{files_for(plain, content), plain.path()};
  if (!found.files.empty()) return found;
  Paths candidates;
  for (const std::string& path : folder.subfolder_paths()) {
    const bool holds_photos = has_word(path, {"image", "images", "img", "imgs", "photos"});
    const std::optional<Content> named = content_named(path);
    if ((named ? named != content : !holds_photos || content != Content::color) || is_derived(path))
      continue;
    if (Paths files = files_at(path + "/", content); !files.empty()) {
      found = {std::move(files), path};
      candidates.push_back(path);
    }
  }
  if (candidates.size() <= 1) return found;
  constexpr Option kOptions[] = {option::kDepthFiles, option::kColorFiles, option::kConfidenceFiles,
                                 option::kMaskFiles, option::kPosesFile};
  throw Error(compose("{} has several folders of one kind ({}); choose with {}", folder.path(),
                      name_some(candidates), kOptions[static_cast<int>(content)]));
}

Paths files_beside(const Folder& folder, Content content) {
  const auto those = [&](Content format, const std::optional<Content>& name) {
    Paths files = files_for(folder, format);
    std::erase_if(files, [&](const std::string& path) {
      return content_named(path) != name || is_derived(path) ||
             (has_any_suffix(path, {".npy", ".npz"}) && is_calibration(path));
    });
    return files;
  };
  Paths named = those(content, content);
  if (content != Content::depth && content != Content::color) return named;
  // Where no name says which is which, the formats do.
  Paths unnamed = those(content, std::nullopt);
  const std::size_t named_depth = those(Content::depth, Content::depth).size();
  const bool depth_is_named =
      named_depth > 1 || named_depth >= those(Content::depth, std::nullopt).size();
  if (content == Content::depth) return depth_is_named ? named : unnamed;
  if (!depth_is_named)
    std::erase_if(unnamed, [](auto& path) {
      return !has_any_suffix(path, {".jpg", ".jpeg", ".ppm"});
    });
  // A lone picture among the frames is a preview.
  return !named.empty() || (unnamed.size() == 1 && named_depth > 1) ? named : unnamed;
}

FoundFiles find_files(const Folder& folder, Content content) {
  FoundFiles found = files_in_subfolder(folder, content);
  if (found.folder.empty()) found.files = files_beside(folder, content);
  return found;
}

Paths named_files(const Folder& folder, const std::string& name, Content content) {
  for (const std::string& path : {folder.resolve(name), name}) {
    if (Paths files = files_at(path, content); !files.empty()) return files;
  }
  throw Error(
      compose("found no image of a format that is read at {}, in {} or in the current folder", name,
              folder.path()));
}

bool is_video(const std::string& path) {
  return has_any_suffix(path, {".mp4", ".mov", ".mkv", ".avi", ".webm"});
}

}  // namespace voxweld::scan_io
