#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "io/scan/camera.hpp"
#include "io/scan/check/depth_fit.hpp"
#include "io/scan/image.hpp"
#include "io/scan/listing.hpp"
#include "voxweld/frame.hpp"

namespace voxweld::scan_io {

/// One frame's images.
struct Pixels {
  Image depth;
  Image color;
  Image weight;
  /// Of a cloud that has enough points.
  std::optional<Intrinsics> fitted_intrinsics;
  Image aligned_depth;
  std::shared_ptr<const void> rectified;
};

/// Memory that one thread reuses from frame to frame.
struct Scratch {
  std::string file;
  std::string unpacked;
  Image image;
};

/// Reads the frames of a listing. Once it is set up, any number of threads may share it.
struct FrameReader {
  Listing listing;
  /// Paths in messages are relative to this one.
  std::string folder;
  bool wants_color = true;
  bool wants_masks = true;
  bool allows_8_bit_depth = false;
  bool fits_intrinsics = true;

  Camera camera;
  std::optional<Camera> color_camera;
  PixelType depth_type = PixelType::uint16;
  double depth_scale = 0;
  /// For each frame, or for none. Their shifts are in the depth's own units.
  std::vector<std::optional<DepthFit>> fits;

  [[nodiscard]] std::string relative(const std::string& path) const;

  /// Fills the depth, and whatever else its file holds. Errors do not name that file.
  void read_depth(std::size_t position, Pixels& pixels, Scratch& scratch) const;
  /// Does nothing for a frame that has no colour file.
  void read_color(std::size_t position, Pixels& pixels, Scratch& scratch) const;

  /// The frame that these pixels are, aligned and rectified. Throws Error if it is unusable.
  Frame frame_of(std::size_t position, Pixels& pixels, bool with_color = false) const;
  /// Reads its depth and weights first.
  Frame read_geometry(std::size_t position, Pixels& pixels, Scratch& scratch) const;

  /// Throws Error if the frame is unusable. If only its colour is, says why in `color_problem`.
  Frame read(std::size_t position, Pixels& pixels, Scratch& scratch, Message& color_problem) const;
};

}  // namespace voxweld::scan_io
