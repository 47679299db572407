#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/scan/listing.hpp"

// The text files that list a scan's images. Rows come sorted by time, with paths as written.
namespace voxweld::scan_io {

struct TimedImages {
  std::vector<double> times;
  Paths paths;
};

/// Rows of `timestamp path`.
TimedImages parse_image_list(std::string_view text);

/// The same from a file, with paths resolved against the folder.
TimedImages read_image_list(const Folder& folder, const std::string& path);

/// Rows of `timestamp path timestamp path`, depth first unless the paths say otherwise.
std::vector<FrameFiles> parse_associations(std::string_view text);

/// The same from a file, with paths resolved against the folder.
std::vector<FrameFiles> read_associations(const Folder& folder, const std::string& path);

inline std::string associations_file(const Folder& folder) {
  return folder.file({"associations.txt", "association.txt", "associate.txt", "associated.txt"});
}

}  // namespace voxweld::scan_io
