#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "io/scan/camera.hpp"
#include "io/scan/settings.hpp"

// One file of calibration.
namespace voxweld::scan_io {

struct CameraFile {
  /// Without a source. A file may hold one for each size of image.
  std::vector<Camera> depth = {};
  std::vector<Camera> color = {};
  /// Units a metre.
  std::optional<double> depth_scale = std::nullopt;
  /// It places the colour camera in a form that leaves the direction open.
  bool has_unread_extrinsics = false;

  [[nodiscard]] bool has_camera() const { return !depth.empty() || !color.empty(); }
};

/// Throws if what is there is damaged.
CameraFile cameras_in(const Settings& settings);

/// JSON, YAML, .npy, .npz or COLMAP's, by its name. Any other file is a matrix, a row of numbers,
/// or lines of `name: value`.
CameraFile parse_camera_file(std::string_view bytes, std::string_view name);

/// Whether text that gave no camera seems to describe one.
bool speaks_of_camera(std::string_view text);

}  // namespace voxweld::scan_io
