// Compiled once for each instruction set, as the function that VOXWELD_UPDATE_BLOCK names.
// That function must be this file's only symbol: the linker could otherwise hand a wide copy of an
// inline function to a CPU that cannot run it.
#include <utility>

#include "backend/cpu/simd.hpp"

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace voxweld {
namespace {

#if defined(__AVX512F__)
constexpr int kLanes = 16;
#elif defined(__AVX2__)
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif

template <class Sequence>
struct Pack;

template <int... kLane>
struct Pack<std::integer_sequence<int, kLane...>> {
  using Float [[gnu::vector_size(4 * kLanes)]] = float;
  using Int [[gnu::vector_size(4 * kLanes)]] = std::int32_t;

  static Int iota() { return Int{kLane...}; }
  static Int to_int(Float values) { return __builtin_convertvector(values, Int); }
  static Float to_float(Int values) { return __builtin_convertvector(values, Float); }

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

  static WordPair<Pack> load(const void* pairs) {
    Int halves[2];
    std::memcpy(halves, pairs, sizeof halves);
    return {__builtin_shufflevector(halves[0], halves[1], (2 * kLane)...),
            __builtin_shufflevector(halves[0], halves[1], (2 * kLane + 1)...)};
  }

  static void store(void* pairs, const WordPair<Pack>& words) {
    const Int first =
        __builtin_shufflevector(words.low, words.high, (kLane / 2 + kLane % 2 * kLanes)...);
    const Int second = __builtin_shufflevector(words.low, words.high,
                                               (kLanes / 2 + kLane / 2 + kLane % 2 * kLanes)...);
    std::memcpy(pairs, &first, sizeof first);
    std::memcpy(static_cast<char*>(pairs) + sizeof first, &second, sizeof second);
  }
};

using Update = VoxelUpdate<Pack<std::make_integer_sequence<int, kLanes>>>;

}  // namespace

[[gnu::flatten]] void VOXWELD_UPDATE_BLOCK(const UpdateJob& job, const Slot& slot, int next_block) {
  constexpr int kRuns = 4;
  constexpr int kVoxelsPerCacheLine = 8;
  for (int first = 0; first < kBlockVoxels; first += kRuns * kLanes) {
    for (int voxel = first; voxel < first + kRuns * kLanes; voxel += kVoxelsPerCacheLine) {
      __builtin_prefetch(job.map.voxels(next_block) + voxel);
      if (job.map.has_color) __builtin_prefetch(job.map.colors(next_block) + voxel);
    }
    if (job.map.has_color) {
      Update::run<kRuns, true>(job, slot, first, kLanes);
    } else {
      Update::run<kRuns, false>(job, slot, first, kLanes);
    }
  }
}

}  // namespace voxweld
