// Truncating division of N-bit words, N = 32 or 64, by a reciprocal m / 2^(N + shift).
// Every class here gives quotient 0 for divisor 0.
#pragma once

#include <cstdint>
#include <type_traits>
#include <voxweld/kit/config.hpp>
#include <voxweld/kit/detail/word.hpp>

namespace voxweld::kit::detail {

/// Robison, "N-bit unsigned division via N-bit multiply-add" (2005). An N-bit m is exact either
/// rounded up, or rounded down and applied to n + 1, whichever has an error of at most 2^shift.
template <class Word>
class UnsignedReciprocal {
 public:
  constexpr UnsignedReciprocal() = default;
  VOXWELD_HOST_DEVICE constexpr explicit UnsignedReciprocal(Word divisor)
      : shift_(floor_log2(divisor)) {
    if (divisor == 0) return;
    // Taking 1 off 2^(N + shift) keeps a power of two's m within N bits.
    const Word rounded_down = Wide<Word>::divide((Word{1} << shift_) - 1, ~Word{0}, divisor);
    const Word error = Word{0} - rounded_down * divisor;
    const bool round_down = error <= Word{1} << shift_;
    multiplier_ = round_down ? rounded_down : rounded_down + 1;
    addend_ = round_down ? rounded_down : 0;
  }

  VOXWELD_HOST_DEVICE constexpr Word divide(Word n) const {
    return multiply_add_shift(n, multiplier_, addend_, shift_);
  }

 private:
  Word multiplier_ = 0;
  Word addend_ = 0;
  int shift_ = 0;
};

/// On the GPU, one double-precision multiply. Read as a subnormal double, n has no fraction bits,
/// so a product that is rounded toward zero is the floor. The reciprocal is high by less than 2^-49
/// of itself: enough for exact multiples, and too little to lift any other 32-bit n to the next
/// one.
struct Fp64Reciprocal {
  constexpr Fp64Reciprocal() = default;
  VOXWELD_HOST_DEVICE constexpr explicit Fp64Reciprocal(std::uint32_t divisor)
      : reciprocal(divisor == 0 ? 0 : (1 + 0x1p-50) / divisor), on_host(divisor) {}

  VOXWELD_HOST_DEVICE constexpr std::uint32_t divide(std::uint32_t n) const {
#ifdef __CUDA_ARCH__
    if (!__builtin_is_constant_evaluated()) {
      return __double2loint(__dmul_rz(__hiloint2double(0, static_cast<int>(n)), reciprocal));
    }
#endif
    return on_host.divide(n);
  }

  double reciprocal = 0;
  UnsignedReciprocal<std::uint32_t> on_host;
};

/// The low word of floor(2^(N + shift) / divisor) + 1.
template <class Unsigned>
VOXWELD_HOST_DEVICE constexpr Unsigned above_reciprocal(Unsigned divisor, int shift) {
  return Wide<Unsigned>::divide(Unsigned{1} << shift, Unsigned{0}, divisor) + 1;
}

/// Granlund and Montgomery, "Division by invariant integers using multiplication" (1994): m is
/// strictly above the reciprocal, so the floor of n * m is the quotient, or 1 less for negative n.
template <class Word>
class SignedReciprocal {
  using Unsigned = std::make_unsigned_t<Word>;

 public:
  constexpr SignedReciprocal() = default;
  VOXWELD_HOST_DEVICE constexpr explicit SignedReciprocal(Word divisor) {
    if (divisor == 0) return;
    const auto size = magnitude<Unsigned>(divisor);
    shift_ = floor_log2<Unsigned>(size - 1);
    multiplier_ = static_cast<Word>(above_reciprocal(size, shift_));
    sign_ = divisor < 0 ? -1 : 1;
  }

