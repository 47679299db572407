#include "tracking/pose_graph.hpp"

#include <Eigen/Geometry>
#include <Eigen/SparseCholesky>
#include <algorithm>
#include <numeric>
#include <utility>

namespace voxweld {
namespace {

using Matrix6 = Eigen::Matrix<double, 6, 6>;
using Vector6 = Eigen::Matrix<double, 6, 1>;

// The first steps take every edge as true, and each of the next divides the slack by four.
constexpr int kPlainSteps = 3;
constexpr int kSteps = 10;
constexpr double kFirstSlack = 256;

Vector6 step_of(const Pose& pose) {
  Vector6 step;
  step << Eigen::Vector3d(pose.rotation_vector().data()),
      Eigen::Vector3d(pose.translation().data());
  return step;
}

Pose pose_of(const Vector6& step) {
  return Pose::from_rotation_vector({step[3], step[4], step[5]}, {step[0], step[1], step[2]});
}

/// Takes a step in the frame that the pose maps from to the same step in the one it maps to.
Matrix6 adjoint_of(const Pose& pose) {
  const Eigen::Matrix4d matrix = Eigen::Matrix4d(pose.matrix().data()).transpose();
  const Eigen::Matrix3d rotation = matrix.topLeftCorner<3, 3>();
  Matrix6 adjoint;
  adjoint << rotation, Eigen::Matrix3d::Zero(), -rotation.colwise().cross(matrix.col(3).head<3>()),
      rotation;
  return adjoint;
}

/// Each pose's place among the unknowns, or -1 for one that stays. The world's comes last.
std::vector<int> number_unknowns(std::size_t count, std::span<const Edge> edges) {
  const std::vector<std::size_t> parts = connected_parts(count, edges);
  std::vector<int> numbers(count + 1, -1);
  int next = 0;
  for (std::size_t pose = 0; pose < count; ++pose) {
    if (parts[pose] != pose) numbers[pose] = next++;
  }
  return numbers;
}

class NormalEquations {
 public:
  explicit NormalEquations(Eigen::Index poses) : gradient_(Eigen::VectorXd::Zero(6 * poses)) {}

  void add(std::array<Eigen::Index, 2> numbers, const std::array<Matrix6, 2>& jacobians,
           const Matrix6& information, const Vector6& residual) {
    for (int a = 0; a < 2; ++a) {
      if (numbers[a] < 0) continue;
      const Matrix6 weighted = jacobians[a].transpose() * information;
      gradient_.segment<6>(6 * numbers[a]) += weighted * residual;
      for (int b = 0; b < 2; ++b) {
        if (numbers[b] < 0 || numbers[b] > numbers[a]) continue;
        const Matrix6 block = weighted * jacobians[b];
        for (int i = 0; i < 36; ++i) {
          entries_.emplace_back(6 * numbers[a] + i % 6, 6 * numbers[b] + i / 6, block(i));
        }
      }
    }
  }

  /// Zeros if there is no solution. It then starts over, for the same edges.
  Eigen::VectorXd solve() {
    Eigen::SparseMatrix<double> lower(gradient_.size(), gradient_.size());
    lower.setFromTriplets(entries_.begin(), entries_.end());
    entries_.clear();
    const Eigen::VectorXd downhill = -gradient_;
    gradient_.setZero();
    // A direction that no edge holds then stays as it is.
    lower.diagonal() *= 1 + 1e-10;
    if (!std::exchange(is_analysed_, true)) solver_.analyzePattern(lower);
    solver_.factorize(lower);
    if (solver_.info() == Eigen::Success) {
      if (Eigen::VectorXd step = solver_.solve(downhill); step.allFinite()) return step;
    }
    return Eigen::VectorXd::Zero(gradient_.size());
  }

 private:
  Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>> solver_;
  bool is_analysed_ = false;
  std::vector<Eigen::Triplet<double>> entries_;
  Eigen::VectorXd gradient_;
};

}  // namespace

std::vector<std::size_t> connected_parts(std::size_t count, std::span<const Edge> edges) {
  std::vector<std::size_t> parents(count + 1);
  std::iota(parents.begin(), parents.end(), 0);
  const auto root_of = [&](std::size_t pose) {
    while (parents[pose] != pose) pose = parents[pose] = parents[parents[pose]];
    return pose;
  };
  for (const Edge& edge : edges) {
    const auto [first, second] =
        std::minmax({root_of(std::min(edge.from, count)), root_of(edge.to)});
    second == count ? parents[first] = second : parents[second] = first;
  }
  std::vector<std::size_t> parts(count);
  for (std::size_t pose = 0; pose < count; ++pose)
    parts[pose] = root_of(pose) == count ? kWorld : root_of(pose);
  return parts;
}

Pose partway(const Pose& from, const Pose& to, double share) {
  return from * pose_of(share * step_of(from.inverse() * to));
}

Information even_information(double weight, double depth) {
  Information information{};
  for (std::size_t i = 0; i < 6; ++i)
    information[7 * i] = i < 3 ? weight : weight / (depth * depth);
  return information;
}

std::vector<double> optimise(std::span<Pose> poses, std::span<const Edge> edges) {
  std::vector<double> weights(edges.size(), 1);
  if (edges.empty()) return weights;
  const std::vector<int> numbers = number_unknowns(poses.size(), edges);
  NormalEquations equations(std::ranges::max(numbers) + 1);
  double slack = kFirstSlack;
  for (int step = 0; step < kSteps; ++step) {
    for (std::size_t i = 0; i < edges.size(); ++i) {
      const Edge& edge = edges[i];
      const std::size_t from = std::min(edge.from, poses.size());
      const Pose between = (from < poses.size() ? poses[from].inverse() : Pose()) * poses[edge.to];
      const Vector6 residual = step_of(edge.measured.inverse() * between);
      const Matrix6 information(edge.information.data());
      if (step >= kPlainSteps && edge.tolerance > 0) {
        weights[i] =
            1 / squared(1 + residual.dot(information * residual) / (slack * edge.tolerance));
      }
      equations.add({numbers[from], numbers[edge.to]},
                    {-adjoint_of(between.inverse()), Matrix6::Identity()}, weights[i] * information,
                    residual);
    }
    if (step >= kPlainSteps) slack = std::max(slack / 4, 1.0);
    const Eigen::VectorXd steps = equations.solve();
    for (std::size_t i = 0; i < poses.size(); ++i) {
      if (numbers[i] < 0) continue;
      poses[i] = poses[i] * pose_of(steps.segment<6>(Eigen::Index{6} * numbers[i]));
    }
  }
  return weights;
}

}  // namespace voxweld
