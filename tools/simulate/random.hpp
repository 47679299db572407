#pragma once

#include <cstdint>

namespace voxweld::simulate {

/// SplitMix64 (Steele, Lea and Flood, 2014). Unlike the standard distributions it gives the same
/// numbers with every library, and it is cheap enough to seed once for each row of an image.
class Random {
 public:
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0) : state_(mix(mix(seed) + stream)) {}

  std::uint64_t bits() { return mix(state_ += 0x9e3779b97f4a7c15); }

  double uniform(double low = 0, double high = 1) {
    return low + (high - low) * static_cast<double>(bits() >> 11) * 0x1p-53;
  }

  int below(int count) { return static_cast<int>(bits() % count); }

  /// Nearly normal, with unit variance: the sum of four uniform numbers.
  float normal() {
    const std::uint64_t word = bits();
    const auto part = [word](int i) { return static_cast<int>((word >> (16 * i)) & 0xffff); };
    return static_cast<float>(part(0) + part(1) - part(2) - part(3)) * (1.7320508F / 65536);
  }

 private:
  static std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  std::uint64_t state_;
};

}  // namespace voxweld::simulate
