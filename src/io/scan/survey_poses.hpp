#pragma once

#include "io/scan/survey.hpp"

namespace voxweld::scan_io {

/// What the check made sure of. Without poses, or without overlap, that is nothing.
struct Assurance {
  bool depth_scale = false;
  /// Against the camera's doubt.
  bool camera = false;
};

/// Gives the selected frames their poses, checked against the depth. May correct the depth scale.
/// `first` holds the depth at `first_position`, which saves decoding it again.
Assurance settle_poses(Survey& survey, const ScanOptions& options, std::size_t first_position,
                       Pixels& first);

}  // namespace voxweld::scan_io
