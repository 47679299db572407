#pragma once

#include <cstddef>
#include <filesystem>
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

/// Returns whether every output was written.
bool mesh_map(const MeshMapOptions& options, Observer& observer);
/// Returns the merged map's block count.
std::size_t merge_maps(const MergeOptions& options);

}  // namespace voxweld::job
