#pragma once

#include <cstddef>
#include <filesystem>
#include <utility>
#include <vector>

#include "job/outputs.hpp"

// Runs that start from saved maps.
namespace voxweld::job {

struct MeshMapOptions {
  std::filesystem::path map;
  VolumeOptions volume;
  SurfaceOutputs surface;
};

struct MergeOptions {
  std::vector<std::filesystem::path> maps;
  std::filesystem::path output;
  /// Only its cap and same_world count.
  VolumeOptions volume;
};

struct Merge {
  std::size_t blocks = 0;
  /// The maps of another world frame, and what took each to the first map's.
  std::vector<std::pair<std::filesystem::path, Pose>> aligned;
};

/// Returns whether every output was written.
bool mesh_map(const MeshMapOptions& options, Observer& observer);
Merge merge_maps(const MergeOptions& options);

}  // namespace voxweld::job
