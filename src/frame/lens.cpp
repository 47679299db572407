#include "frame/lens.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <stdexcept>

namespace voxweld {
namespace {

// 75 degrees. A pinhole's image grows without bound towards 90.
constexpr double kMostSlope = 3.73;
// Past this many times the image's pixels, the view gives up some of its middle's resolution.
constexpr double kMostGrowth = 8;
constexpr int kMostSide = 16384;
constexpr int kStepsAlongAnEdge = 16;

double radial_factor(const Distortion& d, double slope) {
  if (d.fisheye) {
    const double angle = std::atan(slope);
    const double a2 = angle * angle;
    return slope == 0 ? 1
                      : angle / slope * (1 + a2 * (d.k1 + a2 * (d.k2 + a2 * (d.k3 + a2 * d.k4))));
  }
  const double r2 = slope * slope;
  return (1 + r2 * (d.k1 + r2 * (d.k2 + r2 * d.k3))) / (1 + r2 * (d.k4 + r2 * (d.k5 + r2 * d.k6)));
}

}  // namespace

PinholeView PinholeView::scaled(double x_factor, double y_factor) const {
  const auto side = [](double pixels) {
    return std::clamp(std::round(pixels), 1.0, 1.0 * kMostSide);
  };
  const double columns = side(width * x_factor);
  const double rows = side(height * y_factor);
  return {intrinsics.scaled(columns / width, rows / height), static_cast<int>(columns),
          static_cast<int>(rows)};
}

Lens::Lens(const char* name, const Distortion& distortion, const PinholeView& image)
    : distortion_(distortion), image_(image) {
  const auto [k1, k2, p1, p2, k3, k4, k5, k6, fisheye] = distortion;
  if (!std::isfinite(k1 + k2 + p1 + p2 + k3 + k4 + k5 + k6))
    throw std::invalid_argument(fmt::format("{} must be finite", name));
  if (fisheye && (p1 != 0 || p2 != 0 || k5 != 0 || k6 != 0))
    throw std::invalid_argument(fmt::format("{} is a fisheye's, which has only k1 to k4", name));
  double reach = -1;
  for (int step = 0; step < 1.5 * kMostSlope * kStepsPerSlope; ++step) {
    const double slope = step / kStepsPerSlope;
    const double factor = radial_factor(distortion, slope);
    if (!(slope * factor > reach)) break;
    reach = slope * factor;
    factors_.push_back(factor);
  }
  const Intrinsics& k = image.intrinsics;
  const bool folds = static_cast<double>(factors_.size()) < kMostSlope * kStepsPerSlope;
  if (folds && reach < std::min(image.width / k.fx, image.height / k.fy) / 4) {
    throw std::invalid_argument(
        fmt::format("{} folds the image over near its middle; check the terms' order", name));
  }
}

PinholeView Lens::view_within(bool is_widest) const {
  const auto [fx, fy, cx, cy] = image_.intrinsics;
  // The tangential terms are too small to matter here.
  const auto slopes_at = [&](double u, double v) {
    const double x = (u - cx) / fx;
    const double y = (v - cy) / fy;
    const double radius = std::max(std::hypot(x, y), 1e-9);
    const auto steps = std::views::iota(std::size_t{0}, factors_.size());
    const auto short_of_it = std::ranges::distance(
        steps.begin(), std::ranges::partition_point(steps, [&](std::size_t step) {
          return static_cast<double>(step) / kStepsPerSlope * factors_[step] < radius;
        }));
    const double stretch = static_cast<double>(short_of_it) / kStepsPerSlope / radius;
    return std::array{x * stretch, y * stretch};
  };
  // How far the left, top, right and bottom edges lie from the axis.
  std::array<double, 4> extents{};
  for (int edge = 0; edge < 4; ++edge) {
    const int axis = edge % 2;
    const double across = edge < 2 ? -0.5 : (axis == 0 ? image_.width : image_.height) - 0.5;
    for (int i = 0; i <= kStepsAlongAnEdge; ++i) {
      const double along = (axis == 0 ? image_.height : image_.width) * 1.0 * i / kStepsAlongAnEdge;
      const double extent =
          (axis == 0 ? slopes_at(across, along) : slopes_at(along, across))[axis] *
          (edge < 2 ? -1 : 1);
      if (i == 0 || (extent > extents[edge]) == is_widest) extents[edge] = extent;
    }
    extents[edge] = std::clamp(extents[edge], -kMostSlope, kMostSlope);
  }
  const auto [left, top, right, bottom] = extents;
  const auto side = [](double pixels) { return static_cast<int>(std::clamp(pixels, 1.0, 1e9)); };
  // A whole number of pixels from the image's own grid, so that a slight lens blurs little.
  const PinholeView view{{fx, fy, cx + std::floor(left * fx - cx), cy + std::floor(top * fy - cy)},
                         side((left + right) * fx + 1),
                         side((top + bottom) * fy + 1)};
  const double growth = 1.0 * view.width * view.height / image_.width / image_.height;
  const double shrink = std::min(std::sqrt(kMostGrowth / growth), 1.0);
  return view.scaled(shrink, shrink);
}

}  // namespace voxweld
