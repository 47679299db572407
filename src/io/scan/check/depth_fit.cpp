// Gauss-Newton on each frame's two numbers. A step changes a depth z by the share a + b (m / z -
// 1), where m is the frame's median depth, which keeps a and b nearly independent.
#include "io/scan/check/depth_fit.hpp"

#include <Eigen/Dense>
#include <Eigen/SparseCholesky>
#include <algorithm>
#include <cmath>

namespace voxweld::scan_io {
namespace {

constexpr int kSteps = 14;
// A frame is compared with those 1, 2, 4 and so on after it, up to this many.
constexpr std::size_t kFarthestNeighbour = 128;
constexpr std::size_t kLeastMatches = 40;
constexpr std::size_t kLeastLandmarks = 8;
// All these are shares of the depth. How well two right frames agree:
constexpr double kLeastDeviation = 0.005;
// How far one frame's scale and shift may err:
constexpr std::array kOwnDeviations{1.0, 0.1};
// How far they usually do, which says how well they cancel over the scan. Poses hardly tell an
// error that all frames share.
constexpr std::array kUsualDeviations{0.05, 0.02};

double deviation_of(std::vector<double> residuals) {
  for (double& residual : residuals) residual = std::abs(residual);
  const auto middle = residuals.begin() + std::ssize(residuals) / 2;
  std::ranges::nth_element(residuals, middle);
  return std::max(1.5 * *middle, kLeastDeviation);
}

/// Cauchy's. The errors of one view are all alike, so together they count as one.
double weight_of(double residual, double deviation, std::size_t count) {
  return 1 / (deviation * deviation + residual * residual) / static_cast<double>(count);
}

void take_step(DepthFit& fit, double median, const Eigen::Vector2d& step) {
  const double a = std::exp(std::clamp(step[0], -1.0, 1.0));
  const double b = std::clamp(step[1], -0.3, 0.3);
  fit = {a * (1 - b) * fit.scale, a * ((1 - b) * fit.shift + b * median)};
}

DepthSample fitted(DepthSample sample, const DepthFit& fit) {
  const auto apply = [&](double depth) {
    return static_cast<float>(fit.scale * depth + fit.shift);
  };
  for (float& inverse : sample.inverse_depth)
    inverse = inverse > 0 && apply(1 / inverse) > 0 ? 1 / apply(1 / inverse) : 0;
  for (auto& point : sample.points) point[2] = apply(point[2]);
  std::erase_if(sample.points, [](const auto& point) { return !(point[2] > 0); });
  sample.median_depth = apply(sample.median_depth);
  return sample;
}

class Equations {
 public:
  explicit Equations(std::size_t frames) : gradient_(Eigen::VectorXd::Zero(2 * frames)) {}

  void add_pair(std::size_t first, const DepthSample& from, std::size_t second,
                const DepthSample& to, const Pose& motion) {
    Matches store;
    const std::span<const Match> matches = warp(from, to, motion, {}, kSamplePoints, store);
    if (matches.size() < kLeastMatches) return;
    std::vector<double> residuals;
    for (const Match& match : matches) residuals.push_back(-match.lead * match.facing);
    const double deviation = deviation_of(residuals);
    const Eigen::Vector3d origin(motion.translation().data());
    const Eigen::Vector3d axis =
        Eigen::Vector3d((motion * std::array{0.0, 0.0, 1.0}).data()) - origin;
    Eigen::Matrix4d hessian = Eigen::Matrix4d::Zero();
    Eigen::Vector4d gradient = Eigen::Vector4d::Zero();
    for (std::size_t i = 0; i < matches.size(); ++i) {
      const Eigen::Vector3d point = Eigen::Vector3f(matches[i].point.data()).cast<double>();
      const Eigen::Vector3d normal = Eigen::Vector3f(matches[i].normal.data()).cast<double>();
      const double along = normal.dot(point - origin) / normal.dot(point);
      const Eigen::Vector4d row =
          matches[i].facing *
          Eigen::Vector4d(along, along * (from.median_depth / axis.dot(point - origin) - 1), -1,
                          1 - to.median_depth * normal.dot(point) / point.z());
      if (!row.allFinite()) continue;
      const double weight = weight_of(residuals[i], deviation, kSamplePoints);
      hessian += weight * row * row.transpose();
      gradient += weight * residuals[i] * row;
    }
    const auto unknown = [&](int i) {
      return static_cast<int>(2 * (i < 2 ? first : second) + i % 2);
    };
    for (int i = 0; i < 4; ++i) {
      gradient_[unknown(i)] += gradient[i];
      for (int j = 0; j < 4; ++j) entries_.emplace_back(unknown(i), unknown(j), hessian(i, j));
    }
  }

