#include <fmt/core.h>

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "voxweld/geometry.hpp"

namespace voxweld {
namespace {

using Rotation = Eigen::Matrix<double, 3, 3, Eigen::RowMajor>;
using Vector = Eigen::Vector3d;

// Files print rotations with as few as three decimals.
constexpr double kRigidTolerance = 0.01;
// Below this a rotation is kept as it is, so that a pose survives a trip through its matrix.
constexpr double kRoundingError = 1e-13;

template <std::size_t N>
void require_finite(const std::array<double, N>& values) {
  if (!std::all_of(values.begin(), values.end(), [](double v) { return std::isfinite(v); })) {
    throw std::invalid_argument("the pose is not finite");
  }
}

double distance_from_orthonormal(const Rotation& rotation) {
  return (rotation.transpose() * rotation - Rotation::Identity()).cwiseAbs().maxCoeff();
}

// Björck's iteration, which converges on the nearest rotation.
Rotation orthonormalised(Rotation rotation) {
  while (distance_from_orthonormal(rotation) > kRoundingError) {
    rotation = rotation * (1.5 * Rotation::Identity() - 0.5 * rotation.transpose() * rotation);
  }
  return rotation;
}

}  // namespace

Pose Pose::from_matrix(const std::array<double, 16>& rows) {
  require_finite(rows);
  const Eigen::Map<const Eigen::Matrix<double, 4, 4, Eigen::RowMajor>> matrix(rows.data());
  const auto is_last_row = [](const Eigen::Vector4d& row) {
    return (row - Eigen::Vector4d::UnitW()).cwiseAbs().maxCoeff() < 1e-5;
  };
  if (!is_last_row(matrix.row(3))) {
    throw std::invalid_argument(fmt::format(
        "the pose's last row is {:g} {:g} {:g} {:g}, not 0 0 0 1{}", rows[12], rows[13], rows[14],
        rows[15], is_last_row(matrix.col(3)) ? ": the matrix is transposed" : ""));
  }
  const Rotation rotation = matrix.topLeftCorner<3, 3>();
  if (!(distance_from_orthonormal(rotation) <= kRigidTolerance)) {
    throw std::invalid_argument(fmt::format(
        "the pose is not rigid: it scales or shears (its axes have lengths {:g}, {:g} and {:g})",
        rotation.col(0).norm(), rotation.col(1).norm(), rotation.col(2).norm()));
  }
  if (rotation.determinant() < 0) {
    throw std::invalid_argument("the pose is not rigid: it mirrors (its determinant is -1)");
  }
  Pose pose;
  Rotation::Map(pose.rotation_.data()) = orthonormalised(rotation);
  pose.translation_ = {rows[3], rows[7], rows[11]};
  return pose;
}

Pose Pose::from_quaternion(const std::array<double, 3>& translation,
                           const std::array<double, 4>& xyzw) {
  require_finite(translation);
  require_finite(xyzw);
  const Eigen::Quaterniond quaternion(xyzw.data());
  if (std::abs(quaternion.norm() - 1) > kRigidTolerance) {
    throw std::invalid_argument(
        fmt::format("the pose's quaternion has length {:g}, not 1", quaternion.norm()));
  }
  Pose pose;
  Rotation::Map(pose.rotation_.data()) = quaternion.normalized().toRotationMatrix();
  pose.translation_ = translation;
  return pose;
}

Pose Pose::from_rotation_vector(const std::array<double, 3>& translation,
                                const std::array<double, 3>& rotation) {
  const Vector vector(rotation.data());
  const Eigen::Quaterniond q(Eigen::AngleAxisd(vector.norm(), vector.normalized()));
  return from_quaternion(translation, {q.x(), q.y(), q.z(), q.w()});
}

std::array<double, 16> Pose::matrix() const {
  const auto& r = rotation_;
  const auto& t = translation_;
  return {r[0], r[1], r[2], t[0], r[3], r[4], r[5], t[1], r[6], r[7], r[8], t[2], 0, 0, 0, 1};
}

std::array<double, 4> Pose::quaternion() const {
  const Eigen::Quaterniond q(Rotation::Map(rotation_.data()));
  const double sign = q.w() < 0 ? -1 : 1;
  return {sign * q.x(), sign * q.y(), sign * q.z(), sign * q.w()};
}

std::array<double, 3> Pose::rotation_vector() const {
  const Eigen::AngleAxisd rotation(Eigen::Quaterniond(quaternion().data()));
  const Vector vector = rotation.angle() * rotation.axis();
  return {vector.x(), vector.y(), vector.z()};
}

Pose Pose::inverse() const {
  Pose inverse;
  const Rotation back = Rotation::Map(rotation_.data()).transpose();
  Rotation::Map(inverse.rotation_.data()) = back;
  Vector::Map(inverse.translation_.data()) = -back * Vector(translation_.data());
  return inverse;
}

Pose Pose::operator*(const Pose& first) const {
  Pose both;
  Rotation::Map(both.rotation_.data()) =
      orthonormalised(Rotation::Map(rotation_.data()) * Rotation::Map(first.rotation_.data()));
  both.translation_ = *this * first.translation_;
  return both;
}

std::array<double, 3> Pose::operator*(const std::array<double, 3>& point) const {
  const Vector moved =
      Rotation::Map(rotation_.data()) * Vector(point.data()) + Vector(translation_.data());
  return {moved.x(), moved.y(), moved.z()};
}

}  // namespace voxweld
