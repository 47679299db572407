#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/scan/camera.hpp"

// The layouts' JSON files as plain data, so that one source file includes the JSON library.
namespace voxweld::scan_io {

struct JsonCamera {
  Camera camera;
  std::optional<double> depth_scale;
};

/// Open3D's or Replica's camera, without a source. Nothing for JSON that describes no camera.
std::optional<JsonCamera> parse_json_camera(std::string_view text);

/// A number that the file lacks is NaN, and a path is empty.
struct TransformsFrame {
  std::string depth;
  std::string color;
  std::string mask;
  Intrinsics intrinsics;
  double width = 0;
  double height = 0;
  std::string camera_model;
  bool has_distortion = false;
  /// By rows, in OpenGL's axes.
  std::vector<double> matrix;
};

/// nerfstudio's transforms.json, with the global values copied to each frame that lacks its own.
std::vector<TransformsFrame> parse_transforms(std::string_view text);

}  // namespace voxweld::scan_io
