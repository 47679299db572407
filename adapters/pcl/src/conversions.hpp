// Between Eigen's types, the engine's and the kernels'.
#pragma once

#include <Eigen/Geometry>
#include <voxweld/geometry.hpp>

#include "jobs.hpp"

namespace voxweld::pcl_kinfu {

using RowMajor4d = Eigen::Matrix<double, 4, 4, Eigen::RowMajor>;

/// Throws unless it is rigid.
inline Pose to_pose(const Eigen::Affine3f& pose) {
  // Eigen never reads an affine transform's last row, so clients may leave anything there.
  std::array<double, 16> rows{};
  RowMajor4d::Map(rows.data()).topRows<3>() = pose.affine().cast<double>();
  rows[15] = 1;
  return Pose::from_matrix(rows);
}

inline Eigen::Affine3f to_affine(const Pose& pose) {
  return Eigen::Affine3f(RowMajor4d::Map(pose.matrix().data()).cast<float>());
}

inline Float3 to_float3(const Eigen::Vector3f& v) { return {v.x(), v.y(), v.z()}; }

inline Rays rays_of(const Intrinsics& k, const Pose& pose) {
  const Eigen::Affine3f affine = to_affine(pose);
  const auto turned = [&](double x, double y, double z) {
    return to_float3(affine.linear() * Eigen::Vector3d(x, y, z).cast<float>());
  };
  return {to_float3(affine.translation()), turned(-k.cx / k.fx, -k.cy / k.fy, 1),
          turned(1 / k.fx, 0, 0), turned(0, 1 / k.fy, 0)};
}

/// The same memory, in the types that the kernels know.
template <class To, class From>
To* as(From* elements) {
  static_assert(sizeof(From) % sizeof(To) == 0 || sizeof(To) % sizeof(From) == 0);
  return reinterpret_cast<To*>(elements);
}

}  // namespace voxweld::pcl_kinfu
