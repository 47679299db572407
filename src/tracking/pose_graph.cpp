#include "tracking/pose_graph.hpp"

#include <Eigen/Geometry>
#include <Eigen/SparseCholesky>
#include <algorithm>
#include <cmath>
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
// A step is skipped if the last gained only this share of the cost, and no weight changes by this.
constexpr double kSettledGain = 0.02;
constexpr double kSettledWeight = 0.15;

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
  explicit NormalEquations(Eigen::Index poses)
      : diagonal_(poses, Matrix6::Zero()), gradient_(Eigen::VectorXd::Zero(6 * poses)) {}

  void add(std::array<Eigen::Index, 2> numbers, const std::array<Matrix6, 2>& jacobians,
           const Matrix6& information, const Vector6& residual) {
    cost_ += residual.dot(information * residual);
    for (int a = 0; a < 2; ++a) {
      if (numbers[a] < 0) continue;
      const Matrix6 weighted = jacobians[a].transpose() * information;
      gradient_.segment<6>(6 * numbers[a]) += weighted * residual;
      diagonal_[numbers[a]] += weighted * jacobians[a];
      if (const Eigen::Index other = numbers[1 - a]; other >= 0 && other < numbers[a])
        enter(numbers[a], other, weighted * jacobians[1 - a]);
    }
  }

  /// Zeros if there is no solution. It then starts over, for the same edges.
  Eigen::VectorXd solve() {
    for (Eigen::Index pose = 0; pose < std::ssize(diagonal_); ++pose) {
      // A direction that no edge holds then stays as it is.
      diagonal_[pose].diagonal() *= 1 + 1e-10;
      enter(pose, pose, std::exchange(diagonal_[pose], Matrix6::Zero()));
    }
    Eigen::SparseMatrix<double> lower(gradient_.size(), gradient_.size());
    lower.setFromTriplets(entries_.begin(), entries_.end());
    entries_.clear();
    if (!std::exchange(is_analysed_, true)) solver_.analyzePattern(lower);
    solver_.factorize(lower);
    Eigen::VectorXd step = Eigen::VectorXd::Zero(gradient_.size());
    if (solver_.info() == Eigen::Success) step = solver_.solve(-gradient_);
    if (!step.allFinite()) step.setZero();
    has_settled_ = -step.dot(gradient_) <= kSettledGain * std::exchange(cost_, 0);
    gradient_.setZero();
    return step;
  }

  /// Whether the last step gained next to nothing.
  [[nodiscard]] bool has_settled() const { return has_settled_; }

 private:
  void enter(Eigen::Index row, Eigen::Index column, const Matrix6& block) {
    for (int i = 0; i < 36; ++i) {
      if (row > column || i % 6 >= i / 6)
        entries_.emplace_back(6 * row + i % 6, 6 * column + i / 6, block(i));
    }
  }

  Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>> solver_;
  bool is_analysed_ = false;
  bool has_settled_ = false;
  double cost_ = 0;
  std::vector<Matrix6> diagonal_;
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
  const auto between_of = [&](const Edge& edge) {
    return (edge.from == kWorld ? Pose() : poses[edge.from].inverse()) * poses[edge.to];
  };
  for (int step = 0; step < kSteps; ++step) {
    const double slack = std::max(kFirstSlack / std::pow(4, step - kPlainSteps), 1.0);
    std::vector<double> next = weights;
    double change = 0;
    for (std::size_t i = 0; i < edges.size() && step >= kPlainSteps; ++i) {
      if (edges[i].tolerance == 0) continue;
      const Vector6 residual = step_of(edges[i].measured.inverse() * between_of(edges[i]));
      const double cost = residual.dot(Matrix6(edges[i].information.data()) * residual);
      next[i] = 1 / squared(1 + cost / (slack * edges[i].tolerance));
      change = std::max(change, std::abs(next[i] - weights[i]));
    }
    if (equations.has_settled() && change < kSettledWeight) continue;
    weights = std::move(next);
    for (std::size_t i = 0; i < edges.size(); ++i) {
      const Edge& edge = edges[i];
      const Pose between = between_of(edge);
      equations.add({numbers[std::min(edge.from, poses.size())], numbers[edge.to]},
                    {-adjoint_of(between.inverse()), Matrix6::Identity()},
                    weights[i] * Matrix6(edge.information.data()),
                    step_of(edge.measured.inverse() * between));
    }
    const Eigen::VectorXd steps = equations.solve();
    for (std::size_t i = 0; i < poses.size(); ++i) {
      if (numbers[i] < 0) continue;
      poses[i] = poses[i] * pose_of(steps.segment<6>(Eigen::Index{6} * numbers[i]));
    }
  }
  return weights;
}

}  // namespace voxweld
