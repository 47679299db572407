// What lets one text compile for the host and for the GPU.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "voxweld/kit/config.hpp"

#if defined(__AVX2__) && !defined(__CUDACC__)
#include <immintrin.h>
#endif

#define VOXWELD_INLINE VOXWELD_HOST_DEVICE inline __attribute__((always_inline))

#ifdef __CUDA_ARCH__
#define VOXWELD_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define VOXWELD_UNROLL
#else
#define VOXWELD_UNROLL _Pragma("GCC unroll 32")
#endif

// Where only a GPU gains: it keeps an array in registers just if every index is a constant.
#ifdef __CUDA_ARCH__
#define VOXWELD_GPU_UNROLL VOXWELD_UNROLL
#else
#define VOXWELD_GPU_UNROLL
#endif

namespace voxweld {

// These three also take SIMD packs.
template <class T>
VOXWELD_INLINE T lesser(T a, T b) {
  return a < b ? a : b;
}

template <class T>
VOXWELD_INLINE T greater(T a, T b) {
  return a > b ? a : b;
}

// With a constant, GCC makes a comparison and a blend of those. These give the same bits.
#if defined(__AVX2__) && !defined(__CUDACC__)
VOXWELD_INLINE __m256 lesser(__m256 a, __m256 b) { return _mm256_min_ps(a, b); }
VOXWELD_INLINE __m256 greater(__m256 a, __m256 b) { return _mm256_max_ps(a, b); }
#endif
#if defined(__AVX512F__) && !defined(__CUDACC__)
VOXWELD_INLINE __m512 lesser(__m512 a, __m512 b) { return _mm512_maskz_min_ps(0xffff, a, b); }
VOXWELD_INLINE __m512 greater(__m512 a, __m512 b) { return _mm512_maskz_max_ps(0xffff, a, b); }
#endif

/// NaN becomes `low`.
template <class T>
VOXWELD_INLINE T clamped(T value, T low, T high) {
  return lesser(greater(value, low), high);
}

template <class T>
VOXWELD_INLINE T squared(T value) {
  return value * value;
}

VOXWELD_INLINE float magnitude(float value) { return fabsf(value); }

template <class Pack>
requires(sizeof(Pack) > sizeof(double)) VOXWELD_INLINE Pack magnitude(Pack values) {
  return greater(values, -values);
}

template <class To, class From>
VOXWELD_INLINE To bits_as(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

VOXWELD_INLINE int ceil_div(int count, int divisor) { return (count + divisor - 1) / divisor; }

VOXWELD_INLINE int floor_to_int(float value) {
#ifdef __CUDA_ARCH__
  return __float2int_rd(value);
#else
  // Baseline x86-64 has no rounding instruction.
  const int truncated = static_cast<int>(value);
  return truncated - static_cast<int>(value < static_cast<float>(truncated));
#endif
}

// A GPU's own division branches, for the rare values that these two leave out, so several cannot
// overlap. Their last step is Markstein's (1990), which rounds correctly. They also take SIMD
// packs.

/// 1 / value, for a magnitude from 2^-126 to 2^126.
template <class Float>
VOXWELD_INLINE Float reciprocal(Float value) {
#ifdef __CUDA_ARCH__
  float rough = 0;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(rough) : "f"(value));
  return fmaf(rough, -fmaf(value, rough, -1.0F), rough);
#else
  return 1.0F / value;
#endif
}

/// For many divisions by one number, whose positive quotients are over 2^-100.
class Divisor {
 public:
  explicit Divisor(float value) : value_(value), reciprocal_(1 / value) {}

  template <class Float>
  VOXWELD_INLINE friend Float operator/(Float dividend, const Divisor& divisor) {
#ifdef __CUDA_ARCH__
    const float rough = dividend * divisor.reciprocal_;
    return isinf(rough) ? rough
                        : fmaf(fmaf(-rough, divisor.value_, dividend), divisor.reciprocal_, rough);
#else
    return dividend / divisor.value_;
#endif
  }

 private:
  float value_;
  [[maybe_unused]] float reciprocal_;
};

/// For results that need not match between back ends: the GPU's is off by up to 2 ulp.
VOXWELD_INLINE float quick_divide(float dividend, float divisor) {
#ifdef __CUDA_ARCH__
  return __fdividef(dividend, divisor);
#else
  return dividend / divisor;
#endif
}

template <class Pack>
requires(sizeof(Pack) > sizeof(double)) VOXWELD_INLINE Pack
    quick_divide(Pack dividend, Pack divisor) {
  return dividend / divisor;
}

VOXWELD_INLINE float quick_inverse_root(float value) {
#ifdef __CUDA_ARCH__
  return rsqrtf(value);
#else
  return 1 / sqrtf(value);
#endif
}

/// sum + a b, fused where that is free. The engine is compiled without implicit fusing.
template <class Float>
VOXWELD_INLINE Float quick_multiply_add(Float a, Float b, Float sum) {
#ifdef __CUDA_ARCH__
  return fmaf(a, b, sum);
#else
  return a * b + sum;
#endif
}

/// Into a CPU's second cache, which can await more lines at once than the first. A GPU has other
/// threads to run meanwhile.
VOXWELD_INLINE void prefetch([[maybe_unused]] const void* address) {
#ifndef __CUDA_ARCH__
  __builtin_prefetch(address, 0, 2);
#endif
}

VOXWELD_INLINE int count_bits(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

/// `bits` is not zero.
VOXWELD_INLINE int lowest_bit(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(bits)) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

}  // namespace voxweld
