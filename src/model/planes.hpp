// The directions and the levels of a surface's planes.
#pragma once

#include <optional>
#include <vector>

#include "model/geometry.hpp"

namespace voxweld::model {

/// A point of a surface, which stands for that share of its area.
struct Sample {
  Vec3f point;
  Vec3f normal;
  float share;
};

/// About `count` of a marching cubes mesh's vertices, from all over it.
std::vector<Sample> sample_surface(const Mesh& mesh, std::size_t count);

/// The same, but each counts by its share of the cameras' view, since far surface is large and
/// noisy.
std::vector<Sample> sample_views(const Mesh& mesh, std::span<const Pose> cameras,
                                 std::size_t count);

/// Whether two directions are parallel, or opposite, within an angle of that sine.
inline bool is_within(const Vec3f& a, const Vec3f& b, float sine) {
  return length(cross(a, b)) < sine;
}

template <class Test>
float share_where(std::span<const Sample> samples, Test test) {
  float share = 0;
  for (const Sample& sample : samples) share += test(sample) ? sample.share : 0;
  return share;
}

/// The cosine and the sine of the 15 degrees within which a normal counts as along a direction, or
/// across it.
inline constexpr float kAlong = 0.966F;
inline constexpr float kAcross = 0.259F;

/// The direction near `up` to which most of the surface is either square or parallel.
Vec3f squared_up(std::span<const Sample> samples, Vec3f up);

/// Surface that faces up, at one height.
struct Level {
  float height = 0;
  float share = 0;
  std::vector<Sample> samples;
};

/// From the lowest. Each takes the samples within `tolerance` of its height.
std::vector<Level> levels_of(std::span<const Sample> samples, const Vec3f& up, float tolerance);

/// The lowest large level, unless much of the surface lies below it.
std::optional<Level> floor_of(std::span<const Sample> samples, const Vec3f& up, float tolerance);

struct Plane {
  Vec3f point;
  Vec3f normal;
  /// The standard deviations of its samples: along the normal, and along its narrower side.
  float roughness;
  float breadth;
};

/// Refits the plane to the samples near it, so a level that lay askew is taken whole.
Plane plane_of(const Level& level, std::span<const Sample> samples, const Vec3f& up,
               float tolerance);

}  // namespace voxweld::model
