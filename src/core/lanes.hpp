// The hot arithmetic is written once over a `Lanes` type: OneLane in a GPU thread, and a SIMD pack
// on the CPU (backend/cpu/pack.hpp). A mask is an Int whose lanes are 0 or not.
#pragma once

#include "core/vector.hpp"

namespace voxweld {

/// A Voxel or a VoxelColor as its two words, in every lane.
template <class Lanes>
struct WordPair {
  typename Lanes::Int low, high;
};

struct OneLane {
  using Float = float;
  using Int = std::int32_t;
  static constexpr int kCount = 1;

  VOXWELD_INLINE static Int iota() { return 0; }
  VOXWELD_INLINE static Int to_int(Float value) { return static_cast<Int>(value); }
  VOXWELD_INLINE static Int floor(Float value) { return floor_to_int(value); }
  VOXWELD_INLINE static Float to_float(Int value) { return static_cast<Float>(value); }
  VOXWELD_INLINE static Float inverse_root(Float value) { return quick_inverse_root(value); }
  VOXWELD_INLINE static bool any(Int value) { return value != 0; }
  VOXWELD_INLINE static Int gather(const Int* base, Int index) { return base[index]; }

  template <class T>
  VOXWELD_INLINE static T lane(T value, int /*index*/) {
    return value;
  }

  VOXWELD_INLINE static WordPair<OneLane> load(const void* pair) {
    const Words words = *static_cast<const Words*>(pair);
    return {words.low, words.high};
  }
  /// Loads each lane's pair from `address_of(lane)`.
  template <class AddressOf>
  VOXWELD_INLINE static WordPair<OneLane> load_each(AddressOf address_of) {
    const auto words = bits_as<Words>(*address_of(0));
    return {words.low, words.high};
  }
  VOXWELD_INLINE static void store(void* pair, const WordPair<OneLane>& words) {
    *static_cast<Words*>(pair) = {words.low, words.high};
  }

  /// The blocks' numbers. The lanes that are not `wanted` may have any.
  template <class Map>
  VOXWELD_INLINE static Int find(const Map& map, const Vec3i& block, Int /*wanted*/) {
    return map.find(block);
  }

 private:
  struct alignas(8) Words {
    Int low, high;
  };
};

/// `value` in every lane.
template <class Pack, class T>
VOXWELD_INLINE Pack splat(T value) {
  return value - Pack{};
}

template <class Pack, class T>
VOXWELD_INLINE Vec3<Pack> splat(const Vec3<T>& v) {
  return {splat<Pack>(v.x), splat<Pack>(v.y), splat<Pack>(v.z)};
}

/// Applies `convert` to each coordinate.
template <class T, class Convert>
VOXWELD_INLINE auto each(const Vec3<T>& v, Convert convert) {
  return Vec3<decltype(convert(v.x))>{convert(v.x), convert(v.y), convert(v.z)};
}

}  // namespace voxweld
