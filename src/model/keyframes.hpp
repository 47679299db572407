#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "map/viewpoints.hpp"
#include "model/raster.hpp"
#include "voxweld/model.hpp"

namespace voxweld {
namespace model {

/// A photograph. Geometry is tested on a coarse grid of cells over it.
struct Keyframe {
  Pose camera_to_world;
  /// Takes a point in the depth camera's frame to (u z, v z, z), in cells.
  Affine3f cells_from_camera;
  int width = 0;
  int height = 0;
  int cell_side = 0;
  /// From about 1, if it is blurred over a cell, to 4.
  float sharpness = 0;
  std::vector<unsigned char> jpeg;
  /// The nearest reading in each cell: infinite if there is none, and 0 where it is masked.
  Raster<float> readings;

  [[nodiscard]] Raster<Color> decode() const;
};

}  // namespace model

struct Keyframes::State {
  VolumeOptions options;
  std::mutex mutex = {};
  std::map<PoseCell::Index, model::Keyframe> cells = {};
};

}  // namespace voxweld
