#pragma once

#include <span>
#include <vector>

#include "frame/checked_frame.hpp"
#include "fusion/change.hpp"
#include "map/voxels_check.hpp"
#include "voxweld/volume.hpp"

namespace voxweld {

/// Throws for the first frame or pose that a volume with these resolved options refuses.
inline std::vector<FrameAtPose> check_batch(std::span<const PosedFrame> frames,
                                            const VolumeOptions& options) {
  std::vector<FrameAtPose> checked;
  checked.reserve(frames.size());
  for (const auto& [frame, camera_to_world] : frames) {
    check_position(camera_to_world, {options.voxel_size, *options.truncation});
    checked.push_back({check_frame(frame, options), camera_to_world});
  }
  return checked;
}

}  // namespace voxweld
