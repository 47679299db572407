#include "io/scan/camera.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/scan/files.hpp"
#include "io/scan/table.hpp"

namespace voxweld::scan_io {
namespace {

// Real lenses stay within 0.1. Intrinsics for half or twice the size are 0.25 or 0.5 off.
constexpr double kMaxOffCentre = 0.2;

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
  return {chosen->intrinsics, size, chosen->source};
}

Camera rescaled(const Camera& camera, Size size, Warnings& warnings) {
  if (camera.size == size) return camera;
  const double x_factor = static_cast<double>(size.width) / camera.size.width;
  const double y_factor = static_cast<double>(size.height) / camera.size.height;
  if ((size.width - size.height) * (camera.size.width - camera.size.height) < 0) {
    throw Error(misfit(camera, size) + ", which is turned the other way");
  }
  if (std::abs(x_factor / y_factor - 1) > 0.02) {
    warnings.push_back(compose(
        "the intrinsics are for {} and the images are {}, another shape; if they were cropped and "
        "not stretched, give {}",
        camera.size.text(), size.text(), option::kIntrinsics));
  }
  return {camera.intrinsics.scaled(x_factor, y_factor), size,
          compose("{}, rescaled from {}", camera.source, camera.size.text())};
}

}  // namespace voxweld::scan_io
