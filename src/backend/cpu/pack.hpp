// The widest SIMD pack of the instruction set being compiled for. See OneLane for the members.
#pragma once

#include <utility>

#include "core/lanes.hpp"
#include "volume/block_map.hpp"

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace voxweld {

#if defined(__AVX512F__)
constexpr int kLanes = 16;
#elif defined(__AVX2__)
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif

template <class Sequence>
struct PackOf;

template <int... kLane>
struct PackOf<std::integer_sequence<int, kLane...>> {
  using Float [[gnu::vector_size(4 * kLanes)]] = float;
  using Int [[gnu::vector_size(4 * kLanes)]] = std::int32_t;
  using Bits [[gnu::vector_size(4 * kLanes)]] = std::uint32_t;
  static constexpr int kCount = kLanes;

  static Int iota() { return Int{kLane...}; }
  static Int to_int(Float values) { return __builtin_convertvector(values, Int); }
  static Float to_float(Int values) { return __builtin_convertvector(values, Float); }
  static Float inverse_root(Float values) { return 1.0F / Float{sqrtf(values[kLane])...}; }

  static Int floor(Float values) {
    const Int truncated = to_int(values);
    return truncated + (values < to_float(truncated));
  }

  static bool any(Int values) {
#if defined(__AVX512F__)
    return _mm512_test_epi32_mask(bits_as<__m512i>(values), bits_as<__m512i>(values)) != 0;
#elif defined(__AVX2__)
    return _mm256_testz_si256(bits_as<__m256i>(values), bits_as<__m256i>(values)) == 0;
#else
    return (values[kLane] | ...) != 0;
#endif
  }

  static Int gather(const std::int32_t* base, Int index) {
#if defined(__AVX512F__)
    return bits_as<Int>(
        _mm512_mask_i32gather_epi32(__m512i{}, 0xffff, bits_as<__m512i>(index), base, 4));
#elif defined(__AVX2__)
    return bits_as<Int>(_mm256_i32gather_epi32(base, bits_as<__m256i>(index), 4));
#else
    return Int{base[index[kLane]]...};
#endif
  }

  template <class Values>
  static auto lane(const Values& values, int index) {
    return values[index];
  }

  static WordPair<PackOf> load(const void* pairs) {
    const auto* halves = static_cast<const Stored*>(pairs);
    return split(halves[0], halves[1]);
  }

  template <class AddressOf>
  static WordPair<PackOf> load_each(AddressOf address_of) {
    // Built in registers: a wide load stalls on narrower stores to the same bytes.
    const auto half = [&]<int... kPair>(int first, std::integer_sequence<int, kPair...>) {
      return bits_as<Int>(Pairs{bits_as<Word64>(*address_of(first + kPair))...});
    };
    constexpr std::make_integer_sequence<int, kLanes / 2> kPairs;
    return split(half(0, kPairs), half(kLanes / 2, kPairs));
  }

  static void store(void* pairs, const WordPair<PackOf>& words) {
    auto* halves = static_cast<Stored*>(pairs);
    halves[0] = __builtin_shufflevector(words.low, words.high, (kLane / 2 + kLane % 2 * kLanes)...);
    halves[1] = __builtin_shufflevector(words.low, words.high,
                                        (kLanes / 2 + kLane / 2 + kLane % 2 * kLanes)...);
  }

  /// BlockMap::find, on the two halves of each key.
  static Int find(const BlockMap& map, const Vec3<Int>& block, Int wanted) {
    const Vec3<Bits> bits = each(block, [](Int value) { return bits_as<Bits>(value); });
    const Vec3<Bits> shifted = bits + splat<Bits>(Vec3i{1, 1, 1}.as<unsigned>() * kBlockLimit);
    const auto low = bits_as<Int>(shifted.x | shifted.y << 21);
    const auto high = bits_as<Int>(shifted.y >> 11 | shifted.z << 10 | 1U << 31);
    const auto* words = reinterpret_cast<const std::int32_t*>(map.slots);
    constexpr int kWords = sizeof(Slot) / sizeof *words;

    Int numbers = splat<Int>(kNoBlock);
    wanted &= (shifted.x | shifted.y | shifted.z) < 2U * kBlockLimit;
    for (Bits slot = map.home_slot(bits); any(wanted); slot = (slot + 1) & map.slot_mask) {
      const Int first = bits_as<Int>(slot) * kWords;
      const Int found_high = gather(words + 1, first);
      const Int hit = wanted & (found_high == high) & (gather(words, first) == low);
      numbers = hit ? gather(words + 2, first) : numbers;
      wanted &= ~hit & (found_high != 0);
    }
    return numbers;
  }

 private:
  using Pairs [[gnu::vector_size(4 * kLanes)]] = Word64;
  /// For whole loads and stores, which memcpy would split.
  using Stored [[gnu::vector_size(4 * kLanes), gnu::aligned(4), gnu::may_alias]] = std::int32_t;

  static WordPair<PackOf> split(Int first, Int second) {
    return {__builtin_shufflevector(first, second, (2 * kLane)...),
            __builtin_shufflevector(first, second, (2 * kLane + 1)...)};
  }
};

using Pack = PackOf<std::make_integer_sequence<int, kLanes>>;

}  // namespace voxweld
