// Division of 32- and 64-bit words by a precomputed reciprocal. Divisor 0 gives quotient 0.
#pragma once

#include <cstdint>
#include <type_traits>
#include <voxweld/kit/config.hpp>

namespace voxweld::kit::detail {

__extension__ using Uint128 = unsigned __int128;
__extension__ using Int128 = __int128;

template <class Word>
inline constexpr int kBits = 8 * sizeof(Word);

template <class Word>
using Doubled = std::conditional_t<std::is_signed_v<Word>,
                                   std::conditional_t<kBits<Word> == 32, std::int64_t, Int128>,
                                   std::conditional_t<kBits<Word> == 32, std::uint64_t, Uint128>>;

template <class T>
VOXWELD_HOST_DEVICE constexpr bool is_negative([[maybe_unused]] T value) {
  if constexpr (std::is_signed_v<T>) {
    return value < 0;
  } else {
    return false;
  }
}

template <class Unsigned>
VOXWELD_HOST_DEVICE constexpr Unsigned negate_if(bool negate, Unsigned value) {
  const Unsigned mask = Unsigned{0} - negate;
  return (value ^ mask) - mask;
}

template <class Unsigned, class T>
VOXWELD_HOST_DEVICE constexpr Unsigned magnitude(T value) {
  return negate_if(is_negative(value), static_cast<Unsigned>(value));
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

template <class Word>
class UnsignedReciprocal {
 public:
  constexpr UnsignedReciprocal() = default;
  VOXWELD_HOST_DEVICE constexpr explicit UnsignedReciprocal(Word divisor)
      : shift_(floor_log2(divisor)) {
    if (divisor == 0) return;
    const auto scale = Doubled<Word>{1} << (kBits<Word> + shift_);
    const auto rounded_down = static_cast<Word>((scale - 1) / divisor);
    const Word error_down = Word{0} - rounded_down * divisor;
    const bool round_down = error_down <= Word{1} << shift_;
    multiplier_ = round_down ? rounded_down : rounded_down + 1;
    addend_ = round_down ? rounded_down : 0;
  }

  VOXWELD_HOST_DEVICE constexpr Word divide(Word n) const {
    return static_cast<Word>((Doubled<Word>{n} * multiplier_ + addend_) >> kBits<Word>) >> shift_;
  }

 private:
  Word multiplier_ = 0;
  Word addend_ = 0;
  int shift_ = 0;
};

template <class Word>
class SignedReciprocal {
  using Unsigned = std::make_unsigned_t<Word>;

 public:
  constexpr SignedReciprocal() = default;
  VOXWELD_HOST_DEVICE constexpr explicit SignedReciprocal(Word divisor) {
    if (divisor == 0) return;
    const auto size = magnitude<Unsigned>(divisor);
    shift_ = floor_log2<Unsigned>(size - 1);
    const auto scale = Doubled<Unsigned>{1} << (kBits<Word> + shift_);
    multiplier_ = static_cast<Word>(scale / size + 1);
    sign_ = divisor < 0 ? -1 : 1;
  }

  VOXWELD_HOST_DEVICE constexpr Word divide(Word n) const {
    const auto bits = static_cast<Unsigned>(n);
    const auto high = static_cast<Unsigned>((Doubled<Word>{n} * multiplier_) >> kBits<Word>);
    const auto floor = static_cast<Unsigned>(static_cast<Word>(high + bits) >> shift_);
    return static_cast<Word>((floor + (bits >> (kBits<Word> - 1))) * sign_);
  }

 private:
  Word multiplier_ = 0;
  Word sign_ = 0;
  int shift_ = 0;
};

}  // namespace voxweld::kit::detail
