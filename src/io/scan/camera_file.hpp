#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "io/scan/camera.hpp"

// One file of calibration.
namespace voxweld::scan_io {

struct CameraFile {
  /// Without a source.
  std::optional<Camera> camera;
  /// Units a metre.
  std::optional<double> depth_scale;
};

/// The numbers that a file gives under a name in lower case; none if it lacks that name.
using Settings = std::function<std::vector<double>(std::string_view name)>;

/// From the names that calibration tools use. Throws if what is there is damaged.
CameraFile camera_from_settings(const Settings& settings);

/// JSON or .npy by the name's extension. Any other file is a matrix, a row of numbers, or lines of
/// `name: value`.
CameraFile parse_camera_file(std::string_view bytes, std::string_view name);

/// Whether text that gave no camera seems to describe one.
bool speaks_of_camera(std::string_view text);

}  // namespace voxweld::scan_io
