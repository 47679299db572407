#include "io/scan/check/align.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>

namespace voxweld::scan_io {
namespace {

// The robust weight's width, as a share of the depth, shrinks to 1% over the iterations.
constexpr double kFirstWidth = 0.3;
constexpr double kShrinkage = 0.85;
constexpr int kIterations = 21;
// Of the weights' sum. It holds the directions that only noise would move.
constexpr double kDamping = 0.002;

}  // namespace

Pose align(const DepthSample& a, const DepthSample& b, Pose a_to_b, const LensChange& lens) {
  using Vector6 = Eigen::Matrix<double, 6, 1>;
  Matches store;
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    const double width = kFirstWidth * std::pow(kShrinkage, iteration);
    Eigen::Matrix<double, 6, 6> hessian = Eigen::Matrix<double, 6, 6>::Zero();
    Vector6 gradient = Vector6::Zero();
    double weights = 0;
    for (const Match& match : warp(a, b, a_to_b, lens, kSamplePoints, store)) {
      // Lengths count in median depths, so that the damping suits any scale.
      const Eigen::Vector3d point =
          Eigen::Vector3f(match.point.data()).cast<double>() / b.median_depth;
      const Eigen::Vector3d normal =
          Eigen::Vector3f(match.normal.data()).cast<double>().normalized();
      Vector6 jacobian;
      jacobian << normal / point.z(), point.cross(normal) / point.z();
      const double spread = 1 + match.lead * match.lead / (width * width);
      const double weight = 1 / (spread * spread);  // Geman and McClure's.
      hessian += weight * jacobian * jacobian.transpose();
      gradient += weight * match.lead * match.facing * jacobian;
      weights += weight;
    }
    hessian.diagonal().array() += kDamping * weights;
    Vector6 step = hessian.llt().solve(gradient);
    step.head<3>() *= b.median_depth;
    if (weights == 0 || !std::isfinite(step.squaredNorm())) break;
    a_to_b = Pose::from_rotation_vector({step[0], step[1], step[2]}, {step[3], step[4], step[5]}) *
             a_to_b;
  }
  return a_to_b;
}

double displacement(const DepthSample& sample, const Pose& one, const Pose& other) {
  std::vector<double> shares;
  for (const auto& [x, y, z] : sample.points) {
    const std::array<double, 3> p = one * std::array<double, 3>{x * z, y * z, z};
    const std::array<double, 3> q = other * std::array<double, 3>{x * z, y * z, z};
    shares.push_back(std::hypot(p[0] - q[0], p[1] - q[1], p[2] - q[2]) / z);
  }
  if (shares.empty()) return 0;
  const auto middle = shares.begin() + std::ssize(shares) / 2;
  std::nth_element(shares.begin(), middle, shares.end());
  return *middle;
}

}  // namespace voxweld::scan_io
