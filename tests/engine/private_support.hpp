// For the tests that use Device, Map and Tracker.
#pragma once

#include "engine/device.hpp"
#include "engine/support.hpp"

namespace voxweld::test {

inline constexpr AlignOptions kAlignOptions{.noise = {0.008F, 0.003F}};

inline std::vector<FrameAtPose> checked(std::span<const PosedFrame> frames) {
  std::vector<FrameAtPose> all;
  for (const PosedFrame& posed : frames) {
    all.push_back({check_frame(posed.frame, {}), posed.camera_to_world});
  }
  return all;
}

class OnSharedDevice : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (!IsSkipped()) device = engine::open_device(engine::choose_device(GetParam()).name, 2);
  }

  [[nodiscard]] std::unique_ptr<engine::Map> map_of(std::span<const PosedFrame> frames,
                                                    double voxel_size = 0.03) const {
    auto map = device->make_map({{voxel_size, 4 * voxel_size}, 64});
    map->fuse(checked(frames), Change::add);
    return map;
  }

  std::shared_ptr<engine::Device> device;
};

}  // namespace voxweld::test
