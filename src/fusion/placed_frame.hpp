#pragma once

#include "frame/ingest.hpp"
#include "map/grid.hpp"

namespace voxweld {

/// One pass fuses up to this many frames. Task bit n is frame n, and the next bit carves with
/// frame 0.
inline constexpr int kPassFrames = 16;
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
