#pragma once

#include <string_view>

// Each feeds bytes to a family of parsers. An Error is the right answer to bad input; any other
// exception, or a result that breaks its parser's promises, escapes as a finding.
// Each returns how many parsers accepted the input.
namespace voxweld::fuzz {

/// Tables, poses, camera matrices, frame lists, odometry and the names of frames.
int text(std::string_view bytes);
/// Open3D's and Replica's cameras, and transforms.json.
int json(std::string_view bytes);
/// NumPy arrays, the plain PNGs' decoder, and the code round libpng and libjpeg.
int image(std::string_view bytes);
int yaml(std::string_view bytes);
int colmap(std::string_view bytes);
int sens(std::string_view bytes);
int pcd(std::string_view bytes);
/// PLY, and the measuring of what it holds.
int ply(std::string_view bytes);

}  // namespace voxweld::fuzz
