#pragma once

#include "core/camera.hpp"
#include "voxweld/frame.hpp"
#include "voxweld/volume.hpp"

namespace voxweld {

/// A frame that has been checked, with its defaults filled in.
struct CheckedFrame {
  ImageView depth;
  ImageView weight;
  ImageView color;
  Pinhole camera;
  /// Takes (u z, v z, z) in the depth image to the same in the colour image.
  Affine3f color_from_depth;
  /// Whether the colour image shows the depth image's own rays, so that no calibration comes
  /// between the two.
  bool color_is_registered;
  /// Whether the colour is the depth camera's own, at the same size.
  bool color_has_same_pixels;
  float units_per_metre;
  float min_depth;
  float max_depth;
  /// Past max_depth and up to here, readings are kept where they form a smooth surface.
  float max_smooth_depth;
  /// The greatest second difference of depth on such a surface.
  float max_roughness;
  void* cuda_stream;
  std::optional<double> timestamp;
};

/// The farthest reading or rendered surface, in voxels. Floats still resolve a voxel there.
inline constexpr int kMaxRangeVoxels = 1 << 15;

/// Throws std::invalid_argument, naming what is wrong. It heeds no distortion: rectify() first.
CheckedFrame check_frame(const Frame& frame, const VolumeOptions& options);

void check_image_size(const char* name, int width, int height);
void check_intrinsics(const char* name, const Intrinsics& intrinsics, int width, int height);

}  // namespace voxweld
