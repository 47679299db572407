#pragma once

#include <filesystem>
#include <optional>

#include "voxweld/model.hpp"

namespace voxweld {

struct FloorPlanOptions {
  /// The heights above the floor between which a thing is in the way.
  double min_height = 0.15;
  double max_height = 1.2;
  /// These two are as in ModelOptions.
  Pose transform = {};
  std::optional<Up> up = std::nullopt;
};

/// Writes the volume's free space as the map that ROS's map server loads: a .yaml file, with
/// NAME.pgm beside it. A frame with z up keeps its x and y; any other is turned upright. Returns
/// what takes that frame to the plan's.
Pose save_floor_plan(const Volume& volume, const std::filesystem::path& file,
                     const FloorPlanOptions& options = {});

}  // namespace voxweld
