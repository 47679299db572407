#pragma once

#include <array>

#include "core/vector.hpp"

namespace voxweld {

/// The 6x6 matrix H, by rows, for which moving the camera by a small d adds d' H d to the cost.
/// d is a rotation vector and then a translation, both in the camera's own frame.
using Information = std::array<double, 36>;

/// From the solver's Hessian: a lower triangle, for steps in the frame of the map's view.
Information information_of(const float* hessian, const Affine3d& view_from_camera);

}  // namespace voxweld
