#include "io/output/trajectory.hpp"

#include <fmt/core.h>

#include <Eigen/LU>
#include <Eigen/SVD>
#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

#include "io/output/whole_file.hpp"

namespace voxweld::io {
namespace {

std::vector<Eigen::Vector3d> centred_positions(std::span<const Pose> path) {
  std::vector<Eigen::Vector3d> positions;
  Eigen::Vector3d sum = Eigen::Vector3d::Zero();
  for (const Pose& pose : path) sum += positions.emplace_back(pose.translation().data());
  for (Eigen::Vector3d& position : positions) position -= sum / static_cast<double>(path.size());
  return positions;
}

}  // namespace

void write_trajectory(const std::filesystem::path& file, std::span<const StampedPose> path) {
  std::string text;
  for (const StampedPose& entry : path) {
    const auto [x, y, z] = entry.camera_to_world.translation();
    const auto [qx, qy, qz, qw] = entry.camera_to_world.quaternion();
    text += fmt::format("{} {:.9f} {:.9f} {:.9f} {:.9f} {:.9f} {:.9f} {:.9f}\n", entry.timestamp, x,
                        y, z, qx, qy, qz, qw);
  }
  write_whole_file(file, text);
}

// Umeyama (1991), without scale. The least error follows from the singular values alone.
double absolute_trajectory_error(std::span<const Pose> estimated, std::span<const Pose> reference) {
  if (estimated.empty() || estimated.size() != reference.size()) {
    throw std::invalid_argument(
        fmt::format("cannot compare paths of {} and {} poses", estimated.size(), reference.size()));
  }
  const auto ours = centred_positions(estimated);
  const auto theirs = centred_positions(reference);
  Eigen::Matrix3d covariance = Eigen::Matrix3d::Zero();
  double squares = 0;
  for (std::size_t i = 0; i < ours.size(); ++i) {
    covariance += theirs[i] * ours[i].transpose();
    squares += ours[i].squaredNorm() + theirs[i].squaredNorm();
  }
  const Eigen::Vector3d singular = Eigen::JacobiSVD<Eigen::Matrix3d>(covariance).singularValues();
  const double shared =
      singular[0] + singular[1] + std::copysign(singular[2], covariance.determinant());
  return std::sqrt(std::max(squares - 2 * shared, 0.0) / static_cast<double>(ours.size()));
}

}  // namespace voxweld::io
