#pragma once

#include <mutex>

#include "engine/device.hpp"
#include "engine/fair_mutex.hpp"
#include "engine/world.hpp"

namespace voxweld {

struct Volume::State {
  VolumeOptions options;
  Grid grid;
  std::shared_ptr<engine::Device> device;
  std::unique_ptr<engine::Map> map;
  std::string device_note;
  engine::World world{*device, *map, grid, options};
  /// Guards the device, and all that is on it.
  FairMutex mutex = {};
};

}  // namespace voxweld
