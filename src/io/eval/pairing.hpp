#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "io/eval/camera_path.hpp"

namespace voxweld::eval {

/// With fewer, the alignment hides most of the error.
inline constexpr std::size_t kLeastPairs = 3;

struct Pairing {
  /// The reference's pose for each of the path's, where it has one.
  PathPoses reference;
  /// "timestamp" or "order".
  std::string_view by;
};

/// By timestamp where both have them and they overlap, else in order. Throws if neither can be
/// done. Of `path` it takes only the name, the length and the stamps.
Pairing pair_paths(const CameraPath& path, const CameraPath& reference,
                   std::vector<Message>& warnings);

}  // namespace voxweld::eval
