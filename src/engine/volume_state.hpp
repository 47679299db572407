#pragma once

#include <mutex>

#include "engine/device.hpp"

namespace voxweld {

struct Volume::State {
  VolumeOptions options;
  Grid grid;
  std::shared_ptr<engine::Device> device;
  std::unique_ptr<engine::Map> map;
  /// Guards the device, and all that is on it.
  std::mutex mutex = {};
};

}  // namespace voxweld
