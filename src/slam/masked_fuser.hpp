#pragma once

#include "engine/fair_mutex.hpp"
#include "engine/world.hpp"

namespace voxweld::slam {

/// The parts of a volume.
struct Target {
  engine::Device& device;
  engine::Map& map;
  engine::World& world;
  /// Guards the others.
  FairMutex& mutex;

  template <class State>
  static Target of(State& volume) {
    return {*volume.device, *volume.map, volume.world, volume.mutex};
  }
};

/// Fuses tracked frames without what moved in them. Its caller holds the target's mutex.
class MaskedFuser {
 public:
  /// The first frame of a map settles its world.
  void add(const Target& target, const FrameAtPose& posed, const MotionMask& mask, Change change,
           bool has_odometry) {
    const bool begins_map = target.map.block_count() == 0;
    fuse(target, posed, mask, change);
    if (begins_map) target.world.begin_tracking(has_odometry);
  }

  void remove(const Target& target, const FrameAtPose& posed, const MotionMask& mask) {
    fuse(target, posed, mask, Change::remove);
  }

 private:
  void fuse(const Target& target, const FrameAtPose& posed, const MotionMask& mask, Change change) {
    if (mask.empty()) {
      target.map.fuse({&posed, 1}, change);
      return;
    }
    if (device_ != &target.device) tracker_ = target.device.make_tracker();
    device_ = &target.device;
    tracker_->load_frame(posed.frame);
    tracker_->mask_frame(mask);
    tracker_->readings();
    tracker_->fuse(target.map, to_affine(posed.camera_to_world), change);
  }

  /// It keeps its device alive.
  std::unique_ptr<engine::Tracker> tracker_;
  const engine::Device* device_ = nullptr;
};

}  // namespace voxweld::slam
