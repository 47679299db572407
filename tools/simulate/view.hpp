#pragma once

#include <vector>

#include "simulate/simulate.hpp"
#include "simulate/texture.hpp"

namespace voxweld::simulate {

/// A primitive as one camera sees it, in the primitive's own frame.
struct Target {
  Target(const Primitive& primitive, const Camera& camera, const Pose& camera_to_world);

  /// A pixel's ray. It is scaled so that `eye + z * ray` has depth z.
  [[nodiscard]] Float3 ray(int column, int row) const {
    const auto u = static_cast<float>(column);
    const auto v = static_cast<float>(row);
    return {first_ray.x + v * per_row.x + u * per_column.x,
            first_ray.y + v * per_row.y + u * per_column.y,
            first_ray.z + v * per_row.z + u * per_column.z};
  }

  [[nodiscard]] Float3 point(Float3 along, float z) const {
    return {eye.x + z * along.x, eye.y + z * along.y, eye.z + z * along.z};
  }

  /// At a point of its surface, facing either way.
  [[nodiscard]] Float3 normal(Float3 p) const;
  /// The cosine of the angle between a ray and the normal where it hits, at depth z.
  [[nodiscard]] float incidence(Float3 along, float z) const;

  Shape shape;
  Paint paint;
  Texture texture;
  float reflectance;
  float gloss;
  Pose local_to_world;
  Pose world_to_local;
  Float3 half_size;
  Float3 eye;
  Float3 first_ray;
  Float3 per_column;
  Float3 per_row;
  /// The pixels that it may cover; the ends are excluded.
  int left = 0;
  int right = 0;
  int top = 0;
  int bottom = 0;
};

struct Hit {
  float z;
  const Target* target;  ///< Null where the ray meets nothing.
};

/// Casts a camera's rays into a scene, a row at a time.
class View {
 public:
  View(const Scene& scene, const Camera& camera, const Pose& camera_to_world);

  [[nodiscard]] std::vector<Hit> trace(int row) const;
  /// What the pixel shows, in 8-bit levels. It has hit something.
  [[nodiscard]] Float3 color(const Hit& hit, int column, int row) const;

 private:
  /// The unlit colour that a ray in the world meets first.
  [[nodiscard]] Float3 color_along(const Vec3& from, const Vec3& towards) const;

  int width_;
  bool is_lifelike_;
  std::vector<Target> targets_;
};

}  // namespace voxweld::simulate
