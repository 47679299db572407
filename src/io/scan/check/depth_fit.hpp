#pragma once

#include <optional>
#include <span>
#include <vector>

#include "io/scan/check/warp.hpp"

// A network's depth is off by a scale and a shift of its own in each frame.
namespace voxweld::scan_io {

/// The true depth is scale * depth + shift, in metres.
struct DepthFit {
  double scale = 1;
  double shift = 0;
};

/// Makes the frames agree with each other at these camera-to-world poses. A frame that lacks either
/// stays as it is.
std::vector<DepthFit> fit_to_neighbours(std::span<const std::optional<DepthSample>> samples,
                                        std::span<const std::optional<Pose>> poses);

/// Makes a frame meet the world's points that it shows. Nothing if it has too few.
std::optional<DepthFit> fit_to_landmarks(const DepthSample& sample, const Pose& camera_to_world,
                                         std::span<const std::array<double, 3>> landmarks);

}  // namespace voxweld::scan_io
