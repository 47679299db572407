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

/// The samples round the cameras, if those moved over ground that lies higher than the land beside
/// it, as a road does. Else all. Each sample stands for `area` square metres.
std::vector<Sample> round_the_path(std::vector<Sample> samples, float area,
                                   std::span<const Pose> cameras, const Vec3f& up,
                                   float tolerance) {
  // No furniture is so large.
  constexpr float kLeastGroundArea = 20;
  const float lowest = floor_height(samples, up, tolerance);
  std::vector<Vec3f> eyes;
  for (std::size_t i = 0; i < cameras.size(); i += cameras.size() / 200 + 1)
    eyes.push_back(position_of(cameras[i]));
  std::vector<Sample> near = samples;
  std::erase_if(near, [&](const Sample& sample) {
    return std::ranges::none_of(eyes, [&](const Vec3f& eye) {
      return length(cross(sample.point - eye, up)) < 2 * (dot(eye, up) - lowest);
    });
  });
  const std::optional<Level> ground = floor_of(near, up, tolerance);
  const bool is_raised = ground && ground->height > lowest + 2 * tolerance &&
                         area * static_cast<float>(ground->samples.size()) > kLeastGroundArea;
  return is_raised ? std::move(near) : std::move(samples);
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
  const bool is_exact = given && !up->is_rough;
  Vec3f z = is_exact ? *given
                     : refined_up(samples, choose_up(mesh, cameras, tolerance, given), tolerance);
  const auto area = static_cast<float>(voxel_size * voxel_size) *
                    static_cast<float>(mesh.vertices.size()) /
                    static_cast<float>(samples.size() + 1);
  const std::vector<Sample> ground = round_the_path(samples, area, cameras, z, tolerance);
  if (!is_exact && ground.size() < samples.size()) z = refined_up(ground, z, tolerance);
  const Vec3f x = heading(samples, z);
  const Affine3f world_from_upright{x, cross(z, x), z, z * floor_height(ground, z, tolerance)};
  return to_pose(world_from_upright.as<double>()).inverse();
}

}  // namespace voxweld::model
