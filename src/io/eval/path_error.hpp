#pragma once

#include <cstddef>
#include <optional>

#include "io/eval/camera_path.hpp"

// The errors of Sturm et al. (2012), in metres and radians. Each takes two paths of one length,
// and compares them where both have a pose.
namespace voxweld::eval {

struct AbsoluteError {
  std::size_t pairs = 0;
  /// After the best rigid alignment. Nothing if the pairs are too few.
  std::optional<double> rms;
};

AbsoluteError absolute_error(const PathPoses& path, const PathPoses& reference);

struct RelativeError {
  std::size_t spans = 0;
  double translation_rms = 0;
  double rotation_rms = 0;
};

/// Of the motion from each pose to the one `span` places later. Nothing if there is no such motion.
std::optional<RelativeError> relative_error(const PathPoses& path, const PathPoses& reference,
                                            std::size_t span);

/// Whether the path fits far better once its y axis is reversed: see io/y_up.hpp.
bool fits_better_mirrored(const PathPoses& path, const PathPoses& reference);

}  // namespace voxweld::eval
