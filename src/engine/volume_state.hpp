#pragma once

#include <mutex>

#include "engine/backend.hpp"
#include "map/grid.hpp"
#include "map/viewpoints.hpp"

namespace voxweld {

struct Volume::State {
  VolumeOptions options;
  Grid grid;
  std::unique_ptr<Backend> backend;
  Viewpoints viewpoints;
  /// Guards the back end and the viewpoints.
  std::mutex mutex = {};
};

}  // namespace voxweld
