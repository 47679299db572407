#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "io/scan/camera.hpp"
#include "io/scan/settings.hpp"

// The layouts' JSON files as plain data, so that one source file includes the JSON library.
namespace voxweld::scan_io {

/// A number that the file lacks is NaN, and a path is empty.
struct TransformsFrame {
  std::string depth;
  std::string color;
  std::string mask;
  Intrinsics intrinsics;
  double width = 0;
  double height = 0;
  /// Across and down, in radians.
  std::array<double, 2> field_of_view{};
  std::string camera_model;
  /// k1, k2, k3, k4, p1 and p2, or 0.
  Numbers distortion;
  /// Of the depth.
  double metres_per_unit = 0;
  /// By rows, in OpenGL's axes.
  std::vector<double> matrix;
};

/// nerfstudio's or instant-ngp's transforms.json, with the global values copied to each frame that
/// lacks its own.
std::vector<TransformsFrame> parse_transforms(std::string_view text);

}  // namespace voxweld::scan_io
