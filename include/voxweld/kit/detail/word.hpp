// Arithmetic on 32- and 64-bit words, for the dividers.
#pragma once

#include <cstdint>
#include <type_traits>
#include <voxweld/kit/config.hpp>
#include <voxweld/kit/detail/wide.hpp>

namespace voxweld::kit::detail {

template <class T>
VOXWELD_HOST_DEVICE constexpr bool is_negative([[maybe_unused]] T value) {
  if constexpr (std::is_signed_v<T>) {
    return value < 0;
  } else {
    return false;
  }
}

/// All ones for a negative value, else 0.
template <class Unsigned, class T>
VOXWELD_HOST_DEVICE constexpr Unsigned sign_mask(T value) {
  return Unsigned{0} - is_negative(value);
}

/// -value where `mask` is all ones, value where it is 0.
template <class Unsigned>
VOXWELD_HOST_DEVICE constexpr Unsigned apply_sign(Unsigned mask, Unsigned value) {
  return (value ^ mask) - mask;
}

template <class Unsigned, class T>
VOXWELD_HOST_DEVICE constexpr Unsigned magnitude(T value) {
  return apply_sign(sign_mask<Unsigned>(value), static_cast<Unsigned>(value));
}

/// floor(log2(value)), and 0 for 0.
template <class Unsigned>
VOXWELD_HOST_DEVICE constexpr int floor_log2(Unsigned value) {
  int log = 0;
  for (int bits = kBits<Unsigned> / 2; bits > 0; bits /= 2) {
    if (value >> (log + bits) != 0) log += bits;
  }
  return log;
}

#ifdef __CUDA_ARCH__
// ptxas folds each mad.lo.cc and madc.hi pair into one multiply with a 64-bit addend. From plain
// C++ it makes separate additions, which cost a sixth of the speed.
__device__ inline std::uint32_t device_multiply_add_high(std::uint32_t a, std::uint32_t b,
                                                         std::uint32_t addend) {
  std::uint32_t high;
  asm("{ .reg .u32 low;\n"
      "  mad.lo.cc.u32 low, %1, %2, %3;\n"
      "  madc.hi.u32 %0, %1, %2, 0; }"
      : "=r"(high)
      : "r"(a), "r"(b), "r"(addend));
  return high;
}

// Schoolbook multiplication; w0 to w3 are the result's words from the lowest up.
__device__ inline std::uint64_t device_multiply_add_high(std::uint64_t a, std::uint64_t b,
                                                         std::uint64_t addend) {
  std::uint64_t high;
  asm("{ .reg .u32 a0, a1, b0, b1, w0, w1, w2, w3;\n"
      "  mov.b64 {a0, a1}, %1;\n"
      "  mov.b64 {b0, b1}, %2;\n"
      "  mov.b64 {w0, w1}, %3;\n"
      "  mad.lo.cc.u32 w0, a0, b0, w0;  madc.hi.cc.u32 w1, a0, b0, w1;  addc.u32 w2, 0, 0;\n"
      "  mad.lo.cc.u32 w1, a0, b1, w1;  madc.hi.u32 w2, a0, b1, w2;\n"
      "  mad.lo.cc.u32 w1, a1, b0, w1;  madc.hi.cc.u32 w2, a1, b0, w2;  addc.u32 w3, 0, 0;\n"
      "  mad.lo.cc.u32 w2, a1, b1, w2;  madc.hi.u32 w3, a1, b1, w3;\n"
      "  mov.b64 %0, {w2, w3}; }"
      : "=l"(high)
      : "l"(a), "l"(b), "l"(addend));
  return high;
}
#elif defined(__x86_64__) && !defined(__clang__)
// What g++ makes of a 128-bit sum is slower than libdivide in a loop; this is not.
inline std::uint64_t x86_multiply_add_high(std::uint64_t a, std::uint64_t b, std::uint64_t addend) {
  std::uint64_t high;
  // Adding to the low word would carry where it exceeds ~addend.
  asm("mul %[a]\n"
      "cmp {%[low], %[room]|%[room], %[low]}\n"
      "adc {$0, %[high]|%[high], 0}"
      : [low] "+&a"(b), [high] "=&d"(high)
      : [a] "r"(a), [room] "r"(~addend)
      : "cc");
  return high;
}
#endif

/// floor((a * b + addend) / 2^(bits + shift)), for unsigned words.
template <class Word>
VOXWELD_HOST_DEVICE constexpr Word multiply_add_shift(Word a, Word b, Word addend, int shift) {
#ifdef __CUDA_ARCH__
  if (!__builtin_is_constant_evaluated()) return device_multiply_add_high(a, b, addend) >> shift;
#elif defined(__x86_64__) && !defined(__clang__)
  if constexpr (kBits<Word> == 64) {
    if (!__builtin_is_constant_evaluated()) return x86_multiply_add_high(a, b, addend) >> shift;
  }
#endif
  return Wide<Word>::multiply_add_shift(a, b, addend, shift);
}

/// floor(a * b / 2^bits), for signed words.
template <class Word>
VOXWELD_HOST_DEVICE constexpr Word multiply_high(Word a, Word b) {
#ifdef __CUDA_ARCH__
  if constexpr (kBits<Word> == 32) {
    if (!__builtin_is_constant_evaluated()) return __mulhi(a, b);
  }
#endif
  return Wide<Word>::multiply_high(a, b);
}

}  // namespace voxweld::kit::detail
