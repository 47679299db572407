#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/scan/camera_file.hpp"

// The layouts' JSON files as plain data, so that one source file includes the JSON library.
namespace voxweld::scan_io {

/// Open3D's, Replica's or RealSense's, or any with their names. Empty for other JSON.
CameraFile parse_json_camera(std::string_view text);

/// A number that the file lacks is NaN, and a path is empty.
struct TransformsFrame {
  std::string depth;
  std::string color;
  std::string mask;
  Intrinsics intrinsics;
  double width = 0;
  double height = 0;
  std::string camera_model;
  Distortion distortion;
  /// Of the depth.
  double metres_per_unit = 0;
  /// By rows, in OpenGL's axes.
  std::vector<double> matrix;
};

/// nerfstudio's transforms.json, with the global values copied to each frame that lacks its own.
std::vector<TransformsFrame> parse_transforms(std::string_view text);

}  // namespace voxweld::scan_io
