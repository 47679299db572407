#include "io/scan/camera.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/scan/files.hpp"
#include "io/scan/table.hpp"

namespace voxweld::scan_io {
namespace {

// Real lenses stay within the first. Intrinsics for half or twice the size are 0.25 or 0.5 off.
constexpr double kUsualOffCentre = 0.1;
constexpr double kMaxOffCentre = 0.2;
// In focal lengths: a centimetre at a metre, in the image's corners.
constexpr double kHarmlessBend = 0.01;

std::string misfit(const Camera& camera, Size size) {
  const std::string reason = camera.size == Size{} ? "their principal point is far from the centre"
                                                   : "they are for " + camera.size.text();
  return fmt::format("the intrinsics from {} ({}) do not fit the {} images: {}", camera.source,
                     to_text(camera.intrinsics), size.text(), reason);
}

}  // namespace

std::string to_text(const Intrinsics& intrinsics) {
  const auto [fx, fy, cx, cy] = intrinsics;
  return fmt::format("{:g},{:g},{:g},{:g}", fx, fy, cx, cy);
}

bool is_valid(const Intrinsics& intrinsics) {
  const auto [fx, fy, cx, cy] = intrinsics;
  return fx > 0 && fy > 0 && std::isfinite(fx + fy + cx + cy);
}

bool same_shape(Size a, Size b) {
  return std::abs(1.0 * a.width * b.height / a.height / b.width - 1) <= 0.02;
}

bool agree(double a, double b) {
  return std::abs(a - b) <= 0.001 * std::max(std::abs(a), std::abs(b));
}

bool agree(const Intrinsics& a, const Intrinsics& b) {
  return agree(a.fx, b.fx) && agree(a.fy, b.fy) && agree(a.cx, b.cx) && agree(a.cy, b.cy);
}

double off_centre(const Intrinsics& intrinsics, Size size) {
  return std::max(std::abs((intrinsics.cx + 0.5) / size.width - 0.5),
                  std::abs((intrinsics.cy + 0.5) / size.height - 0.5));
}

bool fits(const Camera& camera, Size size) {
  if (camera.size == Size{}) return off_centre(camera.intrinsics, size) <= kMaxOffCentre;
  return camera.size == size;
}

Intrinsics intrinsics_from_numbers(const std::vector<double>& numbers) {
  Intrinsics intrinsics;
  const std::size_t count = numbers.size();
  if (count == 4) {
    intrinsics = {numbers[0], numbers[1], numbers[2], numbers[3]};
  } else if (count == 9 || count == 12 || count == 16) {
    const auto at = [&](std::size_t row, std::size_t column) {
      return numbers[row * (count == 9 ? 3 : 4) + column];
    };
    if (at(1, 0) != 0 || at(2, 0) != 0 || at(2, 1) != 0 || at(2, 2) != 1) {
      throw Error("the matrix is not of the form fx 0 cx, 0 fy cy, 0 0 1; is it transposed?");
    }
    intrinsics = {at(0, 0), at(1, 1), at(0, 2), at(1, 2)};
  } else {
    throw Error(fmt::format("it has {} numbers, where a camera matrix has 9 or 16", count));
  }
  if (!is_valid(intrinsics)) {
    throw Error(fmt::format("the intrinsics {} are not finite with positive focal lengths",
                            to_text(intrinsics)));
  }
  return intrinsics;
}

Camera read_camera_matrix(const std::string& path) {
  const auto parse = [](std::string_view text) {
    return intrinsics_from_numbers(parse_table(text).numbers());
  };
  return {parse_file(path, parse), {}, file_name(path)};
}

Camera choose_camera(const std::vector<Camera>& candidates, Size size, Warnings& warnings) {
  if (candidates.empty()) throw Error("the scan has no intrinsics");
  const auto fits_image = [&](const Camera& camera) { return fits(camera, size); };
  const auto chosen = std::find_if(candidates.begin(), candidates.end(), fits_image);
  if (chosen == candidates.end()) throw Error(misfit(candidates[0], size));
  for (const Camera& other : candidates) {
    if (!fits_image(other)) {
      warnings.push_back(misfit(other, size) + ", so they are ignored");
    } else if (!agree(other.intrinsics, chosen->intrinsics)) {
      throw Error(fmt::format("the intrinsics in {} ({}) and in {} ({}) both fit, and differ",
                              chosen->source, to_text(chosen->intrinsics), other.source,
                              to_text(other.intrinsics)));
    }
  }
  Camera camera = *chosen;
  if (camera.size == Size{} && off_centre(camera.intrinsics, size) > kUsualOffCentre) {
    const auto [fx, fy, cx, cy] = camera.intrinsics;
    camera.doubt = {
        compose("the principal point in {} ({:g}, {:g}) is far from the centre of the {} "
                "images, so it may be for another size",
                camera.source, cx, cy, size.text()),
        {fx, fy, (size.width - 1) / 2.0, (size.height - 1) / 2.0}};
  }
  camera.size = size;
  return camera;
}

Camera rescaled(const Camera& camera, Size size) {
  if (camera.size == size) return camera;
  const double x_factor = static_cast<double>(size.width) / camera.size.width;
  const double y_factor = static_cast<double>(size.height) / camera.size.height;
  if ((size.width - size.height) * (camera.size.width - camera.size.height) < 0) {
    throw Error(misfit(camera, size) + ", which is turned the other way");
  }
  Camera resized{camera.intrinsics.scaled(x_factor, y_factor), size,
                 compose("{}, rescaled from {}", camera.source, camera.size.text()),
                 camera.distortion, camera.doubt};
  if (resized.doubt) resized.doubt->rival = resized.doubt->rival.scaled(x_factor, y_factor);
  if (!same_shape(size, camera.size)) {
    const double factor = std::max(x_factor, y_factor);
    resized.doubt = {compose("the intrinsics in {} are for {}, and the {} images may be cropped "
                             "and not stretched",
                             camera.source, camera.size.text(), size.text()),
                     {camera.intrinsics.fx * factor, camera.intrinsics.fy * factor,
                      resized.intrinsics.cx, resized.intrinsics.cy}};
  }
  return resized;
}

void require_pinhole(const Camera& camera) {
  const auto [k1, k2, p1, p2, k3] = camera.distortion;
  const double x = camera.size.width / (2 * camera.intrinsics.fx);
  const double y = camera.size.height / (2 * camera.intrinsics.fy);
  double bend = 0;
  // Terms of opposite signs may cancel in the corner alone.
  for (const double share : {0.6, 0.8, 1.0}) {
    const double r = share * std::hypot(x, y);
    const double r2 = r * r;
    bend =
        std::max(bend, r * std::abs(r2 * (k1 + r2 * (k2 + r2 * k3))) + 3 * r2 * std::hypot(p1, p2));
  }
  if (bend > kHarmlessBend) {
    throw Error(
        compose("the lens distortion in {} moves pixels by up to {:.0f}, and is not undone; "
                "undistort the images, or take them for a pinhole's with {} {}",
                camera.source, bend * camera.intrinsics.fx, option::kIntrinsics,
                to_text(camera.intrinsics)));
  }
}

double units_per_metre(double metres_per_unit) {
  const double inverse = 1 / metres_per_unit;
  return std::abs(inverse - std::round(inverse)) < 1e-6 * inverse ? std::round(inverse) : inverse;
}

}  // namespace voxweld::scan_io
