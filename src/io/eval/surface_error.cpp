#include "io/eval/surface_error.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "io/eval/surface_index.hpp"
#include "voxweld/error.hpp"

namespace voxweld::eval {
namespace {

// From 0 to 1. The standard fixes the engine's numbers, but not those of its distributions.
double uniform(std::mt19937_64& random) { return static_cast<double>(random() >> 11) * 0x1p-53; }

std::vector<Position> sample_cloud(const std::vector<Position>& points, std::size_t count) {
  if (points.size() <= count) return points;
  std::mt19937_64 random;
  std::vector<Position> samples;
  samples.reserve(count);
  // Knuth's selection sampling: each point is as likely, and they stay in order.
  for (std::size_t i = 0; samples.size() < count; ++i) {
    if (random() % (points.size() - i) < count - samples.size()) samples.push_back(points[i]);
  }
  return samples;
}

// One sample in each equal part of the area. That varies less than free draws do, and successive
// samples meet the same boxes of the index.
std::vector<Position> sample_mesh(const Surface& mesh, std::size_t count) {
  const std::vector<Position>& at = mesh.vertices;
  const auto area_of = [&at](const Corners& corners) {
    const Position normal = cross(at[corners[1]] - at[corners[0]], at[corners[2]] - at[corners[0]]);
    return std::sqrt(dot(normal, normal)) / 2;
  };
  double total = 0;
  for (const Corners& corners : mesh.triangles) total += area_of(corners);
  if (total == 0) throw Error("its faces have no area");

  std::mt19937_64 random;
  std::vector<Position> samples;
  samples.reserve(count);
  std::size_t triangle = 0;
  double passed = area_of(mesh.triangles[0]);
  for (std::size_t i = 0; i < count; ++i) {
    const double place =
        total * (static_cast<double>(i) + uniform(random)) / static_cast<double>(count);
    while (passed < place && triangle + 1 < mesh.triangles.size()) {
      passed += area_of(mesh.triangles[++triangle]);
    }
    const auto [a, b, c] = mesh.triangles[triangle];
    const double out = std::sqrt(uniform(random));
    const double across = uniform(random);
    samples.push_back(at[a] + (at[b] - at[a] + (at[c] - at[b]) * across) * out);
  }
  return samples;
}

}  // namespace

std::vector<Position> sample_surface(const Surface& surface, std::size_t count) {
  return surface.is_cloud() ? sample_cloud(surface.vertices, count) : sample_mesh(surface, count);
}

Distances distances_to(const Surface& surface, std::span<const Position> samples,
                       double threshold) {
  const SurfaceIndex index(surface);
  std::vector<double> distances(samples.size());
#pragma omp parallel for schedule(dynamic, 512)
  for (std::size_t i = 0; i < samples.size(); ++i) distances[i] = index.distance(samples[i]);

  std::ranges::sort(distances);
  const std::size_t count = distances.size();
  const auto within = std::ranges::upper_bound(distances, threshold) - distances.begin();
  return {
      .samples = count,
      .mean = std::accumulate(distances.begin(), distances.end(), 0.0) / static_cast<double>(count),
      .median = (distances[(count - 1) / 2] + distances[count / 2]) / 2,
      .share_within = static_cast<double>(within) / static_cast<double>(count)};
}

}  // namespace voxweld::eval
