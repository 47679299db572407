#pragma once

#include <cstdint>
#include <type_traits>
#include <voxweld/kit/config.hpp>
#include <voxweld/kit/divider.hpp>

namespace voxweld::kit {

/// Stands in for an `int` divisor: it converts to and from `int`, and makes `/` and `%` fast.
///
/// A dividend of up to 32 bits gives the quotient of the true values, converted to `int`. Wider
/// and floating dividends give what they would with an `int` divisor. Divisor 0 is as in Divider.
class int_fastdiv {
  template <class N>
  using IntegerResult =
      std::enable_if_t<detail::kIsInteger<N>, std::conditional_t<sizeof(N) <= sizeof(int), int, N>>;

  /// Enumerators and int_fastdiv itself, which unary plus turns into integers. The divisor's type
  /// is deduced, so that `d / 2` does not convert the 2.
  template <class N, class D>
  using IfPromotes =
      std::enable_if_t<std::is_same_v<D, int_fastdiv> &&
                           (std::is_same_v<N, D> ||
                            std::conjunction_v<std::is_enum<N>, std::is_convertible<N, int>>),
                       int>;

 public:
  constexpr int_fastdiv() = default;
  VOXWELD_HOST_DEVICE constexpr int_fastdiv(int divisor) : divider_(divisor) {}

  VOXWELD_HOST_DEVICE constexpr operator int() const { return divider_.divisor(); }

  // A floating dividend reaches the built-in operator through `operator int`.
  template <class N>
  VOXWELD_HOST_DEVICE friend constexpr IntegerResult<N> operator/(N n, const int_fastdiv& d) {
    return d.divmod(n).quotient;
  }
  template <class N>
  VOXWELD_HOST_DEVICE friend constexpr IntegerResult<N> operator%(N n, const int_fastdiv& d) {
    return d.divmod(n).remainder;
  }

  template <class N, class D, IfPromotes<N, D> = 0>
  VOXWELD_HOST_DEVICE friend constexpr auto operator/(N n, const D& d) {
    return +n / d;
  }
  template <class N, class D, IfPromotes<N, D> = 0>
  VOXWELD_HOST_DEVICE friend constexpr auto operator%(N n, const D& d) {
    return +n % d;
  }

  template <class N, std::enable_if_t<detail::kIsInteger<N>, int> = 0>
  VOXWELD_HOST_DEVICE friend constexpr N& operator/=(N& n, const int_fastdiv& d) {
    return n /= d.divider_;
  }
  template <class N, std::enable_if_t<detail::kIsInteger<N>, int> = 0>
  VOXWELD_HOST_DEVICE friend constexpr N& operator%=(N& n, const int_fastdiv& d) {
    return n %= d.divider_;
  }

 private:
  template <class N>
  VOXWELD_HOST_DEVICE constexpr DivMod<IntegerResult<N>> divmod(N n) const {
    if constexpr (std::is_unsigned_v<N> && sizeof(N) == sizeof(int)) {
      // The built-in rules would turn a negative divisor into a huge unsigned one.
      const int divisor = divider_.divisor();
      const auto size = divider_.divide_by_magnitude<std::uint32_t>(n);
      return {static_cast<int>(detail::apply_sign(detail::sign_mask<std::uint32_t>(divisor), size)),
              static_cast<int>(n - size * detail::magnitude<std::uint32_t>(divisor))};
    } else {
      return divider_.divmod(static_cast<IntegerResult<N>>(n));
    }
  }

  Divider<int> divider_;
};

}  // namespace voxweld::kit