  VOXWELD_HOST_DEVICE constexpr Word divide(Word n) const {
    const auto bits = static_cast<Unsigned>(n);
    // ptxas would fold a plain addition into a 64-bit addend, and spend more on setting that up.
    const Unsigned whole_part = kBits<Word> == 32 ? bits * one_ : bits;
    const auto high = static_cast<Word>(multiply_high(n, multiplier_) + whole_part);
    const auto floored = static_cast<Unsigned>(high >> shift_);
    return static_cast<Word>((floored + (bits >> (kBits<Word> - 1))) * sign_);
  }

 private:
  Word multiplier_ = 0;  // m - 2^N
  Word sign_ = 0;
  int shift_ = 0;
  unsigned one_ = 1;
};

/// The same m with an unsigned multiply, which is all that a GPU has for 64 bits. Flipping the top
/// bit adds 2^(N-1) to n, and a constant addend takes 2^(N-1) * m off the product again.
///
/// For a negative divisor the other bits are flipped instead, giving -n - 1, and the addend grows
/// by m - 1. The product is then -n * m - 1, whose floor is 1 short exactly where -n - 1 < 0.
template <class Word>
class BiasedReciprocal {
  using Unsigned = std::make_unsigned_t<Word>;
  static constexpr Unsigned kTopBit = Unsigned{1} << (kBits<Word> - 1);

 public:
  constexpr BiasedReciprocal() = default;
  VOXWELD_HOST_DEVICE constexpr explicit BiasedReciprocal(Word divisor)
      : flip_(kTopBit ^ sign_mask<Unsigned>(divisor)) {
    const auto size = magnitude<Unsigned>(divisor);
    if (size == 1) {
      // m has no room for 1, but u * (2^N - 1) + 2^N - 1 has u itself as its high word.
      multiplier_ = addend_low_ = ~Unsigned{0};
      addend_high_ = kTopBit + (divisor < 0);
    } else if (size > 1) {
      shift_ = floor_log2<Unsigned>(size - 1);
      multiplier_ = above_reciprocal(size, shift_);
      const Unsigned growth = divisor < 0 ? multiplier_ - 1 : 0;
      const Unsigned bias_low = multiplier_ * kTopBit, bias_high = multiplier_ >> 1;
      addend_low_ = growth - bias_low;
      addend_high_ = Unsigned{0} - bias_high - (growth < bias_low);
      correction_bit_ = kTopBit;
    }
  }

  VOXWELD_HOST_DEVICE constexpr Word divide(Word n) const {
    const Unsigned biased = static_cast<Unsigned>(n) ^ flip_;
    const Unsigned high = multiply_add_shift(biased, multiplier_, addend_low_, 0) + addend_high_;
    const auto floored = static_cast<Unsigned>(static_cast<Word>(high) >> shift_);
    return static_cast<Word>(floored + ((~biased & correction_bit_) >> (kBits<Word> - 1)));
  }

 private:
  Unsigned flip_ = 0;
  Unsigned multiplier_ = 0;
  Unsigned addend_low_ = 0;
  Unsigned addend_high_ = 0;
  Unsigned correction_bit_ = 0;
  int shift_ = 0;
};

/// Signed division in the form that suits the processor. The GPU multiplies signed words of 32 bits
/// only; the CPU does so for 64, but its baseline vectors multiply unsigned words alone.
template <class Word>
class PortableSignedReciprocal {
 public:
  constexpr PortableSignedReciprocal() = default;
  VOXWELD_HOST_DEVICE constexpr explicit PortableSignedReciprocal(Word divisor)
      : signed_(divisor), biased_(divisor) {}

  VOXWELD_HOST_DEVICE constexpr Word divide(Word n) const {
#ifdef __CUDA_ARCH__
    return kBits<Word> == 32 ? signed_.divide(n) : biased_.divide(n);
#else
    return kBits<Word> == 32 ? biased_.divide(n) : signed_.divide(n);
#endif
  }

 private:
  SignedReciprocal<Word> signed_;
  BiasedReciprocal<Word> biased_;
};

}  // namespace voxweld::kit::detail
