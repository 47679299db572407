#pragma once

#include "frame/ingest.hpp"
#include "map/block_map.hpp"

namespace voxweld {

/// The task bit after the frames' own. It carves with frame 0.
inline constexpr std::uint32_t kCarveTask = 1U << kPassFrames;

/// A frame at its pose.
struct PlacedFrame {
  Images images;
  GridPose pose;
  /// Takes grid units to (u z, v z, z).
  Affine3f image_from_grid;

  VOXWELD_INLINE static PlacedFrame from(const Images& images, const GridPose& pose) {
    return {images, pose, images.camera.projection() * pose.camera_from_grid};
  }
};

}  // namespace voxweld
