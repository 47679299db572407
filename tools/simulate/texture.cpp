#include "simulate/texture.hpp"

#include <cmath>
#include <numbers>

#include "simulate/random.hpp"

namespace voxweld::simulate {
namespace {

// A feature is half a wave.
constexpr double kShortestWave = 0.08;
constexpr double kLongestWave = 0.8;
// In 8-bit levels. Short waves are fainter, which keeps the colour smooth across a voxel.
constexpr double kShortestAmplitude = 4.5;
constexpr double kLongestAmplitude = 11;
// Each wave's direction is this far round from the last, so that every plane is textured both ways.
constexpr double kGoldenAngle = 2 * std::numbers::pi / (std::numbers::phi * std::numbers::phi);

}  // namespace

Texture::Texture(const Paint& paint)
    : base_{static_cast<float>(paint.base[0]), static_cast<float>(paint.base[1]),
            static_cast<float>(paint.base[2])},
      bare_(!paint.texture) {
  if (bare_) return;
  Random random(*paint.texture);
  double azimuth = random.uniform(0, 2 * std::numbers::pi);
  for (int i = 0; i < kGroups * kLanes; ++i) {
    const double rank = (i + random.uniform()) / (kGroups * kLanes);
    const double length = kShortestWave * std::pow(kLongestWave / kShortestWave, rank);
    const double amplitude = 16 * std::lerp(kShortestAmplitude, kLongestAmplitude, rank);
    const double z = random.uniform(-1, 1);
    const double across = std::sqrt(1 - z * z);
    azimuth += kGoldenAngle;

    Waves& waves = waves_[i / kLanes];
    const int lane = i % kLanes;
    waves.x[lane] = across * std::cos(azimuth) / length;
    waves.y[lane] = across * std::sin(azimuth) / length;
    waves.z[lane] = z / length;
    waves.phase[lane] = random.uniform();
    waves.red[lane] = amplitude * random.uniform(0.6, 1.3);
    waves.green[lane] = amplitude * random.uniform(0.7, 1.2);
    waves.blue[lane] = amplitude * random.uniform(0.6, 1.3);
  }
}

}  // namespace voxweld::simulate
