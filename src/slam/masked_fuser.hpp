#pragma once

#include "engine/device.hpp"

namespace voxweld::slam {

/// Fuses frames again, without what moved in them.
class MaskedFuser {
 public:
  /// The map is of that device.
  void fuse(engine::Device& device, engine::Map& map, const FrameAtPose& posed,
            const MotionMask& mask, Change change) {
    if (mask.empty()) {
      map.fuse({&posed, 1}, change);
    } else {
      load(device, posed.frame, mask).fuse(map, to_affine(posed.camera_to_world), change);
    }
  }

  /// Gives a tracker that holds the frame, and is ready to fuse it.
  engine::Tracker& load(engine::Device& device, const CheckedFrame& frame, const MotionMask& mask) {
    if (device_ != &device) tracker_ = device.make_tracker();
    device_ = &device;
    tracker_->load_frame(frame);
    if (!mask.empty()) tracker_->mask_frame(mask);
    tracker_->readings();
    return *tracker_;
  }

 private:
  /// It keeps its device alive.
  std::unique_ptr<engine::Tracker> tracker_;
  const engine::Device* device_ = nullptr;
};

}  // namespace voxweld::slam
