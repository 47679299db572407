#include "model/planes.hpp"

#include <Eigen/Eigenvalues>
#include <map>

namespace voxweld::model {
namespace {

// Normals are noisier than positions.
constexpr float kFacesUp = 0.9F;
constexpr float kLeastLevelShare = 0.002F;
// Noise in the normals favours one direction by less.
constexpr float kLeastTellingShare = 0.01F;
constexpr std::size_t kMostCameras = 64;

Eigen::Vector3d widened(const Vec3f& v) { return {v.x, v.y, v.z}; }
Vec3f narrowed(const Eigen::Vector3d& v) { return Vec3d{v.x(), v.y(), v.z()}.as<float>(); }

/// The eigenvector of the least eigenvalue, on the side of `side`, and the eigenvalues.
std::pair<Vec3f, Vec3f> least_axis(const Eigen::Matrix3d& moments, const Vec3f& side) {
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver;
  solver.computeDirect(moments);
  const Vec3f axis = narrowed(solver.eigenvectors().col(0));
  return {dot(axis, side) < 0 ? axis * -1 : axis, narrowed(solver.eigenvalues())};
}

Plane fit_plane(std::span<const Sample> samples, const Vec3f& side) {
  Eigen::Vector3d mean = Eigen::Vector3d::Zero();
  const auto count = static_cast<double>(samples.size());
  for (const Sample& sample : samples) mean += widened(sample.point) / count;
  Eigen::Matrix3d moments = Eigen::Matrix3d::Zero();
  for (const Sample& sample : samples) {
    const Eigen::Vector3d offset = widened(sample.point) - mean;
    moments += offset * offset.transpose() / count;
  }
  const auto [normal, variances] = least_axis(moments, side);
  return {narrowed(mean), normal, std::sqrt(std::max(variances.x, 0.0F)),
          std::sqrt(std::max(variances.y, 0.0F))};
}

}  // namespace

std::vector<Sample> sample_surface(const Mesh& mesh, std::size_t count) {
  std::vector<Sample> samples;
  const std::size_t step = mesh.vertices.size() / count | 1;
  float total = 0;
  for (std::size_t i = 0; i < mesh.vertices.size(); i += step) {
    const Vec3f normal = to_vector(mesh.normals.data()[i]);
    // A tilted plane cuts more of the grid's edges.
    const float share =
        1 / std::max(std::abs(normal.x) + std::abs(normal.y) + std::abs(normal.z), 1.0F);
    samples.push_back({to_vector(mesh.vertices.data()[i]), normal, share});
    total += share;
  }
  for (Sample& sample : samples) sample.share /= total;
  return samples;
}

std::vector<Sample> sample_views(const Mesh& mesh, std::span<const Pose> cameras,
                                 std::size_t count) {
  std::vector<Sample> samples = sample_surface(mesh, count);
  if (samples.empty() || cameras.empty()) return samples;
  std::vector<float> squares(samples.size(), kInfinity);
  for (std::size_t k = 0; k < cameras.size(); k += cameras.size() / kMostCameras + 1) {
    const Vec3f eye = position_of(cameras[k]);
    for (std::size_t i = 0; i < samples.size(); ++i)
      squares[i] = std::min(squares[i], dot(samples[i].point - eye, samples[i].point - eye));
  }
  const float near = quantile(squares, 0.1);
  float total = 0;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    samples[i].share *= squares[i] > near ? near / squares[i] : 1;
    total += samples[i].share;
  }
  for (Sample& sample : samples) sample.share /= total;
  return samples;
}

Vec3f squared_up(std::span<const Sample> samples, Vec3f up) {
  for (const float reach : {kAcross, kAcross, 0.2F, 0.15F, 0.15F}) {
    Eigen::Matrix3d moments = Eigen::Matrix3d::Zero();
    for (const Sample& sample : samples) {
      const float cosine = dot(sample.normal, up);
      const bool is_wall = cosine * cosine < 0.5F;
      const float fit = 1 - (is_wall ? cosine * cosine : 1 - cosine * cosine) / (reach * reach);
      if (fit <= 0) continue;
      const Eigen::Vector3d normal = widened(sample.normal);
      moments += (is_wall ? fit : -fit) * sample.share * normal * normal.transpose();
    }
    const auto [least, values] = least_axis(moments, up);
    if (values.y - values.x > kLeastTellingShare) {
      up = least;
    } else if (values.z - values.y > kLeastTellingShare) {
      // A lone wall leaves the turn about its normal open.
      const Vec3f wall = least_axis(-moments, up).first;
      up = normalized(up - wall * dot(up, wall));
    }
  }
  return up;
}

std::vector<Level> levels_of(std::span<const Sample> samples, const Vec3f& up, float tolerance) {
  std::map<int, std::vector<Sample>> layers;
  for (const Sample& sample : samples) {
    if (dot(sample.normal, up) > kFacesUp)
      layers[floor_to_int(dot(sample.point, up) / tolerance * 1.5F)].push_back(sample);
  }
  std::vector<std::pair<std::size_t, int>> fullest;
  fullest.reserve(layers.size());
  for (const auto& [number, layer] : layers) fullest.emplace_back(layer.size(), number);
  std::ranges::sort(fullest, std::greater());

  std::vector<Level> levels;
  for (const auto& [size, number] : fullest) {
    if (layers[number].empty()) continue;
    Level level;
    for (int next = number - 1; next <= number + 1; ++next) {
      for (const Sample& sample : std::exchange(layers[next], {})) {
        level.samples.push_back(sample);
        level.share += sample.share;
        level.height += sample.share * dot(sample.point, up);
      }
    }
    level.height /= level.share;
    if (level.share >= kLeastLevelShare) levels.push_back(std::move(level));
  }
  std::ranges::sort(levels, {}, &Level::height);
  return levels;
}

std::optional<Level> floor_of(std::span<const Sample> samples, const Vec3f& up, float tolerance) {
  const std::vector<Level> levels = levels_of(samples, up, tolerance);
  float largest = 0;
  for (const Level& level : levels) largest = std::max(largest, level.share);
  std::optional<Level> floor;
  for (const Level& level : levels) {
    // An uneven floor spills into the levels beside it.
    if (floor && level.height > floor->height + 3 * tolerance) break;
    if (level.share >= (floor ? floor->share : 0.1F * largest)) floor = level;
  }
  if (!floor) return floor;
  const float beneath = floor->height - 3 * tolerance;
  const float below =
      share_where(samples, [&](const Sample& s) { return dot(s.point, up) < beneath; });
  return below < 0.5F * floor->share ? floor : std::nullopt;
}

Plane plane_of(const Level& level, std::span<const Sample> samples, const Vec3f& up,
               float tolerance) {
  Plane plane = fit_plane(level.samples, up);
  for (int round = 0; round < 4; ++round) {
    const float reach = round < 2 ? tolerance : std::min(tolerance, 2.5F * plane.roughness);
    std::vector<Sample> near;
    for (const Sample& sample : samples) {
      if (dot(sample.normal, up) > kFacesUp &&
          std::abs(dot(sample.point - plane.point, plane.normal)) < reach)
        near.push_back(sample);
    }
    if (2 * near.size() < level.samples.size()) break;
    plane = fit_plane(near, up);
  }
  return plane;
}

}  // namespace voxweld::model
