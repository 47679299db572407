// The adapter's kernels. Each job does one of its `count` elements, and none depends on another.
#pragma once

#include <math.h>

#include <cstddef>
#include <cstdint>
#include <variant>
#include <voxweld/kit/views.hpp>

namespace voxweld::pcl_kinfu {

/// Laid out as voxweld::Point.
struct Float3 {
  float x, y, z;

  VOXWELD_HOST_DEVICE Float3 operator+(Float3 b) const { return {x + b.x, y + b.y, z + b.z}; }
  VOXWELD_HOST_DEVICE Float3 operator*(float s) const { return {x * s, y * s, z * s}; }
  VOXWELD_HOST_DEVICE float dot(Float3 b) const { return x * b.x + y * b.y + z * b.z; }
  /// NaN for the zero vector.
  VOXWELD_HOST_DEVICE Float3 unit() const { return *this * (1 / sqrtf(dot(*this))); }
};

/// PCL's PointXYZ is one of these, its Normal two, and its PointNormal three.
struct alignas(16) Float4 {
  Float3 xyz;
  float w;
};

/// Laid out as PixelRGB.
struct Byte3 {
  unsigned char levels[3];
};

/// Writes a PointXYZ if it is one Float4 `wide`, and else a Normal.
VOXWELD_HOST_DEVICE inline void store(Float3 value, Float4* array, std::size_t index, int wide) {
  array[index * wide] = {value, wide == 1 ? 1.0F : 0.0F};
  if (wide == 2) array[index * wide + 1] = {};
}

struct Box {
  Float3 low, high;

  VOXWELD_HOST_DEVICE bool holds(Float3 p) const {
    return p.x >= low.x && p.y >= low.y && p.z >= low.z && p.x <= high.x && p.y <= high.y &&
           p.z <= high.z;
  }
};

struct Pixel {
  VOXWELD_HOST_DEVICE Pixel(std::size_t index, int cols)
      : x(static_cast<int>(index) % cols), y(static_cast<int>(index) / cols) {}

  int x, y;
};

/// A camera's rays in the volume's frame.
struct Rays {
  Float3 origin, first, right, down;

  VOXWELD_HOST_DEVICE Float3 point(Pixel p, float depth) const {
    return origin + (first + right * p.x + down * p.y) * depth;
  }
};

/// A RayCaster::MapArr.
struct Planes {
  kit::PtrStepSz<float> map;

  VOXWELD_HOST_DEVICE Float3 get(Pixel p) const {
    return {map(p.y, p.x), map(p.y + map.rows / 3, p.x), map(p.y + map.rows / 3 * 2, p.x)};
  }
  VOXWELD_HOST_DEVICE void set(Pixel p, Float3 value) {
    map(p.y, p.x) = value.x;
    map(p.y + map.rows / 3, p.x) = value.y;
    map(p.y + map.rows / 3 * 2, p.x) = value.z;
  }
};

/// Keeps the readings that lie in a box, and beyond `nearest` metres.
struct CropDepth {
  std::size_t count;
  kit::PtrStepSz<const std::uint16_t> depth;
  Rays rays;
  Box box;
  float nearest;
  std::uint16_t* cropped;

  VOXWELD_HOST_DEVICE void operator()(std::size_t i) {
    const Pixel p(i, depth.cols);
    const std::uint16_t reading = depth(p.y, p.x);
    const float metres = reading / 1000.0F;
    cropped[i] = metres > nearest && box.holds(rays.point(p, metres)) ? reading : 0;
  }
};

/// Packs the vertices or the triangles that lie in a box, in their order. An element is a run of
/// them. Without `packed`, it only counts each run's points into `places`.
struct PackSurface {
  static constexpr std::size_t kRun = 32;

  std::size_t count;
  std::size_t pieces;
  const Float3* vertices;
  /// Null to pack the vertices themselves.
  const std::int32_t* triangles;
  Box box;
  std::size_t* places;
  Float4* packed;

  VOXWELD_HOST_DEVICE void operator()(std::size_t run) {
    std::size_t place = packed != nullptr ? places[run] : 0;
    const int corners = triangles != nullptr ? 3 : 1;
    for (std::size_t i = run * kRun; i < pieces && i < (run + 1) * kRun; ++i) {
      bool is_inside = true;
      for (int c = 0; c < corners; ++c) is_inside = is_inside && box.holds(corner(i, c));
      if (!is_inside) continue;
      for (int c = 0; c < corners && packed != nullptr; ++c)
        store(corner(i, c), packed, place + c, 1);
      place += corners;
    }
    if (packed == nullptr) places[run] = place;
  }

