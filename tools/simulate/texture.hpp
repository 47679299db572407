#pragma once

#include <algorithm>
#include <cstdint>

#include "simulate/simulate.hpp"

namespace voxweld::simulate {

struct Float3 {
  float x = 0;
  float y = 0;
  float z = 0;
};

/// A paint, ready to be sampled: its base colour plus plane waves of unrelated directions and
/// lengths, whose sum has no period.
class Texture {
 public:
  explicit Texture(const Paint& paint);

  /// Red, green and blue, in 8-bit levels, at a point in the primitive's own frame.
  [[nodiscard]] Float3 at(Float3 point) const {
    if (bare_) return base_;
    Lanes red{};
    Lanes green{};
    Lanes blue{};
    for (const Waves& waves : waves_) {
      const Lanes level =
          wave(waves.x * point.x + waves.y * point.y + waves.z * point.z + waves.phase);
      red += level * waves.red;
      green += level * waves.green;
      blue += level * waves.blue;
    }
    return {base_.x + sum(red), base_.y + sum(green), base_.z + sum(blue)};
  }

 private:
  static constexpr int kLanes = 4;
  static constexpr int kGroups = 4;
  using Lanes = float __attribute__((vector_size(4 * kLanes)));
  using IntLanes = std::int32_t __attribute__((vector_size(4 * kLanes)));

  struct Waves {
    Lanes x, y, z;  // Cycles a metre.
    Lanes phase;
    Lanes red, green, blue;  // Amplitudes.
  };

  // A smooth stand-in for a sine, of period 1 and amplitude 1/16, from two parabolas.
  static Lanes wave(Lanes cycles) {
    const Lanes whole = __builtin_convertvector(__builtin_convertvector(cycles, IntLanes), Lanes);
    const Lanes fraction = cycles - whole;
    const Lanes centred = fraction < 0.0F ? fraction + 0.5F : fraction - 0.5F;
    return centred * (0.5F - (centred < 0.0F ? -centred : centred));
  }

  static float sum(Lanes lanes) { return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]); }

  Float3 base_;
  bool bare_;
  Waves waves_[kGroups]{};
};

inline std::uint8_t to_level(float value) {
  return static_cast<std::uint8_t>(std::min(std::max(value + 0.5F, 0.0F), 255.0F));
}

}  // namespace voxweld::simulate
