#include "simulate/view.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace voxweld::simulate {
namespace {

constexpr float kMiss = std::numeric_limits<float>::infinity();
constexpr double kNearPlane = 1e-3;

Float3 to_float(double x, double y, double z) {
  return {static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)};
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
      texture(primitive.paint),
      half_size(to_float(primitive.half_size[0], primitive.half_size[1], primitive.half_size[2])) {
  const Pose camera_to_local = primitive.local_to_world.inverse() * camera_to_world;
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

float Target::incidence(Float3 along, float z) const {
  const Float3 p = point(along, z);
  const float off_y = std::abs(p.y) - half_size.y;
  float along_normal = along.y;
  if (shape == Shape::sphere) {
    along_normal = dot(along, p) / half_size.x;
  } else if (shape == Shape::cylinder) {
    if (std::sqrt(p.x * p.x + p.z * p.z) - half_size.x > off_y) {
      along_normal = (along.x * p.x + along.z * p.z) / half_size.x;
    }
  } else {
    const float off_x = std::abs(p.x) - half_size.x;
    const float off_z = std::abs(p.z) - half_size.z;
    if (std::max(off_x, off_z) > off_y) along_normal = off_x > off_z ? along.x : along.z;
  }
  return std::abs(along_normal) / std::sqrt(dot(along, along));
}

View::View(const Scene& scene, const Camera& camera, const Pose& camera_to_world)
    : width_(camera.width) {
  for (const Primitive& primitive : scene.primitives) {
    const Target target(primitive, camera, camera_to_world);
    if (target.left < target.right && target.top < target.bottom) targets_.push_back(target);
  }
}

std::vector<Hit> View::trace(int row) const {
  std::vector<Hit> hits(width_, Hit{kMiss, nullptr});
  for (const Target& target : targets_) {
    if (row < target.top || row >= target.bottom) continue;
    switch (target.shape) {
      case Shape::box:
        keep_nearer_hits<Shape::box>(target, row, hits.data());
        break;
      case Shape::room:
        keep_nearer_hits<Shape::room>(target, row, hits.data());
        break;
      case Shape::sphere:
        keep_nearer_hits<Shape::sphere>(target, row, hits.data());
        break;
      case Shape::cylinder:
        keep_nearer_hits<Shape::cylinder>(target, row, hits.data());
        break;
    }
  }
  return hits;
}

}  // namespace voxweld::simulate
