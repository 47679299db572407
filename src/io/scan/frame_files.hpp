#pragma once

#include <string>

#include "io/scan/files.hpp"

// Finds the files of which there is one for each frame, by the names that people give them.
namespace voxweld::scan_io {

enum class Content { depth, color, confidence, mask, pose };

struct FoundFiles {
  Paths files;
  /// The subfolder that holds them, or empty if they lie in the scan's own.
  std::string folder = {};
};

/// Those in the subfolder that is named for them. Throws if several are, and none plainly.
FoundFiles files_in_subfolder(const Folder& folder, Content content);
/// Those that lie side by side with the others.
Paths files_beside(const Folder& folder, Content content);
/// The first of these two that has any.
FoundFiles find_files(const Folder& folder, Content content);

/// Those in a folder, or with a name like "depth_*.png", from the scan's folder or the current one.
/// Throws if there are none.
Paths named_files(const Folder& folder, const std::string& name, Content content);

bool is_video(const std::string& path);

}  // namespace voxweld::scan_io
