#pragma once

#include <mutex>

#include "engine/device.hpp"
#include "engine/fair_mutex.hpp"
#include "engine/world.hpp"
#include "voxweld/error.hpp"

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
  /// A Slam fuses its map anew, and anything else that was added would be lost.
  bool has_slam = false;

  [[nodiscard]] std::unique_lock<FairMutex> lock_to_change() {
    std::unique_lock lock(mutex);
    if (has_slam) throw Error("a Slam is building this volume; call its finish() first");
    return lock;
  }
};

}  // namespace voxweld