  /// `changes` holds how far each frame's scale and shift have moved so far.
  Eigen::VectorXd solve(const Eigen::Matrix2Xd& changes) {
    const Eigen::Index size = gradient_.size();
    const auto frames = static_cast<double>(changes.cols());
    Eigen::MatrixX2d to_mean = Eigen::MatrixX2d::Zero(size, 2);
    for (int i = 0; i < size; ++i) {
      const double weight = 1 / std::pow(kOwnDeviations[i % 2], 2);
      entries_.emplace_back(i, i, weight);
      gradient_[i] += weight * changes(i % 2, i / 2);
      to_mean(i, i % 2) = 1 / frames;
    }
    Eigen::SparseMatrix<double> hessian(size, size);
    hessian.setFromTriplets(entries_.begin(), entries_.end());
    const Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>> solver(hessian);
    const Eigen::VectorXd steps = solver.solve(-gradient_);
    // The prior on the means would fill the matrix, so Woodbury's identity adds it.
    const Eigen::MatrixX2d responses = solver.solve(to_mean);
    const Eigen::Vector2d mean = changes.rowwise().mean();
    Eigen::Matrix2d variances = to_mean.transpose() * responses;
    for (int i = 0; i < 2; ++i) variances(i, i) += std::pow(kUsualDeviations[i], 2) / frames;
    return steps - responses * (variances.inverse() * (to_mean.transpose() * steps + mean));
  }

 private:
  std::vector<Eigen::Triplet<double>> entries_;
  Eigen::VectorXd gradient_;
};

}  // namespace

std::vector<DepthFit> fit_to_neighbours(std::span<const std::optional<DepthSample>> samples,
                                        std::span<const std::optional<Pose>> poses) {
  std::vector<DepthFit> fits(samples.size());
  std::vector<std::size_t> usable;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (poses[i] && samples[i] && samples[i].value().median_depth > 0) usable.push_back(i);
  }
  for (int step = 0; step < kSteps && !usable.empty(); ++step) {
    std::vector<DepthSample> now;
    now.reserve(usable.size());
    for (const std::size_t frame : usable)
      now.push_back(fitted(samples[frame].value(), fits[frame]));
    Equations equations(now.size());
    for (std::size_t i = 0; i < now.size(); ++i) {
      for (std::size_t gap = 1; gap <= kFarthestNeighbour && i + gap < now.size(); gap *= 2) {
        const std::size_t j = i + gap;
        const Pose motion = poses[usable[j]].value().inverse() * poses[usable[i]].value();
        equations.add_pair(i, now[i], j, now[j], motion);
        equations.add_pair(j, now[j], i, now[i], motion.inverse());
      }
    }
    Eigen::Matrix2Xd changes(2, now.size());
    for (std::size_t i = 0; i < now.size(); ++i) {
      const double median = now[i].median_depth;
      changes.col(i) << std::log(median / samples[usable[i]].value().median_depth),
          fits[usable[i]].shift / median;
    }
    const Eigen::VectorXd steps = equations.solve(changes);
    for (std::size_t i = 0; i < now.size(); ++i)
      take_step(fits[usable[i]], now[i].median_depth, steps.segment<2>(2 * i));
  }
  return fits;
}

std::optional<DepthFit> fit_to_landmarks(const DepthSample& sample, const Pose& camera_to_world,
                                         std::span<const std::array<double, 3>> landmarks) {
  // The frame's depth, and the landmark's.
  std::vector<std::pair<double, double>> pairs;
  const Pose world_to_camera = camera_to_world.inverse();
  const auto [fx, fy, cx, cy] = sample.intrinsics;
  for (const auto& landmark : landmarks) {
    const auto [x, y, z] = world_to_camera * landmark;
    const double u = std::round(fx * x / z + cx);
    const double v = std::round(fy * y / z + cy);
    if (!(z > 0 && u >= 0 && v >= 0 && u < sample.width && v < sample.height)) continue;
    const float inverse = sample.inverse_depth[static_cast<std::size_t>(v * sample.width + u)];
    if (inverse > 0) pairs.emplace_back(1 / inverse, z);
  }
  if (pairs.size() < kLeastLandmarks) return std::nullopt;
  const auto ratio = [](const auto& pair) { return pair.second / pair.first; };
  std::ranges::sort(pairs, {}, ratio);
  DepthFit fit{ratio(pairs[pairs.size() / 2])};
  for (int step = 0; step < kSteps; ++step) {
    const double median = fit.scale * sample.median_depth + fit.shift;
    std::vector<double> residuals;
    residuals.reserve(pairs.size());
    for (const auto& [own, truth] : pairs)
      residuals.push_back((fit.scale * own + fit.shift) / truth - 1);
    const double deviation = deviation_of(residuals);
    // Landmarks on one wall leave the shift open.
    Eigen::Matrix2d hessian = Eigen::Vector2d(1, 1).asDiagonal();
    Eigen::Vector2d gradient(0, fit.shift / median);
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      const Eigen::Vector2d row(1 + residuals[i], median / pairs[i].second - 1 - residuals[i]);
      const double weight = weight_of(residuals[i], deviation, kLeastLandmarks);
      hessian += weight * row * row.transpose();
      gradient += weight * residuals[i] * row;
    }
    take_step(fit, median, hessian.inverse() * -gradient);
  }
  return fit;
}

}  // namespace voxweld::scan_io
