#include <cmath>
#include <numbers>

#include "simulate/random.hpp"
#include "simulate/simulate.hpp"

namespace voxweld::simulate {

std::vector<Point> lidar_scan(const Scene& scene, const Lidar& lidar, const Pose& sensor_to_world,
                              std::uint64_t seed) {
  constexpr double kDegree = std::numbers::pi / 180;
  constexpr double kRange = 100;
  Random random(seed);
  std::vector<Point> points;
  for (int ring = 0; ring < lidar.rings; ++ring) {
    const double elevation = (10 - 35.0 * ring / (lidar.rings - 1)) * kDegree;
    for (int column = 0; column < lidar.columns; ++column) {
      const double azimuth = 360.0 * column / lidar.columns * kDegree;
      const auto at = [&](double range) {
        return Vec3{range * std::cos(elevation) * std::cos(azimuth),
                    range * std::cos(elevation) * std::sin(azimuth), range * std::sin(elevation)};
      };
      double range = 0;
      for (double step = 1; step > 1e-4 && range < kRange;) {
        step = scene.signed_distance(sensor_to_world * at(range));
        range += step;
      }
      if (range >= kRange) continue;
      const auto [x, y, z] = at(range + lidar.noise * random.normal());
      points.push_back({static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)});
    }
  }
  return points;
}

}  // namespace voxweld::simulate
