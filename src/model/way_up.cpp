// Each direction of the surface's planes is a candidate for the way up. What people scan, and how
// they hold a camera, choose among them. The weights are log odds, rounded from a fit to the public
// scans, parts of them and simulated rooms, each as it was held, on its side and upside down.
#include "model/way_up.hpp"

#include <tuple>

#include "model/planes.hpp"

namespace voxweld::model {
namespace {

constexpr std::size_t kSamplesToChoose = 4000;
constexpr std::size_t kMostAxes = 5;
constexpr float kLeastAxisShare = 0.02F;

/// The normals of the largest planes, and the directions along which two of them run.
std::vector<Vec3f> main_axes(std::span<const Sample> samples) {
  std::vector<std::pair<float, Vec3f>> seeds;
  for (std::size_t i = 0; i < samples.size(); i += samples.size() / 200 + 1) {
    const Vec3f& seed = samples[i].normal;
    seeds.emplace_back(
        share_where(samples,
                    [&](const Sample& s) { return std::abs(dot(s.normal, seed)) > kAlong; }),
        seed);
  }
  std::ranges::stable_sort(seeds, std::greater(), &std::pair<float, Vec3f>::first);
  std::vector<Vec3f> axes;
  const auto add = [&](const Vec3f& axis) {
    if (std::ranges::none_of(axes, [&](const Vec3f& old) { return is_within(old, axis, 0.45F); }))
      axes.push_back(squared_up(samples, axis));
  };
  for (const auto& [share, seed] : seeds) {
    if (share >= kLeastAxisShare && axes.size() < kMostAxes) add(seed);
  }
  for (std::size_t i = axes.size(); i-- > 0;) {
    for (std::size_t j = 0; j < i; ++j) add(normalized(cross(axes[i], axes[j])));
  }
  return axes;
}

/// Most surface is level or vertical, much of it faces up at several heights, little faces down,
/// and a scene is wider than it is tall. `size` is its mean distance from the cameras.
float odds_by_surface(const Vec3f& up, std::span<const Sample> samples, float size,
                      float tolerance) {
  if (samples.empty()) return 0;
  const auto facing = [&](float low, float high) {
    return share_where(samples, [&](const Sample& sample) {
      return dot(sample.normal, up) >= low && dot(sample.normal, up) <= high;
    });
  };
  const float tops = facing(kAlong, 2);
  const float square = tops + facing(-2, -kAlong) + facing(-kAcross, kAcross);
  const auto levels_facing = [&](const Vec3f& way) {
    const auto count =
        std::ranges::count_if(levels_of(samples, way, 2 * tolerance),
                              [](const Level& level) { return level.share > 0.003F; });
    return std::min(static_cast<float>(count), 5.0F);
  };
  std::vector<float> heights;
  for (const Sample& sample : samples) heights.push_back(dot(sample.point, up));
  const float tallness = (quantile(heights, 0.98) - quantile(heights, 0.02)) / size;
  return 12.5F * square + 9 * std::sqrt(std::min(tops, 0.25F)) + 0.6F * levels_facing(up) -
         0.5F * levels_facing(up * -1) - 7 * std::min(tallness, 3.0F);
}

/// A camera turns about the way up, is mostly held upright, else on its side or upside down, and
/// seldom looks straight down.
float odds_by_cameras(const Vec3f& up, std::span<const Pose> cameras) {
  Vec3f seen{};
  for (const Pose& camera : cameras) {
    seen = seen + to_affine(camera).as<float>().rigid_inverse().linear(up) *
                      (1 / static_cast<float>(cameras.size()));
  }
  const float across = std::hypot(seen.x, seen.y) + 1e-6F;
  const float landscape = std::pow(seen.y / across, 4.0F) * (seen.y < 0 ? 7.3F : 5.5F);
  const float portrait = std::pow(seen.x / across, 4.0F) * 6.5F;
  return 3 * length(seen) + (landscape + portrait) * across - 2.2F * std::max(-seen.z - 0.7F, 0.0F);
}

/// A map that was saved upright stays so.
float odds_by_world(const Vec3f& up, std::span<const Sample> samples, float tolerance) {
  if (up.z < 0.9995F) return 0;
  const std::optional<Level> floor = floor_of(samples, up, tolerance);
  return floor && std::abs(floor->height) < tolerance ? 8 : 0;
}

float mean_distance(std::span<const Sample> samples, std::span<const Pose> cameras) {
  Vec3f middle{};
  for (const Pose& camera : cameras)
    middle = middle + position_of(camera) * (1 / static_cast<float>(cameras.size()));
  float distance = 0;
  for (const Sample& sample : samples) distance += sample.share * length(sample.point - middle);
  return distance;
}

}  // namespace

Vec3f choose_up(const Mesh& mesh, std::span<const Pose> cameras, float tolerance,
                const std::optional<Vec3f>& hint) {
  const std::vector<Sample> samples = sample_views(mesh, cameras, kSamplesToChoose);
  Vec3f held{};
  for (const Pose& camera : cameras) held = held - to_affine(camera).y.as<float>();
  Vec3f best = hint.value_or(length(held) > 0 ? normalized(held) : Vec3f{0, 0, 1});
  std::vector<Vec3f> axes = main_axes(samples);
  // One plane may be a wall, as tall as the view, and no plane says nothing.
  const float size = axes.size() < 2 ? kInfinity : mean_distance(samples, cameras);
  if (axes.size() < 2) axes.push_back(squared_up(samples, best));
  if (axes.size() == 2 && !is_within(axes[0], best, kAcross))
    axes[1] = normalized(best - axes[0] * dot(best, axes[0]));
  float best_score = -kInfinity;
  for (const Vec3f& axis : axes) {
    for (const Vec3f& up : {axis, axis * -1}) {
      if (hint && dot(up, *hint) < 0.5F) continue;
      const float score = odds_by_surface(up, samples, size, tolerance) +
                          odds_by_cameras(up, cameras) +
                          (hint ? 10 * dot(up, *hint) : odds_by_world(up, samples, tolerance));
      if (score > best_score) std::tie(best_score, best) = std::pair(score, up);
    }
  }
  return best;
}

}  // namespace voxweld::model
