#pragma once

#include <utility>
#include <vector>

#include "model/geometry.hpp"

namespace voxweld::model {

/// A small image on the host. Pixel (x, y) covers [x, x + 1) by [y, y + 1).
template <class T>
struct Raster {
  Raster() = default;
  Raster(int columns, int rows, T value = {})
      : width(columns), height(rows), pixels(static_cast<std::size_t>(columns) * rows, value) {}

  T& operator()(int x, int y) { return pixels[static_cast<std::size_t>(y) * width + x]; }
  const T& operator()(int x, int y) const {
    return pixels[static_cast<std::size_t>(y) * width + x];
  }
  [[nodiscard]] bool contains(float u, float v) const {
    return u >= 0 && v >= 0 && u < static_cast<float>(width) && v < static_cast<float>(height);
  }

  /// Calls `visit(x, y)` for every pixel, by rows.
  template <class Visit>
  void for_each(Visit visit) const {
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) visit(x, y);
    }
  }

  /// Calls `visit(x, y, weight)` for the four pixels between whose centres a point lies.
  template <class Visit>
  void round_about(float u, float v, Visit visit) const {
    u = std::clamp(u - 0.5F, 0.0F, static_cast<float>(width - 1));
    v = std::clamp(v - 0.5F, 0.0F, static_cast<float>(height - 1));
    const int left = static_cast<int>(u);
    const int top = static_cast<int>(v);
    const int right = std::min(left + 1, width - 1);
    const int bottom = std::min(top + 1, height - 1);
    u -= static_cast<float>(left);
    v -= static_cast<float>(top);
    visit(left, top, (1 - u) * (1 - v));
    visit(right, top, u * (1 - v));
    visit(left, bottom, (1 - u) * v);
    visit(right, bottom, u * v);
  }

  [[nodiscard]] T bilinear(float u, float v) const {
    T sum{};
    round_about(u, v, [&](int x, int y, float weight) { sum = sum + (*this)(x, y) * weight; });
    return sum;
  }

  int width = 0;
  int height = 0;
  std::vector<T> pixels;
};

inline float centre_of(int pixel) { return static_cast<float>(pixel) + 0.5F; }

/// Each pixel's sum over the square that reaches `radius` from it.
template <class T>
Raster<T> box_sums(Raster<T> image, int radius) {
  for (int pass = 0; pass < 2 && radius > 0; ++pass) {
    Raster<T> transposed(image.height, image.width);
    for (int y = 0; y < image.height; ++y) {
      T sum{};
      for (int x = -radius; x < image.width; ++x) {
        if (x + radius < image.width) sum = sum + image(x + radius, y);
        if (x - radius > 0) sum = sum - image(x - radius - 1, y);
        if (x >= 0) transposed(y, x) = sum;
      }
    }
    image = std::move(transposed);
  }
  return image;
}

/// Calls `visit(x, y, z)` for the pixels whose centres a triangle covers. Its corners are
/// (u z, v z, z), and may lie behind the camera (Olano and Greer, 1997).
template <class Visit>
void rasterize(const std::array<Vec3f, 3>& corners, int width, int height, Visit visit) {
  const auto& [a, b, c] = corners;
  const auto inside = [&](const Vec3f& side) {
    return std::max({dot(side, a), dot(side, b), dot(side, c)}) > 0;
  };
  const Vec3f size = Vec3i{width, height, 0}.as<float>();
  if (!inside({1, 0, 0}) || !inside({0, 1, 0}) || !inside({-1, 0, size.x}) ||
      !inside({0, -1, size.y}) || !inside({0, 0, 1}))
    return;
  Bounds box;
  for (const Vec3f& corner : corners) box.add(corner * (1 / corner.z));
  if (std::min({a.z, b.z, c.z}) <= 0) box = {{}, size};
  const auto first_from = [](float place, int pixels) {
    return static_cast<int>(std::ceil(std::clamp(place - 0.5F, 0.0F, static_cast<float>(pixels))));
  };
  const int left = first_from(box.low.x, width);
  const int right = first_from(box.high.x, width);
  const int top = first_from(box.low.y, height);
  const int bottom = first_from(box.high.y, height);
  if (left == right || top == bottom) return;

  const std::array p{a.as<double>(), b.as<double>(), c.as<double>()};
  const double volume = dot(p[0], cross(p[1], p[2]));
  if (volume == 0) return;
  const std::array edges{cross(p[1], p[2]) * (1 / volume), cross(p[2], p[0]) * (1 / volume),
                         cross(p[0], p[1]) * (1 / volume)};
  for (int y = top; y < bottom; ++y) {
    for (int x = left; x < right; ++x) {
      const Vec3d ray{x + 0.5, y + 0.5, 1};
      const Vec3d shares{dot(edges[0], ray), dot(edges[1], ray), dot(edges[2], ray)};
      if (std::min({shares.x, shares.y, shares.z}) >= 0)
        visit(x, y, static_cast<float>(1 / (shares.x + shares.y + shares.z)));
    }
  }
}

/// A camera that keeps its precision far from the origin.
struct Projector {
  Vec3f eye;
  Affine3f image_from_offset;

  /// `image_from_camera` takes a point to (u z, v z, z), as this does.
  static Projector of(const Affine3f& image_from_camera, const Pose& camera_to_world) {
    Affine3f turn = to_affine(camera_to_world).as<float>();
    const Vec3f eye = std::exchange(turn.origin, {});
    return {eye, image_from_camera * turn.rigid_inverse()};
  }

  Vec3f operator()(const Vec3f& point) const { return image_from_offset * (point - eye); }
};

/// The nearest triangle at each pixel.
struct DepthBuffer {
  DepthBuffer(int width, int height) : depth(width, height, kInfinity), face(width, height, -1) {}

  void draw(const Mesh& mesh, std::int32_t triangle, const Projector& project) {
    const auto [a, b, c] = corners_of(mesh, mesh.triangles.data()[triangle]);
    rasterize({project(a), project(b), project(c)}, depth.width, depth.height,
              [&](int x, int y, float z) {
                if (z >= depth(x, y)) return;
                depth(x, y) = z;
                face(x, y) = triangle;
              });
  }

  Raster<float> depth;
  Raster<std::int32_t> face;
};

}  // namespace voxweld::model
