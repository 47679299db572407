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
  Camera resized{camera.intrinsics.scaled(x_factor, y_factor),
                 size,
                 compose("{}, rescaled from {}", camera.source, camera.size.text()),
                 camera.distortion,
                 camera.doubt,
                 camera.from_depth};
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

bool is_fisheye(std::string_view model) {
  const bool fisheye = mentions(model, kFisheyeWords) || model == "equi";
  const bool is_plain =
      model.empty() || mentions(model, {"pinhole", "perspective", "opencv", "plumb", "brown",
                                        "rational", "radtan", "radial", "none"});
  if ((fisheye || is_plain) && !mentions(model, {"prism"})) return fisheye;
  throw Error(fmt::format("the lens model {} is not read; undistort the images", quote(model)));
}

Distortion distortion_from_terms(std::vector<double> terms, bool fisheye) {
  const std::size_t count = fisheye ? 4 : 8;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (!std::isfinite(terms[i])) throw Error("a term of the distortion is not a finite number");
    if (i >= count && terms[i] != 0)
      throw Error(fmt::format("the distortion has terms past the {} that are read", count));
  }
  terms.resize(count);
  const std::vector<double>& t = terms;
  return fisheye ? Distortion{.k1 = t[0], .k2 = t[1], .k3 = t[2], .k4 = t[3], .fisheye = true}
                 : Distortion{t[0], t[1], t[2], t[3], t[4], t[5], t[6], t[7]};
}

double units_per_metre(double metres_per_unit) {
  const double inverse = 1 / metres_per_unit;
  return std::abs(inverse - std::round(inverse)) < 1e-6 * inverse ? std::round(inverse) : inverse;
}

}  // namespace voxweld::scan_io
