#pragma once

#include <span>
#include <vector>

#include "frame/checked_frame.hpp"
#include "fusion/change.hpp"
#include "map/voxels_check.hpp"
#include "voxweld/volume.hpp"

namespace voxweld {

struct CheckedBatch : std::vector<FrameAtPose> {
  /// Of the frames that were rectified.
  std::vector<std::shared_ptr<const void>> pixels;
};

/// Throws for the first frame or pose that a volume with these resolved options refuses.
inline CheckedBatch check_batch(std::span<const PosedFrame> frames, const VolumeOptions& options) {
  CheckedBatch checked;
  checked.reserve(frames.size());
  for (const auto& [frame, camera_to_world] : frames) {
    check_position(camera_to_world, options);
    const PinholeFrame pinhole = rectify(frame);
    checked.push_back({check_frame(pinhole.frame, options), camera_to_world});
    if (pinhole.pixels) checked.pixels.push_back(pinhole.pixels);
  }
  return checked;
}

}  // namespace voxweld
