// Quadric edge collapse (Garland and Heckbert, 1997), by meshoptimizer. Its floats resolve a
// fraction of a voxel only across some hundreds of them, so it gets a tile at a time.
#include "model/simplify.hpp"

#include <meshoptimizer.h>

#include <map>
#include <unordered_map>
#include <vector>

#include "meshing/components.hpp"
#include "model/geometry.hpp"
#include "model/parallel.hpp"

namespace voxweld::model {
namespace {

constexpr float kTileVoxels = 256;
constexpr float kToleranceVoxels = 0.3F;
// Cutting corners takes from a solid's volume.
constexpr float kSolidToleranceVoxels = 0.05F;
// The second round thins the seams between the first round's tiles. If the first leaves over so
// many triangles, and over this share, the surface is rough with noise, and the second goes
// further.
constexpr float kSeamToleranceVoxels = 0.15F;
constexpr float kRoughToleranceVoxels = 0.62F;
constexpr float kManyTriangles = 50000;
constexpr float kShareIfSmooth = 0.075F;
// The standard deviation, in 8-bit levels, of colours that one vertex may stand for.
constexpr float kEvenColor = 8;
constexpr int kTriesToStayClosed = 8;

using Triangles = std::vector<Triangle>;
/// For each vertex, whether it must stay.
using Pins = std::vector<bool>;

unsigned* indices_of(Triangles& triangles) { return reinterpret_cast<unsigned*>(triangles.data()); }

/// Stops at `target` triangles, or at an error of `tolerance` metres.
Triangles collapse(const Mesh& mesh, Triangles triangles, const Pins& pins, std::size_t target,
                   float tolerance) {
  std::unordered_map<std::int32_t, std::int32_t> own_index;
  std::vector<std::int32_t> mesh_index;
  std::vector<Point> points;
  for (Triangle& triangle : triangles) {
    for (std::int32_t& corner : triangle) {
      const auto [found, is_new] = own_index.try_emplace(corner, points.size());
      if (is_new) {
        // Version 0.18 takes no list of locks, but it locks a place that three vertices share.
        const std::size_t count = points.size() + (pins[corner] ? 3 : 1);
        points.resize(count, mesh.vertices.data()[corner]);
        mesh_index.resize(count, corner);
      }
      corner = found->second;
    }
  }
  const float extent = meshopt_simplifyScale(points[0].data(), points.size(), sizeof(Point));
  triangles.resize(meshopt_simplify(indices_of(triangles), indices_of(triangles),
                                    3 * triangles.size(), points[0].data(), points.size(),
                                    sizeof(Point), 3 * target, std::min(tolerance / extent, 1.0F),
                                    0, nullptr) /
                   3);
  for (Triangle& triangle : triangles) {
    for (std::int32_t& corner : triangle) corner = mesh_index[corner];
  }
  return triangles;
}

/// The tiles' corners are `shift` of a tile from the origin.
Triangles collapse_tiles(const Mesh& mesh, const Triangles& triangles, Pins pins, float shift,
                         float tolerance_voxels, const SimplifyOptions& options) {
  const float side = kTileVoxels * options.voxel_size;
  std::map<std::uint64_t, std::int32_t> numbers;
  std::vector<Triangles> tiles;
  std::vector<std::int32_t> tile_of(pins.size(), -1);
  for (const Triangle& triangle : triangles) {
    const Vec3f middle = centroid(corners_of(mesh, triangle)) - Vec3f{side, side, side} * shift;
    const std::int32_t tile =
        numbers.try_emplace(cell_key(middle, side), tiles.size()).first->second;
    tiles.resize(numbers.size());
    tiles[tile].push_back(triangle);
    for (const std::int32_t corner : triangle) {
      if (tile_of[corner] >= 0 && tile_of[corner] != tile) pins[corner] = true;
      tile_of[corner] = tile;
    }
  }
  in_parallel(options.threads, tiles.size(), 1, [&](std::size_t i) {
    tiles[i] = collapse(mesh, std::move(tiles[i]), pins, 0, tolerance_voxels * options.voxel_size);
  });
  Triangles all;
  for (const Triangles& tile : tiles) all.insert(all.end(), tile.begin(), tile.end());
  return all;
}

Triangles collapse_all(const Mesh& mesh, const Pins& pins, const SimplifyOptions& options) {
  Triangles full(mesh.triangles.host().begin(), mesh.triangles.host().end());
  // Floors and walls tend to lie on the world's planes, which the seams should not follow.
  Triangles light =
      collapse_tiles(mesh, full, pins, 0.23F,
                     options.keep_closed ? kSolidToleranceVoxels : kToleranceVoxels, options);
  const float excess = static_cast<float>(light.size()) /
                       std::max(kManyTriangles, kShareIfSmooth * static_cast<float>(full.size()));
  const float tolerance =
      options.triangles || options.keep_colors
          ? kSeamToleranceVoxels
          : std::clamp(0.6F * (excess - 1), kSeamToleranceVoxels, kRoughToleranceVoxels);
  if (!options.keep_closed) light = collapse_tiles(mesh, light, pins, 0.73F, tolerance, options);
  if (!options.triangles) return light;
  const std::size_t most = *options.triangles;
  return collapse(mesh, std::move(light.size() >= most ? light : full), pins, most, kInfinity);
}

/// Pins one vertex in each eighth of every cube whose colour is uneven, for cubes of several sizes.
void pin_color_changes(const Mesh& mesh, float voxel_size, Pins& pins) {
  struct Cube {
    Vec3f sum{};
    float squares = 0;
    float count = 0;
    unsigned pinned_eighths = 0;
  };
  for (const float voxels : {64.0F, 32.0F, 16.0F, 8.0F, 4.0F}) {
    std::unordered_map<std::uint64_t, Cube> cubes;
    const auto place_of = [&](std::size_t vertex) {
      const Vec3i half =
          floor_to_int(to_vector(mesh.vertices.data()[vertex]) * (2 / (voxels * voxel_size)));
      return std::pair<Cube&, unsigned>(
          cubes[cell_key(Vec3i{half.x >> 1, half.y >> 1, half.z >> 1})],
          1U << ((half.x & 1) | (half.y & 1) << 1 | (half.z & 1) << 2));
    };
    for (std::size_t i = 0; i < pins.size(); ++i) {
      const auto [cube, eighth] = place_of(i);
      const Vec3f color = to_vector(mesh.colors.data()[i]);
      cube.sum = cube.sum + color;
      cube.squares += dot(color, color);
      ++cube.count;
      if (pins[i]) cube.pinned_eighths |= eighth;
    }
    for (std::size_t i = 0; i < pins.size(); ++i) {
      const auto [cube, eighth] = place_of(i);
      const float variance = (cube.squares - dot(cube.sum, cube.sum) / cube.count) / cube.count / 3;
      if (variance < kEvenColor * kEvenColor || (cube.pinned_eighths & eighth) != 0) continue;
      cube.pinned_eighths |= eighth;
      pins[i] = true;
    }
  }
}

/// A vertex's own normal would shade a large triangle by one voxel's noise. So it gets that of the
/// triangles round it, by area, and then of theirs.
Mesh reduced_to(const Mesh& full, Triangles triangles) {
  Mesh mesh = submesh(full, std::move(triangles));
  std::vector<Vec3f> sums(mesh.vertices.size());
  for (const Triangle& triangle : mesh.triangles.host()) {
    const Vec3f area = area_vector(corners_of(mesh, triangle));
    for (const std::int32_t corner : triangle) sums[corner] = sums[corner] + area;
  }
  std::vector<Vec3f> wider = sums;
  for (const Triangle& triangle : mesh.triangles.host()) {
    for (int i = 0; i < 3; ++i) {
      const Vec3f& own = sums[triangle[i]];
      const Vec3f& next = sums[triangle[(i + 1) % 3]];
      // Not across a corner.
      if (dot(own, next) > 0.7F * length(own) * length(next))
        wider[triangle[i]] = wider[triangle[i]] + next * 0.5F;
    }
  }
  for (std::size_t i = 0; i < wider.size(); ++i) {
    if (length(wider[i]) > 0) mesh.normals.data()[i] = to_point(wider[i] * (1 / length(wider[i])));
  }
  return mesh;
}

/// The ends of the edges that two triangles run along in the same direction.
std::vector<std::int32_t> pinched_vertices(const Triangles& triangles) {
  std::vector<std::pair<std::int32_t, std::int32_t>> edges;
  for (const auto& [a, b, c] : triangles) edges.insert(edges.end(), {{a, b}, {b, c}, {c, a}});
  std::ranges::sort(edges);
  std::vector<std::int32_t> pinched;
  for (std::size_t i = 1; i < edges.size(); ++i) {
    if (edges[i] == edges[i - 1]) pinched.push_back(edges[i].first);
  }
  return pinched;
}

/// Collapsing can pinch a thin part. Such places are pinned, ever more widely.
Mesh simplified_solid(const Mesh& mesh, Pins pins, const SimplifyOptions& options) {
  for (int tries = 1; tries <= kTriesToStayClosed; ++tries) {
    Triangles triangles = collapse_all(mesh, pins, options);
    const std::vector<std::int32_t> pinched = pinched_vertices(triangles);
    if (pinched.empty() && !triangles.empty()) return reduced_to(mesh, std::move(triangles));
    const float reach = static_cast<float>(tries) * options.voxel_size;
    for (const std::int32_t vertex : pinched) {
      const Vec3f middle = to_vector(mesh.vertices.data()[vertex]);
      for (std::size_t i = 0; i < pins.size(); ++i) {
        if (length(to_vector(mesh.vertices.data()[i]) - middle) < reach) pins[i] = true;
      }
    }
  }
  return mesh;
}

}  // namespace

Mesh simplified(const Mesh& mesh, const SimplifyOptions& options) {
  if (mesh.triangles.size() <= options.triangles.value_or(0)) return mesh;
  Pins pins(mesh.vertices.size());
  if (options.keep_colors && !options.triangles && !mesh.colors.empty())
    pin_color_changes(mesh, options.voxel_size, pins);
  if (options.keep_closed) return simplified_solid(mesh, std::move(pins), options);

  Triangles triangles = collapse_all(mesh, pins, options);
  if (options.triangles && triangles.size() > *options.triangles) {
    // The holes and the pieces alone need more, so some of them must go.
    Triangles fewer(triangles.size());
    fewer.resize(meshopt_simplifySloppy(indices_of(fewer), indices_of(triangles),
                                        3 * triangles.size(), mesh.vertices.data()->data(),
                                        mesh.vertices.size(), sizeof(Point), 3 * *options.triangles,
                                        1, nullptr) /
                 3);
    triangles = std::move(fewer);
  }
  return reduced_to(mesh, std::move(triangles));
}

}  // namespace voxweld::model
