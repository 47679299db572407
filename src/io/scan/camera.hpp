#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/message.hpp"
#include "io/scan/files.hpp"
#include "io/scan/image.hpp"
#include "voxweld/geometry.hpp"

namespace voxweld::scan_io {

using Warnings = std::vector<Message>;

inline constexpr Size kVga{640, 480};

/// Why intrinsics may not be the images' own. Only the check can dispel it.
struct Doubt {
  Message cause;
  /// What they would be, if the doubt is right.
  Intrinsics rival;
};

struct Camera {
  Intrinsics intrinsics;
  /// The images that the intrinsics are for; 0x0 where the source does not say.
  Size size;
  Message source;
  Distortion distortion = {};
  std::optional<Doubt> doubt = std::nullopt;
  /// Of a colour camera.
  Pose from_depth = {};
};

/// As "fx,fy,cx,cy".
std::string to_text(const Intrinsics& intrinsics);
/// Finite, with positive focal lengths.
bool is_valid(const Intrinsics& intrinsics);
/// Whether their widths and heights are in one ratio, to within 2%.
bool same_shape(Size a, Size b);
/// Within 0.1%.
bool agree(double a, double b);
bool agree(const Intrinsics& a, const Intrinsics& b);
/// How far the principal point is from the image's centre, as a share of its width or height.
double off_centre(const Intrinsics& intrinsics, Size size);
/// By the stated size if there is one, else by the principal point.
bool fits(const Camera& camera, Size size);

/// From a 3x3, 3x4 or 4x4 matrix by rows, or from fx, fy, cx and cy.
Intrinsics intrinsics_from_numbers(const std::vector<double>& numbers);
Camera read_camera_matrix(const std::string& path);

/// The one camera among these that fits the image. Throws if none does, or several differ.
Camera choose_camera(const std::vector<Camera>& candidates, Size size, Warnings& warnings);
/// The same view in an image of another size. Throws if one is upright and the other is not.
Camera rescaled(const Camera& camera, Size size);

inline const Names kFisheyeWords = {"fisheye", "equidistant", "kannala"};
/// By the name of a lens model, in lower case. Throws for one that is neither OpenCV's nor that.
bool is_fisheye(std::string_view model);
/// From any number of them, in the order of OpenCV's model of that kind.
Distortion distortion_from_terms(std::vector<double> terms, bool fisheye);

/// From metres a unit, without the rounding error of a decimal fraction's inverse.
double units_per_metre(double metres_per_unit);

}  // namespace voxweld::scan_io
