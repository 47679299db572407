#include "slam/shutter.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "slam/thresholds.hpp"

namespace voxweld::slam {
namespace {

using Vector7 = Eigen::Matrix<double, 7, 1>;

/// How two views differ in one pixel, and how that changes with a pose's step and the readout.
struct Difference {
  double value;
  Vector7 slopes;
};

/// One channel between four pixels.
struct Interpolated {
  float value, along_x, along_y;
};

/// The corners go by rows.
Interpolated interpolate(const std::array<Sample, 4>& corners, float Sample::*channel, float u,
                         float v) {
  const float right = u - std::floor(u);
  const float down = v - std::floor(v);
  const auto mix = [&](int from, int to, float share) {
    return corners[from].*channel + share * (corners[to].*channel - corners[from].*channel);
  };
  const float along_y = mix(2, 3, right) - mix(0, 1, right);
  return {mix(0, 1, right) + down * along_y, mix(1, 3, down) - mix(0, 2, down), along_y};
}

/// The readout that explains most, with a pose of its own, and the inverse of its variance.
std::pair<double, double> fit_readout(const std::vector<Difference>& differences) {
  if (differences.size() < Limits::kLeastShutterPixels) return {0, 0};
  Vector7 solution = Vector7::Zero();
  double certainty = 0;
  std::vector<double> errors(differences.size());
  for (int round = 0; round < 2; ++round) {
    std::ranges::transform(differences, errors.begin(), [&](const Difference& own) {
      return squared(own.value + own.slopes.dot(solution));
    });
    std::vector<double> sorted = errors;
    const auto middle = sorted.begin() + std::ssize(sorted) / 2;
    std::ranges::nth_element(sorted, middle);
    Eigen::Matrix<double, 7, 7> hessian = Eigen::Matrix<double, 7, 7>::Zero();
    Vector7 gradient = Vector7::Zero();
    for (std::size_t i = 0; i < errors.size(); ++i) {
      // Cauchy's weight, which halves at three times the median.
      const Vector7 weighted = differences[i].slopes / (9 * *middle + errors[i]);
      hessian.noalias() += weighted * differences[i].slopes.transpose();
      gradient += weighted * differences[i].value;
    }
    hessian.diagonal() *= 1 + 1e-6;
    const Eigen::LDLT<Eigen::Matrix<double, 7, 7>> solver(hessian);
    solution = solver.solve(-gradient);
    certainty = 1 / solver.solve(Vector7::Unit(6))[6];
  }
  if (!(certainty > 0) || !std::isfinite(certainty + solution[6])) return {0, 0};
  return {solution[6], certainty};
}

}  // namespace

Skew Shutter::next_step() const {
  if (views_.size() < 2) return {};
  const Keyframe& last = views_.back().frame;
  const Pose step = to_pose(views_[views_.size() - 2].frame.world_from_camera.rigid_inverse() *
                            last.world_from_camera);
  const auto vector = [](const std::array<double, 3>& v) {
    return Vec3d{v[0], v[1], v[2]}.as<float>();
  };
  return {vector(step.rotation_vector()), vector(step.translation()), mean_depth(last.image)};
}

Skew Shutter::next_skew() const {
  if (readout_ == 0) return {};
  const Skew step = next_step();
  return {step.rotation * readout_, step.translation * readout_, step.depth};
}

void Shutter::observe(Keyframe frame) {
  const Skew step = next_step();
  views_.push_back({std::move(frame), step, readout_});
  if (views_.size() <= Limits::kShutterFrames) return;
  const Skew& before = views_.front().step;
  const auto length = [](const Vec3f& v) { return std::sqrt(dot(v, v)); };
  if (!before.empty() && measurements_.size() < Limits::kShutterMeasurements &&
      length(step.rotation - before.rotation) +
              length(step.translation - before.translation) / step.depth >
          Limits::kLeastVelocityChange) {
    measure(views_.front(), views_.back());
  }
  views_.pop_front();
}

void Shutter::measure(const View& earlier, const View& later) {
  const Thumbnail& from = later.frame.image;
  const Thumbnail& to = earlier.frame.image;
  const Affine3f motion =
      (earlier.frame.world_from_camera.rigid_inverse() * later.frame.world_from_camera).as<float>();
  std::vector<Difference> depths;
  std::vector<Difference> intensities;
  for (int i = 0; i < from.width * from.height; ++i) {
    const Sample& own = from.samples[i];
    const int row = i / from.width;
    const Vec3f seen = from.camera.pixel_ray(i % from.width, row) * own.depth;
    const Vec3f point = motion * seen;
    const float u = point.x / point.z * to.camera.fx + to.camera.cx - 0.5F;
    const float v = point.y / point.z * to.camera.fy + to.camera.cy - 0.5F;
    if (!(own.depth > 0 && point.z > 0 && u >= 0 && v >= 0 &&
          u < static_cast<float>(to.width - 1) && v < static_cast<float>(to.height - 1)))
      continue;
    const Sample* const first = &to.samples[static_cast<int>(v) * to.width + static_cast<int>(u)];
    const std::array corners{first[0], first[1], first[to.width], first[to.width + 1]};
    const float tolerance = surface_tolerance(to.camera, 0.5F) * point.z;
    if (std::ranges::any_of(corners, [&](const Sample& corner) {
          return std::abs(corner.depth - point.z) > tolerance;
        }))
      continue;

    const Vec3f by_later = motion.linear(later.step.correction(
        seen, (static_cast<float>(row) + 0.5F) / static_cast<float>(from.height)));
    const Vec3f by_earlier =
        earlier.step.correction(point, (v + 0.5F) / static_cast<float>(to.height));
    const auto difference = [&](const Interpolated& other, float value, float per_depth) {
      const float x = other.along_x * to.camera.fx / point.z;
      const float y = other.along_y * to.camera.fy / point.z;
      const Vec3f slope{x, y, -(x * point.x + y * point.y) / point.z - per_depth};
      const Vec3f moment = cross(point, slope);
      Vector7 slopes;
      slopes << moment.x, moment.y, moment.z, slope.x, slope.y, slope.z,
          dot(slope, by_later - by_earlier);
      // Counted from the present readout, so that small differences still mean a good fit.
      const float pending = dot(
          slope, by_later * (readout_ - later.undone) - by_earlier * (readout_ - earlier.undone));
      const double scale = per_depth > 0 ? 1 / squared(point.z) : 1;
      return Difference{scale * (other.value - value + pending), scale * slopes};
    };
    depths.push_back(difference(interpolate(corners, &Sample::depth, u, v), point.z, 1));
    if (std::min(own.intensity, std::ranges::min(corners, {}, &Sample::intensity).intensity) >= 0)
      intensities.push_back(
          difference(interpolate(corners, &Sample::intensity, u, v), own.intensity, 0));
  }
  double mean_change = 0;
  for (const Difference& own : intensities)
    mean_change += own.value / static_cast<double>(intensities.size());
  for (Difference& own : intensities) own.value -= mean_change;
  // Each has its own pose, since the two images are seldom taken at one moment.
  for (const auto* differences : {&depths, &intensities}) {
    const auto [more, certainty] = fit_readout(*differences);
    if (certainty > Limits::kLeastShutterCertainty)
      measurements_.emplace_back(readout_ + more, certainty);
  }

  double total = 0;
  double mean = 0;
  for (const auto& [readout, weight] : measurements_)
    mean += weight / (total += weight) * (readout - mean);
  // From their scatter, which shows errors that the pixels of one pair share.
  double variance = 0;
  for (const auto& [readout, weight] : measurements_)
    variance += squared(weight / total * (readout - mean));
  const bool is_shown = measurements_.size() >= Limits::kLeastShutterMeasurements &&
                        std::abs(mean) > std::max(Limits::kLeastReadout,
                                                  Limits::kShutterSigmas * std::sqrt(variance));
  readout_ = is_shown ? static_cast<float>(std::clamp(mean, -1.0, 1.0)) : 0;
}

}  // namespace voxweld::slam
