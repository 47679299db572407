#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "voxweld/frame.hpp"

// How well two depth frames agree, once one is warped into the other.
namespace voxweld::scan_io {

inline constexpr std::size_t kSamplePoints = 256;

/// A frame's depth, thinned to a few thousand readings.
struct DepthSample {
  /// From a frame in host memory. Pixels of weight 0 have no reading.
  explicit DepthSample(const Frame& frame);

  int width = 0;
  int height = 0;
  Intrinsics intrinsics;
  /// Per metre, by rows; 0 where there is no reading.
  std::vector<float> inverse_depth;
  /// x/z, y/z and z of the readings that are warped. Any first few are spread over the image.
  std::vector<std::array<float, 3>> points;
  /// In metres; 0 without readings.
  double median_depth = 0;
};

/// A change to a sample's intrinsics.
struct LensChange {
  /// Of the focal lengths.
  double factor_x = 1;
  double factor_y = 1;
  /// Of the principal point, in focal lengths.
  double shift_x = 0;
  double shift_y = 0;

  static LensChange between(const Intrinsics& from, const Intrinsics& to) {
    return {to.fx / from.fx, to.fy / from.fy, (to.cx - from.cx) / from.fx,
            (to.cy - from.cy) / from.fy};
  }
  [[nodiscard]] Intrinsics applied_to(const Intrinsics& k) const {
    return {k.fx * factor_x, k.fy * factor_y, k.cx + k.fx * shift_x, k.cy + k.fy * shift_y};
  }
};

/// A warped point against the surface that the other frame sees along the same ray.
struct Match {
  /// By which share of the depth the point is nearer. Negative behind the surface.
  float lead;
  /// Turns a distance along z into one from the surface's plane.
  float facing;
  /// In the other camera's frame. The normal points away from it, and has any length.
  std::array<float, 3> point;
  std::array<float, 3> normal;
};

using Matches = std::array<Match, kSamplePoints>;

/// Those of the first `point_count` points that land on a surface, stored in `matches`.
std::span<const Match> warp(const DepthSample& from, const DepthSample& to, const Pose& motion,
                            const LensChange& lens, std::size_t point_count, Matches& matches);

struct Gap {
  /// The typical distance from one frame's points to the other's surface, as a share of the depth.
  /// The mean is geometric, so that it weighs fine errors and is not ruled by outliers.
  double size = 0;
  /// How far to trust it: 1, or less where the views have little in common.
  double weight = 0;
};

/// From up to `point_count` points each way. Only those in front of the surface count, since one
/// behind it may just be hidden. Nothing if the views hardly overlap.
std::optional<Gap> warp_gap(const DepthSample& a, const DepthSample& b, const Pose& a_to_b,
                            const LensChange& lens, std::size_t point_count);

}  // namespace voxweld::scan_io