  /// PCL's triangles turn the other way than voxweld's.
  VOXWELD_HOST_DEVICE Float3 corner(std::size_t piece, int c) const {
    return triangles != nullptr ? vertices[triangles[3 * piece + (3 - c) % 3]] : vertices[piece];
  }
};

/// A vertex lies on an edge of four cubes of voxels, and only one of them need be observed. The
/// corners of a tiny tetrahedron round it fall into all four, whichever way the edge runs.
struct PlaceProbes {
  static constexpr int kEach = 4;

  std::size_t count;
  const Float4* points;
  Box box;
  float reach;
  Float3* probes;

  VOXWELD_HOST_DEVICE void operator()(std::size_t i) {
    const Float3 point = points[i / kEach].xyz;
    const float x = (i & 1) != 0 ? 1 : -1;
    const float y = (i & 2) != 0 ? 1 : -1;
    probes[i] = box.holds(point) ? point + Float3{x, y, x * y} * reach : Float3{NAN, NAN, NAN};
  }
};

struct AverageGradients {
  std::size_t count;
  const Float3* gradients;
  Float4* normals;
  int wide;

  VOXWELD_HOST_DEVICE void operator()(std::size_t i) {
    Float3 sum{};
    for (int probe = 0; probe < PlaceProbes::kEach; ++probe) {
      const Float3 gradient = gradients[i * PlaceProbes::kEach + probe];
      if (!isnan(gradient.x)) sum = sum + gradient;
    }
    store(sum.unit(), normals, i, wide);
  }
};

/// From a Rendering to PCL's maps.
struct FillMaps {
  std::size_t count;
  const float* depths;
  const Float3* normals;
  Rays rays;
  Box box;
  Planes vertex_map, normal_map;
  kit::PtrStepSz<std::uint16_t> millimetres;

  VOXWELD_HOST_DEVICE void operator()(std::size_t i) {
    const Pixel p(i, millimetres.cols);
    const Float3 point = rays.point(p, depths[i]);
    const bool hits = depths[i] > 0 && box.holds(point);
    vertex_map.set(p, hits ? point : Float3{NAN, NAN, NAN});
    normal_map.set(p, hits ? normals[i] : Float3{NAN, NAN, NAN});
    const float rounded = depths[i] * 1000 + 0.5F;
    millimetres(p.y, p.x) = static_cast<std::uint16_t>(hits && rounded < 65536 ? rounded : 0);
  }
};

struct Shade {
  std::size_t count;
  Planes vertex_map, normal_map;
  Float3 light;
  kit::PtrStepSz<Byte3> view;

  VOXWELD_HOST_DEVICE void operator()(std::size_t i) {
    const Pixel p(i, view.cols);
    const float lit = fabsf((light + vertex_map.get(p) * -1).unit().dot(normal_map.get(p)));
    const auto grey = static_cast<unsigned char>(isnan(lit) ? 0 : 50 + 205 * fminf(lit, 1));
    view(p.y, p.x) = {{grey, grey, grey}};
  }
};

struct Interleave {
  std::size_t count;
  Planes planes;
  kit::PtrStep<Float4> cloud;
  int wide;

  VOXWELD_HOST_DEVICE void operator()(std::size_t i) {
    const Pixel p(i, planes.map.cols);
    store(planes.get(p), cloud.ptr(p.y), p.x, wide);
  }
};

/// Mixes colours into the pixels that show a surface.
struct Tint {
  std::size_t count;
  kit::PtrStep<const Byte3> colors;
  float share;
  kit::PtrStepSz<Byte3> view;

  VOXWELD_HOST_DEVICE void operator()(std::size_t i) {
    const Pixel p(i, view.cols);
    unsigned char* levels = view(p.y, p.x).levels;
    if ((levels[0] | levels[1] | levels[2]) == 0) return;
    for (int c = 0; c < 3; ++c) {
      const float mixed = levels[c] + (colors(p.y, p.x).levels[c] - levels[c]) * share;
      levels[c] = static_cast<unsigned char>(rintf(mixed));
    }
  }
};

struct JoinNormals {
  std::size_t count;
  const Float4* points;
  const Float4* normals;
  Float4* joined;

  VOXWELD_HOST_DEVICE void operator()(std::size_t i) {
    joined[3 * i] = points[i];
    joined[3 * i + 1] = normals[2 * i];
    joined[3 * i + 2] = normals[2 * i + 1];
  }
};

using Job = std::variant<CropDepth, PackSurface, PlaceProbes, AverageGradients, FillMaps, Shade,
                         Interleave, Tint, JoinNormals>;

}  // namespace voxweld::pcl_kinfu
