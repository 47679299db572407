#pragma once

#include <mutex>

#include "pipeline/backend.hpp"
#include "volume/grid.hpp"
#include "volume/viewpoints.hpp"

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
