#include <algorithm>
#include <cmath>
#include <limits>

#include "simulate/simulate.hpp"
#include "simulate/texture.hpp"

namespace voxweld::simulate {
namespace {

Primitive centred(Shape shape, const Vec3& centre, const Vec3& size, const Paint& paint) {
  return {shape,
          Pose::from_quaternion(centre, {0, 0, 0, 1}),
          {size[0] / 2, size[1] / 2, size[2] / 2},
          paint};
}

// The signed distance to where three perpendicular half-spaces meet, from that to each of them.
double to_corner(double a, double b, double c) {
  const auto outside = [](double value) { return value > 0 ? value * value : 0; };
  return std::sqrt(outside(a) + outside(b) + outside(c)) + std::min(std::max({a, b, c}), 0.0);
}

double to_surface(const Primitive& primitive, const Vec3& local) {
  const auto [x, y, z] = local;
  const Vec3& half = primitive.half_size;
  if (primitive.shape == Shape::sphere) return std::sqrt(x * x + y * y + z * z) - half[0];
  if (primitive.shape == Shape::cylinder) {
    return to_corner(std::sqrt(x * x + z * z) - half[0], std::abs(y) - half[1],
                     std::numeric_limits<double>::lowest());
  }
  const double to_box =
      to_corner(std::abs(x) - half[0], std::abs(y) - half[1], std::abs(z) - half[2]);
  return primitive.shape == Shape::room ? -to_box : to_box;
}

struct Nearest {
  const Primitive* primitive = nullptr;
  Vec3 local{};
  double signed_distance = std::numeric_limits<double>::infinity();
};

Nearest nearest(const Scene& scene, const Vec3& point) {
  Nearest best;
  for (const Primitive& primitive : scene.primitives) {
    // Most primitives are ruled out by their bounding sphere.
    const Vec3 centre = primitive.local_to_world.translation();
    const Vec3& half = primitive.half_size;
    const double x = point[0] - centre[0];
    const double y = point[1] - centre[1];
    const double z = point[2] - centre[2];
    const double reach = best.signed_distance + half[0] + half[1] + half[2];
    if (primitive.shape != Shape::room && x * x + y * y + z * z > reach * reach) continue;

    const Vec3 local = primitive.local_to_world.inverse() * point;
    const double distance = to_surface(primitive, local);
    if (distance < best.signed_distance) best = {&primitive, local, distance};
  }
  return best;
}

}  // namespace

Primitive box(const Vec3& centre, const Vec3& size, const Paint& paint) {
  return centred(Shape::box, centre, size, paint);
}

Primitive room(const Vec3& centre, const Vec3& size, const Paint& paint) {
  return centred(Shape::room, centre, size, paint);
}

Primitive sphere(const Vec3& centre, double radius, const Paint& paint) {
  return centred(Shape::sphere, centre, {2 * radius, 2 * radius, 2 * radius}, paint);
}

Primitive cylinder(const Vec3& centre, double radius, double height, const Paint& paint) {
  return centred(Shape::cylinder, centre, {2 * radius, height, 2 * radius}, paint);
}

double Scene::signed_distance(const Vec3& point) const {
  return nearest(*this, point).signed_distance;
}

double Scene::distance(const Vec3& point) const { return std::abs(signed_distance(point)); }

Color Scene::color(const Vec3& point) const {
  const Nearest found = nearest(*this, point);
  if (found.primitive == nullptr) return {};
  const Float3 color =
      Texture(found.primitive->paint)
          .at({static_cast<float>(found.local[0]), static_cast<float>(found.local[1]),
               static_cast<float>(found.local[2])});
  return {to_level(color.x), to_level(color.y), to_level(color.z)};
}

}  // namespace voxweld::simulate
