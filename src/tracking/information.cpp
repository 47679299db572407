#include "tracking/information.hpp"

#include <Eigen/Geometry>

#include "tracking/cholesky.hpp"

namespace voxweld {

Information information_of(const float* hessian, const Affine3d& view_from_camera) {
  using Matrix6 = Eigen::Matrix<double, 6, 6>;
  const auto vector = [](const Vec3d& v) { return Eigen::Vector3d(v.x, v.y, v.z); };
  Eigen::Matrix3d rotation;
  rotation << vector(view_from_camera.x), vector(view_from_camera.y), vector(view_from_camera.z);
  // Takes a step in the camera's frame to the same step in the view's.
  Matrix6 adjoint;
  adjoint << rotation, Eigen::Matrix3d::Zero(),
      -rotation.colwise().cross(vector(view_from_camera.origin)), rotation;

  Matrix6 in_view;
  for (int i = 0; i < 6; ++i) {
    for (int j = 0; j <= i; ++j) in_view(i, j) = in_view(j, i) = hessian[Cholesky6::index(i, j)];
  }
  Information information;
  Matrix6::Map(information.data()) = adjoint.transpose() * in_view * adjoint;
  return information;
}

}  // namespace voxweld
