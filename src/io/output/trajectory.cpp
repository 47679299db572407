#include "io/output/trajectory.hpp"

#include <fmt/format.h>

#include <Eigen/LU>
#include <Eigen/SVD>
#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

#include "io/output/surface_file.hpp"
#include "io/output/whole_file.hpp"
#include "io/scan/pose_file.hpp"
#include "io/y_up.hpp"

namespace voxweld::io {
namespace {

std::vector<Eigen::Vector3d> centred_positions(std::span<const Pose> path) {
  std::vector<Eigen::Vector3d> positions;
  Eigen::Vector3d sum = Eigen::Vector3d::Zero();
  for (const Pose& pose : path) sum += positions.emplace_back(pose.translation().data());
  for (Eigen::Vector3d& position : positions) position -= sum / static_cast<double>(path.size());
  return positions;
}

std::string timed_row(double timestamp, const Pose& pose, std::string_view separator) {
  const auto [x, y, z] = pose.translation();
  const auto [qx, qy, qz, qw] = pose.quaternion();
  const std::array numbers{x, y, z, qx, qy, qz, qw};
  return fmt::format("{}{}{:.9f}\n", timestamp, separator, fmt::join(numbers, separator));
}

std::string matrix_rows(const std::optional<Pose>& pose, std::size_t count, std::size_t columns) {
  std::array<double, 16> matrix{};
  matrix.fill(NAN);
  if (pose) matrix = pose->matrix();
  std::string text;
  for (std::size_t first = 0; first < count; first += columns) {
    text += fmt::format("{:.9f}\n", fmt::join(std::span(matrix).subspan(first, columns), " "));
  }
  return text;
}

}  // namespace

TrajectoryFormat trajectory_format_of(const std::filesystem::path& file) {
  const std::string extension = extension_of(file);
  if (extension == ".log") return TrajectoryFormat::log;
  if (extension == ".csv") return TrajectoryFormat::csv;
  if (extension == ".kitti") return TrajectoryFormat::kitti;
  constexpr std::string_view kOthers[] = {".json", ".npy", ".npz",  ".pcd",
                                          ".png",  ".vxw", ".yaml", ".yml"};
  if (has_mesh_extension(file) ||
      std::count(std::begin(kOthers), std::end(kOthers), extension) > 0) {
    throw std::invalid_argument(fmt::format(
        "{}: a trajectory is text; end its name in .txt, .csv, .log or .kitti", file.string()));
  }
  return TrajectoryFormat::tum;
}

void write_trajectory(const std::filesystem::path& file, std::span<const PathEntry> path,
                      TrajectoryFormat format, bool y_up) {
  const bool is_timed = format == TrajectoryFormat::tum || format == TrajectoryFormat::csv;
  // The other formats' readers take no comment.
  std::string text(y_up && is_timed ? kYUpComment : "");
  for (auto [position, timestamp, pose] : path) {
    if (pose && y_up) pose = scan_io::with_axes(*pose, {1, -1, 1}, {1, -1, 1});
    if (format == TrajectoryFormat::log) {
      text += fmt::format("{0} {0} {1}\n{2}", position, position + 1, matrix_rows(pose, 16, 4));
    } else if (format == TrajectoryFormat::kitti) {
      text += matrix_rows(pose, 12, 12);
    } else if (pose) {
      text += timed_row(timestamp, *pose, format == TrajectoryFormat::csv ? "," : " ");
    }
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
