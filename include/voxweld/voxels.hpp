#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "voxweld/geometry.hpp"
#include "voxweld/kit/config.hpp"

namespace voxweld {

inline constexpr int kBlockSide = 8;
inline constexpr int kBlockVoxels = kBlockSide * kBlockSide * kBlockSide;
/// Block coordinates lie in [-kBlockLimit, kBlockLimit).
inline constexpr int kBlockLimit = 1 << 20;

/// The weight of one full observation.
inline constexpr int kFullWeight = 64;
/// A voxel takes no observation that would bring its weight past this.
inline constexpr int kMaxWeight = 65535 * kFullWeight;
/// The truncation distance, in the steps that Voxel::sum counts.
inline constexpr int kDistanceSteps = 511;

/// Voxels::world for poses that the caller gave, and where that is not known. Any other value
/// stands for the frame on which tracking began.
inline constexpr std::uint64_t kGivenWorld = 0;
inline constexpr std::uint64_t kUnknownWorld = 1;

/// Its signed distance is truncation * sum / (weight * kDistanceSteps), positive in free space.
/// Weight 0 means unobserved.
struct alignas(8) Voxel {
  std::int32_t sum = 0;
  std::int32_t weight = 0;

  bool operator==(const Voxel&) const = default;
};

/// A running mean, in 256ths of an 8-bit level. Weight 0 means no colour.
struct alignas(8) VoxelColor {
  std::uint16_t red = 0;
  std::uint16_t green = 0;
  std::uint16_t blue = 0;
  std::uint16_t weight = 0;

  bool operator==(const VoxelColor&) const = default;
};

enum class Occupancy : std::int8_t { unknown = -1, free = 0, occupied = 1 };

/// In the occupancy grid a Voxel's sum counts the frames that hit the cell. Its weight counts all
/// that saw it: so many for one that saw through the whole cell, and 1 for any other.
inline constexpr int kClearWeight = 16;
/// No number of clear views outvotes so many hits. Fewer yield to four clear views each.
inline constexpr int kSureHits = 3;

VOXWELD_HOST_DEVICE constexpr Occupancy occupancy_of(const Voxel& cell) {
  if (cell.weight == 0) return Occupancy::unknown;
  const bool is_hit = cell.sum >= kSureHits || cell.weight < 4 * kClearWeight * cell.sum;
  return is_hit ? Occupancy::occupied : Occupancy::free;
}

/// Laid out as the voxels are. Its cell size is 0 if the map keeps no free space.
struct OccupancyGrid {
  double cell_size = 0;
  std::vector<std::array<std::int32_t, 3>> blocks;
  std::vector<Voxel> cells;

  bool operator==(const OccupancyGrid&) const = default;
};

/// A map's whole content, exactly, on the host.
struct Voxels {
  double voxel_size = 0;
  double truncation = 0;
  /// Block coordinates. Exported blocks are sorted by z, y, x, and each has an observed voxel.
  std::vector<std::array<std::int32_t, 3>> blocks;
  /// kBlockVoxels for each block. Voxel (x, y, z) of a block is number x + 8 y + 64 z, and its
  /// centre lies at (8 block + (x, y, z) + 0.5) voxel_size.
  std::vector<Voxel> voxels;
  /// One for each voxel, or none.
  std::vector<VoxelColor> colors;
  /// A sparse set of camera-to-world poses that saw the map. Relocalisation starts from them.
  std::vector<Pose> viewpoints;
  /// Names the world frame.
  std::uint64_t world = kGivenWorld;
  /// Sorted fingerprints of the frames that Volume::remove can take out. Clear it if you change
  /// the voxels.
  std::vector<std::uint64_t> removable = {};
  OccupancyGrid free_space = {};
  /// As in VolumeOptions.
  std::array<double, 3> origin = {};

  bool operator==(const Voxels&) const = default;
};

}  // namespace voxweld
