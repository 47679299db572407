#include "model/upright.hpp"

#include <complex>
#include <stdexcept>

#include "model/planes.hpp"
#include "model/way_up.hpp"

namespace voxweld::model {
namespace {

constexpr std::size_t kSamples = 20000;
constexpr float kLevelVoxels = 2.5F;
// The sine of the tilt below which a world is left exactly as it is.
constexpr float kExact = 0.004F;
constexpr std::array<Vec3f, 3> kAxes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

/// A wide floor's points tell the way up better than all normals do.
Vec3f refined_up(std::span<const Sample> samples, Vec3f up, float tolerance) {
  up = squared_up(samples, up);
  if (const std::optional<Level> floor = floor_of(samples, up, tolerance)) {
    const Plane plane = plane_of(*floor, samples, up, tolerance);
    if (plane.breadth > 20 * plane.roughness && plane.breadth > 3 * tolerance &&
        is_within(plane.normal, up, 0.1F))
      up = plane.normal;
  }
  for (const Vec3f& axis : kAxes) {
    if (is_within(up, axis, kExact)) return axis * std::copysign(1.0F, dot(up, axis));
  }
  return up;
}

float floor_height(std::span<const Sample> samples, const Vec3f& up, float tolerance) {
  std::vector<float> heights;
  const std::optional<Level> floor = floor_of(samples, up, tolerance);
  for (const Sample& sample : floor ? floor->samples : samples)
    heights.push_back(dot(sample.point, up));
  if (heights.empty()) return 0;
  // Without a floor, all but a few strays stand on zero.
  return quantile(std::move(heights), floor ? 0.5 : 0.002);
}

/// The level direction that is nearest to the world's x, or along the walls and nearest to it.
Vec3f heading(std::span<const Sample> samples, const Vec3f& up) {
  const Vec3f axis = kAxes[std::abs(up.x) < 0.7F ? 0 : 1];
  const Vec3f x = normalized(axis - up * dot(axis, up));
  const Vec3f y = cross(up, x);
  // At four times their azimuth, the four walls of a room agree.
  std::vector<std::pair<std::complex<float>, float>> walls;
  std::complex<float> mean;
  for (const Sample& sample : samples) {
    if (std::abs(dot(sample.normal, up)) > kAcross) continue;
    std::complex<float> turn(dot(sample.normal, x), dot(sample.normal, y));
    turn = turn * turn / std::norm(turn);
    mean += walls.emplace_back(turn * turn, sample.share).first * sample.share;
  }
  if (std::abs(mean) < 0.03F) return x;
  for (int round = 0; round < 6; ++round) {
    const std::complex<float> back = std::conj(mean) / std::abs(mean);
    mean *= 1e-3F;
    for (const auto& [turn, share] : walls)
      mean += turn * (share * std::max((turn * back).real() - 0.7F, 0.0F));
  }
  const float azimuth = std::abs(std::arg(mean)) < 4 * kExact ? 0 : std::arg(mean) / 4;
  return x * std::cos(azimuth) + y * std::sin(azimuth);
}

Vec3f checked(const Up& up) {
  const auto [x, y, z] = up.direction;
  const double size = std::hypot(x, y, z);
  if (!(size > 0 && std::isfinite(size)))
    throw std::invalid_argument("up must be a direction: three finite numbers, not all 0");
  return Vec3d{x / size, y / size, z / size}.as<float>();
}

}  // namespace

Pose upright_of(const Mesh& mesh, std::span<const Pose> cameras, double voxel_size,
                const std::optional<Up>& up) {
  const float tolerance = kLevelVoxels * static_cast<float>(voxel_size);
  const std::vector<Sample> samples = sample_views(mesh, cameras, kSamples);
  const std::optional<Vec3f> given = up ? std::optional(checked(*up)) : std::nullopt;
  const Vec3f z = given && !up->is_rough
                      ? *given
                      : refined_up(samples, choose_up(mesh, cameras, tolerance, given), tolerance);
  const Vec3f x = heading(samples, z);
  const Affine3f world_from_upright{x, cross(z, x), z, z * floor_height(samples, z, tolerance)};
  return to_pose(world_from_upright.as<double>()).inverse();
}

}  // namespace voxweld::model
