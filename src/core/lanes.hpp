// The hot arithmetic is written once over a `Lanes` type: OneLane in a GPU thread, and a SIMD pack
// on the CPU (device/cpu/pack.hpp). A mask is a comparison's result: 0 or 1 in OneLane, and 0 or
// -1 in a pack. Negate it with `== 0`.
#pragma once

#include "core/image.hpp"
#include "core/vector.hpp"

namespace voxweld {

/// Eight bytes as two words, in every lane.
template <class Lanes>
struct WordPair {
  typename Lanes::Int first, second;
};

/// For a struct of floats that Lanes::read() moves, 16 bytes at a time.
template <class Float>
inline constexpr std::size_t kRecordAlignment = alignof(Float) > 16 ? alignof(Float) : 16;

struct OneLane {
  using Float = float;
  using Int = std::int32_t;
  static constexpr int kCount = 1;

  VOXWELD_INLINE static Int iota() { return 0; }
  VOXWELD_INLINE static Int to_int(Float value) { return static_cast<Int>(value); }
  VOXWELD_INLINE static Int floor(Float value) { return floor_to_int(value); }
  VOXWELD_INLINE static Float to_float(Int value) { return static_cast<Float>(value); }
  VOXWELD_INLINE static Float inverse_root(Float value) { return quick_inverse_root(value); }
  /// Bit n is set if lane n of a comparison's result is.
  VOXWELD_INLINE static std::uint32_t bits(Int mask) { return static_cast<std::uint32_t>(mask); }
  VOXWELD_INLINE static bool any(Int value) { return value != 0; }
  VOXWELD_INLINE static int sum(Int value) { return value; }
  VOXWELD_INLINE static Int gather(const Int* base, Int index) { return base[index]; }

  /// `value_of(lane)` in each lane.
  template <class ValueOf>
  VOXWELD_INLINE static Int generate(ValueOf value_of) {
    return value_of(0);
  }

  template <class T>
  VOXWELD_INLINE static T lane(T value, int /*index*/) {
    return value;
  }

  VOXWELD_INLINE static WordPair<OneLane> load(const void* pair) {
    const Words words = *static_cast<const Words*>(pair);
    return {words.first, words.second};
  }
  /// Loads each lane's pair from `address_of(lane)`.
  template <class AddressOf>
  VOXWELD_INLINE static WordPair<OneLane> load_each(AddressOf address_of) {
    // Copied with its type first: bits_as() would have a GPU fetch it byte by byte.
    const auto pair = *address_of(0);
    const auto words = bits_as<Words>(pair);
    return {words.first, words.second};
  }
  VOXWELD_INLINE static void store(void* pair, const WordPair<OneLane>& words) {
    *static_cast<Words*>(pair) = {words.first, words.second};
  }

  /// Every lane's pixel must be in the image, also where a mask leaves the lane out.
  template <template <class> class Record>
  VOXWELD_INLINE static Record<Float> read(const Image<Record<float>>& image, Int x, Int y) {
    return at(image, x, y);
  }
  /// Writes the lanes side by side from `left`, as far as the row goes.
  template <template <class> class Record>
  VOXWELD_INLINE static void write(const Image<Record<float>>& image, int left, int y,
                                   const Record<Float>& record) {
    at(image, left, y) = record;
  }

  /// Calls `visit(value, lanes)` once for each value that the `wanted` lanes hold, with the lanes
  /// that hold it. Some lane is wanted.
  template <class Visit>
  VOXWELD_INLINE static void for_each_distinct(const Vec3i& values, Int wanted, Visit visit) {
    visit(values, wanted);
  }

 private:
  struct alignas(8) Words {
    Int first, second;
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

/// The columns that the lanes take from `left` on. Lanes past the end repeat the last.
template <class Lanes>
VOXWELD_INLINE typename Lanes::Int columns_from(int left, int count) {
  if constexpr (Lanes::kCount == 1) {
    return left;
  } else {
    return lesser(Lanes::iota() + left, splat<typename Lanes::Int>(count - 1));
  }
}

/// The zero vector stays zero.
template <class Lanes, class Float>
VOXWELD_INLINE Vec3<Float> normalized(const Vec3<Float>& v) {
  const Float length_squared = dot(v, v);
  return v * (length_squared > 0.0F ? Lanes::inverse_root(length_squared) : splat<Float>(1.0F));
}

/// The pixels of an image of words.
template <class Lanes, class Int>
VOXWELD_INLINE Int gather_pixels(const Image<std::int32_t>& image, Int x, Int y) {
  return Lanes::gather(image.data, y * static_cast<int>(image.step / 4) + x);
}

/// Applies `convert` to each coordinate.
template <class T, class Convert>
VOXWELD_INLINE auto each(const Vec3<T>& v, Convert convert) {
  return Vec3<decltype(convert(v.x))>{convert(v.x), convert(v.y), convert(v.z)};
}

}  // namespace voxweld
