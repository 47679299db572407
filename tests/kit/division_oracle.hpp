// Compares dividers with the built-in operators, on the host and on the device.
#pragma once

#include <cstdint>
#include <type_traits>
#include <voxweld/kit/int_fastdiv.hpp>
#include <voxweld/kit/limits.hpp>

namespace kit_test {

/// The built-in operators, completed where they are undefined as the kit documents.
template <class R>
VOXWELD_HOST_DEVICE voxweld::kit::DivMod<R> built_in_divmod(R n, R d) {
  if (d == 0) return {0, n};
  if constexpr (std::is_signed_v<R>) {
    if (d == -1 && n == voxweld::kit::numeric_limits<R>::min()) return {n, 0};
  }
  return {n / d, n % d};
}

/// Whether every operation of `divider`, which was made from `divisor`, is right for `n`.
template <class N, class T, voxweld::kit::DivideBy Method>
VOXWELD_HOST_DEVICE bool is_exact(N n, T divisor, const voxweld::kit::Divider<T, Method>& divider) {
  using R = decltype(n / divisor);
  static_assert(std::is_same_v<decltype(n / divider), R> &&
                std::is_same_v<decltype(n % divider), R>);
  const auto [quotient, remainder] = built_in_divmod<R>(n, divisor);
  R floor = quotient;
  R ceiling = quotient;
  if (remainder != 0 && divisor != 0) {
    const bool positive = (static_cast<R>(n) > 0) == (static_cast<R>(divisor) > 0);
    positive ? ++ceiling : --floor;
  }
  return n / divider == quotient && n % divider == remainder && divider.floor_div(n) == floor &&
         divider.ceil_div(n) == ceiling && divider.divides(n) == (remainder == 0);
}

template <class N>
VOXWELD_HOST_DEVICE bool is_exact(N n, int divisor, const voxweld::kit::int_fastdiv& divider) {
  // Dividends of up to 32 bits are divided at their true values.
  using Exact = std::conditional_t<sizeof(N) <= 4, std::int64_t, N>;
  using R = std::conditional_t<sizeof(N) <= 4, int, N>;
  const auto [quotient, remainder] = built_in_divmod<Exact>(n, divisor);
  return n / divider == static_cast<R>(quotient) && n % divider == static_cast<R>(remainder);
}

inline constexpr int kCriticalDividends = 24;

/// The dividends of type N at which a reciprocal of `divisor` fails first. Its error grows with
/// the dividend and shows only next to a multiple, so these are the neighbours of the outermost
/// multiples, of the innermost ones and of the ends of the range.
template <class N>
struct CriticalDividends {
  template <class T>
  VOXWELD_HOST_DEVICE explicit CriticalDividends(T divisor) {
    using Bits = std::conditional_t<sizeof(N) <= 4 && sizeof(T) <= 4, std::uint32_t, std::uint64_t>;
    const auto bits = static_cast<Bits>(+divisor);
    const Bits size = divisor == 0 ? 1 : divisor > 0 ? bits : 0 - bits;
    const auto top = static_cast<Bits>(voxweld::kit::numeric_limits<N>::max());
    const Bits last = top / size * size;
    const Bits first = std::is_signed_v<N> ? 0 - (top + 1) / size * size : last - size;
    const Bits centres[] = {0, size, 0 - size, last, first, top, top + 1, top / 2 / size * size};
    for (int i = 0; i < kCriticalDividends; ++i)
      values[i] = static_cast<N>(centres[i / 3] + i % 3 - 1);
  }

  N values[kCriticalDividends];
};

/// SplitMix64: the `index`th number of a fixed random sequence.
VOXWELD_HOST_DEVICE inline std::uint64_t random_bits(std::uint64_t index) {
  std::uint64_t bits = (index + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

/// The `index`th test value: first each power of two with its neighbours and their negatives, then
/// random values of every length and either sign.
template <class T>
VOXWELD_HOST_DEVICE T sample(std::uint64_t index) {
  constexpr unsigned kBits = 8 * sizeof(T);
  const std::uint64_t rank = index / 2;
  const std::uint64_t size = rank < 3 * kBits
                                 ? (std::uint64_t{1} << (rank / 3)) + rank % 3 - 1
                                 : random_bits(index) >> (64 - kBits + random_bits(~index) % kBits);
  return static_cast<T>(index % 2 == 0 ? size : 0 - size);
}

}  // namespace kit_test
