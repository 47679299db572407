#pragma once

#include "io/scan/check/warp.hpp"

namespace voxweld::scan_io {

/// The motion near `a_to_b` that brings the two samples together, by point-to-plane ICP. It keeps
/// what the surfaces leave open, such as a slide along a wall.
Pose align(const DepthSample& a, const DepthSample& b, Pose a_to_b, const LensChange& lens);

/// How far apart two motions put the sample's points: the median, as a share of their depth.
double displacement(const DepthSample& sample, const Pose& one, const Pose& other);

}  // namespace voxweld::scan_io
