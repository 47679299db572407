// Arithmetic on two words at once: in a type of twice the width where the compiler has one, and in
// halves where it has none, as for 64-bit words with MSVC and on 32-bit processors.
#pragma once

#include <cstdint>
#include <type_traits>
#include <voxweld/kit/config.hpp>

namespace voxweld::kit::detail {

template <class Word>
inline constexpr int kBits = 8 * sizeof(Word);

template <class Unsigned, class Signed>
struct InOneType {
  /// floor((a * b + addend) / 2^(bits + shift)).
  template <class Word>
  VOXWELD_HOST_DEVICE static constexpr Word multiply_add_shift(Word a, Word b, Word addend,
                                                               int shift) {
    const auto sum = Unsigned{a} * b + addend;
    if constexpr (kBits<Word> == 32) {
      return static_cast<Word>(sum >> (kBits<Word> + shift));
    } else {
      return static_cast<Word>(sum >> kBits<Word>) >> shift;
    }
  }

  /// floor(a * b / 2^bits), for signed words.
  template <class Word>
  VOXWELD_HOST_DEVICE static constexpr Word multiply_high(Word a, Word b) {
    return static_cast<Word>((Signed{a} * b) >> kBits<Word>);
  }

  /// The low word of (high * 2^bits + low) / divisor.
  template <class Word>
  VOXWELD_HOST_DEVICE static constexpr Word divide(Word high, Word low, Word divisor) {
    return static_cast<Word>((Unsigned{high} << kBits<Word> | low) / divisor);
  }
};

/// The same for 64-bit words, with no wider type.
struct InHalves {
  using Word = std::uint64_t;

  VOXWELD_HOST_DEVICE static constexpr Word multiply_add_shift(Word a, Word b, Word addend,
                                                               int shift) {
    // A product of halves has room for two more halves.
    const Word lowest = lower(a) * lower(b) + lower(addend);
    const Word middle = upper(a) * lower(b) + upper(lowest) + upper(addend);
    const Word other_middle = lower(a) * upper(b) + lower(middle);
    return (upper(a) * upper(b) + upper(middle) + upper(other_middle)) >> shift;
  }

  VOXWELD_HOST_DEVICE static constexpr std::int64_t multiply_high(std::int64_t a, std::int64_t b) {
    // Read as unsigned, a negative factor is 2^64 too large.
    const auto a_bits = static_cast<Word>(a), b_bits = static_cast<Word>(b);
    return static_cast<std::int64_t>(multiply_add_shift(a_bits, b_bits, 0, 0) -
                                     (a < 0 ? b_bits : 0) - (b < 0 ? a_bits : 0));
  }

  /// Long division, a bit at a time. Only a divider's constructor needs it.
  VOXWELD_HOST_DEVICE static constexpr Word divide(Word high, Word low, Word divisor) {
    Word remainder = high % divisor, quotient = 0;
    for (int bit = 63; bit >= 0; --bit) {
      const bool overflows = remainder >> 63 != 0;
      remainder = remainder << 1 | (low >> bit & 1);
      if (overflows || remainder >= divisor) {
        remainder -= divisor;
        quotient |= Word{1} << bit;
      }
    }
    return quotient;
  }

 private:
  VOXWELD_HOST_DEVICE static constexpr Word lower(Word word) { return word & 0xffffffffU; }
  VOXWELD_HOST_DEVICE static constexpr Word upper(Word word) { return word >> 32; }
};

#ifdef __SIZEOF_INT128__
__extension__ using Wide64 = InOneType<unsigned __int128, __int128>;
#else
using Wide64 = InHalves;
#endif

template <class Word>
using Wide = std::conditional_t<kBits<Word> == 32, InOneType<std::uint64_t, std::int64_t>, Wide64>;

}  // namespace voxweld::kit::detail
