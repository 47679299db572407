#include "simulate/view.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "simulate/materials.hpp"

namespace voxweld::simulate {
namespace {

constexpr float kMiss = std::numeric_limits<float>::infinity();
constexpr double kNearPlane = 1e-3;

Float3 to_float(double x, double y, double z) {
  return {static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)};
}

Float3 to_float(const Vec3& v) { return to_float(v[0], v[1], v[2]); }

Float3 mix(Float3 a, float a_share, Float3 b, float b_share) {
  return {a.x * a_share + b.x * b_share, a.y * a_share + b.y * b_share,
          a.z * a_share + b.z * b_share};
}

template <class Work>
auto for_shape(Shape shape, Work work) {
  if (shape == Shape::box) return work.template operator()<Shape::box>();
  if (shape == Shape::room) return work.template operator()<Shape::room>();
  if (shape == Shape::sphere) return work.template operator()<Shape::sphere>();
  return work.template operator()<Shape::cylinder>();
}

float dot(Float3 a, Float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

// The depths between which a ray is inside a solid.
struct Span {
  float enter;
  float leave;

  Span operator&(Span other) const {
    return {std::max(enter, other.enter), std::min(leave, other.leave)};
  }
};

Span in_slab(float eye, float ray, float half_size) {
  const float inverse = 1 / ray;
  const float a = (-half_size - eye) * inverse;
  const float b = (half_size - eye) * inverse;
  return {std::min(a, b), std::max(a, b)};
}

Span in_ball(Float3 eye, Float3 ray, float radius) {
  const float length2 = dot(ray, ray);
  if (length2 == 0) return dot(eye, eye) < radius * radius ? Span{-kMiss, kMiss} : Span{kMiss, 0};
  // Working from the closest approach avoids the quadratic formula's cancellation.
  const float middle = -dot(eye, ray) / length2;
  const Float3 closest{eye.x + middle * ray.x, eye.y + middle * ray.y, eye.z + middle * ray.z};
  const float chord2 = radius * radius - dot(closest, closest);
  if (chord2 < 0) return {kMiss, 0};
  const float half = std::sqrt(chord2 / length2);
  return {middle - half, middle + half};
}

template <Shape kShape>
float depth_of_hit(Float3 eye, Float3 ray, Float3 half) {
  Span span{};
  if constexpr (kShape == Shape::sphere) {
    span = in_ball(eye, ray, half.x);
  } else if constexpr (kShape == Shape::cylinder) {
    span = in_ball({eye.x, 0, eye.z}, {ray.x, 0, ray.z}, half.x) & in_slab(eye.y, ray.y, half.y);
  } else {
    span = in_slab(eye.x, ray.x, half.x) & in_slab(eye.y, ray.y, half.y) &
           in_slab(eye.z, ray.z, half.z);
  }
  const float z = kShape == Shape::room ? span.leave : span.enter;
  if (span.enter <= span.leave && z > 0) return z;
  return kMiss;
}

template <Shape kShape>
void keep_nearer_hits(const Target& target, int row, Hit* hits) {
  const Float3 eye = target.eye;
  const Float3 half = target.half_size;
  const Float3 first = target.ray(0, row);
  const Float3 step = target.per_column;
  for (int column = target.left, end = target.right; column < end; ++column) {
    const auto u = static_cast<float>(column);
    const Float3 ray{first.x + u * step.x, first.y + u * step.y, first.z + u * step.z};
    const float z = depth_of_hit<kShape>(eye, ray, half);
    if (z < hits[column].z) hits[column] = {z, &target};
  }
}

// Bounds the image of the primitive's box, clipped at the near plane.
void set_pixel_bounds(Target& target, const Vec3& half, const Pose& local_to_camera,
                      const Camera& camera) {
  std::array<Vec3, 8> corners{};
  for (int i = 0; i < 8; ++i) {
    const auto side = [&](int axis) { return (i >> axis & 1) != 0 ? half[axis] : -half[axis]; };
    corners[i] = local_to_camera * Vec3{side(0), side(1), side(2)};
  }
  target.left = camera.width;
  target.top = camera.height;
  const auto cover = [&](double x, double y, double z) {
    const Intrinsics& k = camera.intrinsics;
    const int u = static_cast<int>(std::clamp(k.fx * x / z + k.cx, -2.0, camera.width + 1.0));
    const int v = static_cast<int>(std::clamp(k.fy * y / z + k.cy, -2.0, camera.height + 1.0));
    target.left = std::min(target.left, std::max(u, 0));
    target.top = std::min(target.top, std::max(v, 0));
    target.right = std::max(target.right, std::min(u + 2, camera.width));
    target.bottom = std::max(target.bottom, std::min(v + 2, camera.height));
  };
  for (int i = 0; i < 8; ++i) {
    const Vec3& front = corners[i];
    if (front[2] < kNearPlane) continue;
    cover(front[0], front[1], front[2]);
    for (const int edge : {1, 2, 4}) {
      const Vec3& back = corners[i ^ edge];
      if (back[2] >= kNearPlane) continue;
      const double t = (front[2] - kNearPlane) / (front[2] - back[2]);
      cover(std::lerp(front[0], back[0], t), std::lerp(front[1], back[1], t), kNearPlane);
    }
  }
}

}  // namespace

Target::Target(const Primitive& primitive, const Camera& camera, const Pose& camera_to_world)
    : shape(primitive.shape),
      paint(primitive.paint),
      texture(primitive.paint),
      reflectance(static_cast<float>(primitive.paint.reflectance)),
      gloss(static_cast<float>(primitive.paint.gloss)),
      local_to_world(primitive.local_to_world),
      world_to_local(local_to_world.inverse()),
      half_size(to_float(primitive.half_size)) {
  const Pose camera_to_local = world_to_local * camera_to_world;
  const auto m = camera_to_local.matrix();
  const auto rotated = [&m](double x, double y, double z) {
    return to_float(m[0] * x + m[1] * y + m[2] * z, m[4] * x + m[5] * y + m[6] * z,
                    m[8] * x + m[9] * y + m[10] * z);
  };
  const Intrinsics& k = camera.intrinsics;
  eye = to_float(m[3], m[7], m[11]);
  first_ray = rotated(-k.cx / k.fx, -k.cy / k.fy, 1);
  per_column = rotated(1 / k.fx, 0, 0);
  per_row = rotated(0, 1 / k.fy, 0);
  set_pixel_bounds(*this, primitive.half_size, camera_to_local.inverse(), camera);
}

Float3 Target::normal(Float3 p) const {
  const float radius = half_size.x;
  if (shape == Shape::sphere) return {p.x / radius, p.y / radius, p.z / radius};
  const float off_y = std::abs(p.y) - half_size.y;
  if (shape == Shape::cylinder) {
    const bool on_side = std::sqrt(p.x * p.x + p.z * p.z) - radius > off_y;
    return on_side ? Float3{p.x / radius, 0, p.z / radius} : Float3{0, 1, 0};
  }
  const float off_x = std::abs(p.x) - half_size.x;
  const float off_z = std::abs(p.z) - half_size.z;
  if (std::max(off_x, off_z) <= off_y) return {0, 1, 0};
  return off_x > off_z ? Float3{1, 0, 0} : Float3{0, 0, 1};
}

float Target::incidence(Float3 along, float z) const {
  return std::abs(dot(along, normal(point(along, z)))) / std::sqrt(dot(along, along));
}

View::View(const Scene& scene, const Camera& camera, const Pose& camera_to_world)
    : width_(camera.width), is_lifelike_(scene.is_lifelike) {
  for (const Primitive& primitive : scene.primitives) {
    targets_.emplace_back(primitive, camera, camera_to_world);
  }
}

Float3 View::color(const Hit& hit, int column, int row) const {
  const Target& target = *hit.target;
  const Float3 ray = target.ray(column, row);
  const Float3 p = target.point(ray, hit.z);
  const Float3 own = is_lifelike_ ? material_color(target.paint, target.texture,
                                                   {p, target.normal(p), target.half_size})
                                  : target.texture.at(p);
  if (target.reflectance == 0 && target.gloss == 0) return own;

  const Float3 normal = target.normal(p);
  const Float3 mirrored = mix(ray, 1, normal, -2 * dot(ray, normal));
  const Float3 next = mix(p, 1, mirrored, 1e-3F / std::sqrt(dot(mirrored, mirrored)));
  const Vec3 from = target.local_to_world * Vec3{next.x, next.y, next.z};
  const Float3 far = mix(next, 1, mirrored, 1);
  const Vec3 towards = target.local_to_world * Vec3{far.x, far.y, far.z};
  const Float3 to_lamp = mix(to_float(target.world_to_local.translation()), 1, p, -1);
  const float cosine =
      dot(to_lamp, mirrored) / std::sqrt(dot(to_lamp, to_lamp) * dot(mirrored, mirrored));
  constexpr float kSharpness = 60;
  const float highlight = 255 * target.gloss * std::pow(std::max(cosine, 0.0F), kSharpness);
  const Float3 image = target.reflectance > 0 ? color_along(from, towards) : Float3{};
  return mix(mix(own, 1 - target.reflectance, image, target.reflectance), 1, {1, 1, 1}, highlight);
}

Float3 View::color_along(const Vec3& from, const Vec3& towards) const {
  float nearest = kMiss;
  Float3 color;
  for (const Target& target : targets_) {
    const Float3 eye = to_float(target.world_to_local * from);
    const Float3 ray = mix(to_float(target.world_to_local * towards), 1, eye, -1);
    const float z = for_shape(target.shape, [&]<Shape kShape>() {
      return depth_of_hit<kShape>(eye, ray, target.half_size);
    });
    if (z >= nearest) continue;
    nearest = z;
    color = target.texture.at(mix(eye, 1, ray, z));
  }
  return color;
}

std::vector<Hit> View::trace(int row) const {
  std::vector<Hit> hits(width_, Hit{kMiss, nullptr});
  for (const Target& target : targets_) {
    if (row < target.top || row >= target.bottom) continue;
    for_shape(target.shape,
              [&]<Shape kShape>() { keep_nearer_hits<kShape>(target, row, hits.data()); });
  }
  return hits;
}

}  // namespace voxweld::simulate
