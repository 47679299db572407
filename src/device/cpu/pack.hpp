// The widest SIMD pack of the instruction set being compiled for. See OneLane for the members.
// Only the stages' packs.cpp include this, and each of those is compiled once for each set.
#pragma once

#include <utility>

#include "core/atomics.hpp"
#include "device/cpu/simd.hpp"

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace voxweld {
// Unnamed, so that whatever is instantiated with a pack stays private to its object file.
namespace {

#if defined(__AVX512F__)
constexpr InstructionSet kThisSet = InstructionSet::avx512;
constexpr int kLanes = 16;
#elif defined(__AVX2__)
constexpr InstructionSet kThisSet = InstructionSet::avx2;
constexpr int kLanes = 8;
#else
constexpr InstructionSet kThisSet = InstructionSet::baseline;
constexpr int kLanes = 4;
#endif

using Quad [[gnu::vector_size(16), gnu::may_alias]] = float;

template <class Sequence>
struct PackOf;

template <int... kLane>
struct PackOf<std::integer_sequence<int, kLane...>> {
  using Float [[gnu::vector_size(4 * kLanes)]] = float;
  using Int [[gnu::vector_size(4 * kLanes)]] = std::int32_t;
  static constexpr int kCount = kLanes;

  VOXWELD_INLINE static Int iota() { return Int{kLane...}; }
  VOXWELD_INLINE static Int to_int(Float values) { return __builtin_convertvector(values, Int); }
  VOXWELD_INLINE static Float to_float(Int values) {
    return __builtin_convertvector(values, Float);
  }
  VOXWELD_INLINE static Float inverse_root(Float values) {
    return 1.0F / Float{sqrtf(values[kLane])...};
  }

  VOXWELD_INLINE static Int floor(Float values) {
    const Int truncated = to_int(values);
    return truncated + (values < to_float(truncated));
  }

  VOXWELD_INLINE static std::uint32_t bits(Int mask) {
#if defined(__AVX512F__)
    return _mm512_movepi32_mask(bits_as<__m512i>(mask));
#elif defined(__AVX2__)
    return _mm256_movemask_ps(bits_as<__m256>(mask));
#else
    return ((mask[kLane] & 1 << kLane) | ...);
#endif
  }

  VOXWELD_INLINE static bool any(Int values) {
#if defined(__AVX512F__)
    return _mm512_test_epi32_mask(bits_as<__m512i>(values), bits_as<__m512i>(values)) != 0;
#elif defined(__AVX2__)
    return _mm256_testz_si256(bits_as<__m256i>(values), bits_as<__m256i>(values)) == 0;
#else
    return (values[kLane] | ...) != 0;
#endif
  }

  VOXWELD_INLINE static int sum(Int values) {
    int total = 0;
    for (int i = 0; i < kLanes; ++i) total += values[i];
    return total;
  }

  VOXWELD_INLINE static Int gather(const std::int32_t* base, Int index) {
#if defined(__AVX512F__)
    return bits_as<Int>(
        _mm512_mask_i32gather_epi32(__m512i{}, 0xffff, bits_as<__m512i>(index), base, 4));
#elif defined(__AVX2__)
    return bits_as<Int>(_mm256_i32gather_epi32(base, bits_as<__m256i>(index), 4));
#else
    return Int{base[index[kLane]]...};
#endif
  }

  /// The same from sixteen words.
  VOXWELD_INLINE static Int pick(const std::int32_t* words, Int index) {
#if defined(__AVX512F__)
    return bits_as<Int>(
        _mm512_maskz_permutexvar_epi32(0xffff, bits_as<__m512i>(index), _mm512_loadu_si512(words)));
#elif defined(__AVX2__)
    const auto from = [&](int part) {
      const __m256i eight = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(words) + part);
      return bits_as<Int>(_mm256_permutevar8x32_epi32(eight, bits_as<__m256i>(index)));
    };
    return index > 7 ? from(1) : from(0);
#else
    return gather(words, index);
#endif
  }

  template <class ValueOf>
  VOXWELD_INLINE static Int generate(ValueOf value_of) {
    return Int{value_of(kLane)...};
  }

  template <class Values>
  VOXWELD_INLINE static auto lane(const Values& values, int index) {
    return values[index];
  }

  VOXWELD_INLINE static WordPair<PackOf> load(const void* pairs) {
#if defined(__AVX2__) && !defined(__AVX512F__)
    // Loads and stores cross the register's halves for less than shuffles do.
    const auto* const quads = static_cast<const float*>(pairs);
    const __m256 low = _mm256_loadu2_m128(quads + 8, quads);
    const __m256 high = _mm256_loadu2_m128(quads + 12, quads + 4);
    return {bits_as<Int>(_mm256_shuffle_ps(low, high, 0x88)),
            bits_as<Int>(_mm256_shuffle_ps(low, high, 0xdd))};
#else
    const auto* halves = static_cast<const Stored*>(pairs);
    return split(halves[0], halves[1]);
#endif
  }

  template <class AddressOf>
  VOXWELD_INLINE static WordPair<PackOf> load_each(AddressOf address_of) {
    // Built in registers: a wide load stalls on narrower stores to the same bytes.
    const auto half = [&]<int... kPair>(int first, std::integer_sequence<int, kPair...>)
        __attribute__((always_inline)) {
      return bits_as<Int>(Pairs{bits_as<Word64>(*address_of(first + kPair))...});
    };
    constexpr std::make_integer_sequence<int, kLanes / 2> kPairs;
    return split(half(0, kPairs), half(kLanes / 2, kPairs));
  }

  VOXWELD_INLINE static void store(void* pairs, const WordPair<PackOf>& words) {
#if defined(__AVX2__) && !defined(__AVX512F__)
    auto* const quads = static_cast<float*>(pairs);
    const auto first = bits_as<Float>(words.first);
    const auto second = bits_as<Float>(words.second);
    _mm256_storeu2_m128(quads + 8, quads, zip<0>(first, second));
    _mm256_storeu2_m128(quads + 12, quads + 4, zip<1>(first, second));
#else
    auto* halves = static_cast<Stored*>(pairs);
    halves[0] =
        __builtin_shufflevector(words.first, words.second, (kLane / 2 + kLane % 2 * kLanes)...);
    halves[1] = __builtin_shufflevector(words.first, words.second,
                                        (kLanes / 2 + kLane / 2 + kLane % 2 * kLanes)...);
#endif
  }

  template <template <class> class Record>
  VOXWELD_INLINE static Record<Float> read(const Image<Record<float>>& image, Int x, Int y) {
    constexpr int kQuads = sizeof(Record<float>) / sizeof(Quad);
    const Int index = y * static_cast<int>(image.step / sizeof(Quad)) + x * kQuads;
    Float fields[4 * kQuads];
    VOXWELD_UNROLL
    for (int quad = 0; quad < kQuads; ++quad) {
      const auto* const quads = reinterpret_cast<const Quad*>(image.data) + quad;
      VOXWELD_UNROLL
      for (int i = 0; i < 4; ++i) {
        fields[4 * quad + i] = join([&](int group) { return quads[index[4 * group + i]]; });
      }
      transpose(fields + 4 * quad);
    }
    Record<Float> record;
    std::memcpy(static_cast<void*>(&record), fields, sizeof record);
    return record;
  }

  template <template <class> class Record>
  VOXWELD_INLINE static void write(const Image<Record<float>>& image, int left, int y,
                                   const Record<Float>& record) {
    constexpr int kQuads = sizeof(Record<float>) / sizeof(Quad);
    Float fields[4 * kQuads]{};
    std::memcpy(fields, &record, sizeof record);
    auto* const quads = reinterpret_cast<Quad*>(&at(image, left, y));
    const int count = lesser(kLanes, image.cols - left);
    VOXWELD_UNROLL
    for (int quad = 0; quad < kQuads; ++quad) transpose(fields + 4 * quad);
    VOXWELD_UNROLL
    for (int i = 0; i < kLanes * kQuads; ++i) {
      const int lane = i / kQuads;
      if (lane >= count) return;
      quads[i] = reinterpret_cast<const Quad*>(&fields[i % kQuads * 4 + lane % 4])[lane / 4];
    }
  }

  template <class Visit>
  VOXWELD_INLINE static void for_each_distinct(const Vec3<Int>& values, Int wanted, Visit visit) {
    for (std::uint32_t open = bits(wanted); open != 0;) {
      const int first = lowest_bit(open);
      const Vec3i value{values.x[first], values.y[first], values.z[first]};
      const Int lanes = ((values.x ^ value.x) | (values.y ^ value.y) | (values.z ^ value.z)) == 0;
      open &= ~bits(lanes);
      visit(value, lanes);
    }
  }

 private:
  using Pairs [[gnu::vector_size(4 * kLanes)]] = Word64;
  /// For whole loads and stores, which memcpy would split.
  using Stored [[gnu::vector_size(4 * kLanes), gnu::aligned(4), gnu::may_alias]] = std::int32_t;

  /// `quad_at(group)` in each group of four lanes.
  template <class QuadAt>
  VOXWELD_INLINE static Float join(QuadAt quad_at) {
#if defined(__AVX2__)
    const auto pair = [&](int first) {
      return __builtin_shufflevector(quad_at(first), quad_at(first + 1), 0, 1, 2, 3, 4, 5, 6, 7);
    };
#endif
#if defined(__AVX512F__)
    return __builtin_shufflevector(pair(0), pair(2), kLane...);
#elif defined(__AVX2__)
    return pair(0);
#else
    return quad_at(0);
#endif
  }

  /// Interleaves one half of each group of four lanes.
  template <int kHalf>
  VOXWELD_INLINE static Float zip(Float a, Float b) {
    return __builtin_shufflevector(
        a, b, (kLane / 4 * 4 + 2 * kHalf + kLane % 4 / 2 + kLane % 2 * kLanes)...);
  }

  /// Of the 4x4 matrix that four packs hold in each group of four lanes.
  VOXWELD_INLINE static void transpose(Float* rows) {
    const Float zipped[4] = {zip<0>(rows[0], rows[2]), zip<1>(rows[0], rows[2]),
                             zip<0>(rows[1], rows[3]), zip<1>(rows[1], rows[3])};
    rows[0] = zip<0>(zipped[0], zipped[2]);
    rows[1] = zip<1>(zipped[0], zipped[2]);
    rows[2] = zip<0>(zipped[1], zipped[3]);
    rows[3] = zip<1>(zipped[1], zipped[3]);
  }

  VOXWELD_INLINE static WordPair<PackOf> split(Int first, Int second) {
    return {__builtin_shufflevector(first, second, (2 * kLane)...),
            __builtin_shufflevector(first, second, (2 * kLane + 1)...)};
  }
};

using Pack = PackOf<std::make_integer_sequence<int, kLanes>>;

}  // namespace

// Flattened, since the linker could hand a wide copy of an inline function to a CPU that cannot
// run it.
template <InstructionSet kSet, class Loop, class Result, class... Args>
[[gnu::flatten]] Result Compiled<kSet, Loop, Result(Args...)>::run(Args... args) {
  static_assert(kSet == kThisSet);
  return Loop::template run<Pack>(args...);
}

}  // namespace voxweld
