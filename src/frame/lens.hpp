// The lens models of Brown and Conrady, and of Kannala and Brandt (2006), as OpenCV states them.
#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "voxweld/geometry.hpp"

namespace voxweld {

struct PinholeView {
  Intrinsics intrinsics;
  int width = 0;
  int height = 0;

  /// By about these factors, within the limits of an image.
  [[nodiscard]] PinholeView scaled(double x_factor, double y_factor) const;
};

/// A ray's *slopes* are its x/z and y/z.
class Lens {
 public:
  /// Throws std::invalid_argument, with that name for the distortion.
  Lens(const char* name, const Distortion& distortion, const PinholeView& image);

  /// It holds all that the image shows, as far as a pinhole can.
  [[nodiscard]] PinholeView widest_view() const { return view_within(true); }
  /// All of it is in the image.
  [[nodiscard]] PinholeView full_view() const { return view_within(false); }

  /// Calls `visit(index, u, v)` for each of the view's pixels that the image shows at (u, v).
  template <class Visit>
  void for_each_source(const PinholeView& view, Visit visit) const {
    const auto [fx, fy, cx, cy] = image_.intrinsics;
    const auto [p1, p2] = std::pair(distortion_.p1, distortion_.p2);
    for (int row = 0; row < view.height; ++row) {
      const double y = (row - view.intrinsics.cy) / view.intrinsics.fy;
      for (int column = 0; column < view.width; ++column) {
        const double x = (column - view.intrinsics.cx) / view.intrinsics.fx;
        const double r2 = x * x + y * y;
        const double step = std::sqrt(r2) * kStepsPerSlope;
        const auto whole = static_cast<std::size_t>(step);
        if (whole + 1 >= factors_.size()) continue;
        const double factor = factors_[whole] + (step - static_cast<double>(whole)) *
                                                    (factors_[whole + 1] - factors_[whole]);
        const double u = fx * (x * factor + 2 * p1 * x * y + p2 * (r2 + 2 * x * x)) + cx;
        const double v = fy * (y * factor + 2 * p2 * x * y + p1 * (r2 + 2 * y * y)) + cy;
        if (u >= -0.5 && v >= -0.5 && u < image_.width - 0.5 && v < image_.height - 0.5) {
          visit(static_cast<std::size_t>(row) * view.width + column, static_cast<float>(u),
                static_cast<float>(v));
        }
      }
    }
  }

 private:
  static constexpr double kStepsPerSlope = 256;

  [[nodiscard]] PinholeView view_within(bool is_widest) const;

  Distortion distortion_;
  PinholeView image_;
  /// By which the lens multiplies the slopes, for each step of their length. They end where the
  /// polynomial folds back, as it often does just past the image's corners.
  std::vector<double> factors_;
};

}  // namespace voxweld
