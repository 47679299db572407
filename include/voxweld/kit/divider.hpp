// Exact, branch-free integer division by a divisor that is known only at run time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <voxweld/kit/config.hpp>
#include <voxweld/kit/detail/reciprocal.hpp>

namespace voxweld::kit {
namespace detail {

template <class T>
inline constexpr bool kIsInteger = std::is_integral_v<T> && sizeof(T) <= 8;

/// The type of N divided by T, if N is an integer of at most 64 bits.
template <class N, class T>
using Quotient = decltype(std::enable_if_t<kIsInteger<N>, N>{} / T{});

/// The unsigned type of 32 or 64 bits in which arithmetic on T is done.
template <class T>
using UnsignedWord = std::conditional_t<sizeof(T) <= 4, std::uint32_t, std::uint64_t>;

/// Stands in for a reciprocal that a divider of some type has no use for.
struct NoReciprocal {
  constexpr NoReciprocal() = default;
  template <class T>
  VOXWELD_HOST_DEVICE constexpr explicit NoReciprocal(T /*divisor*/) {}
};

}  // namespace detail

/// What `Divider::divmod` returns.
template <class T>
struct DivMod {
  T quotient;
  T remainder;
};

/// What `split_index` returns.
template <class T, std::size_t Count>
struct Coordinates {
  T values[Count];

  VOXWELD_HOST_DEVICE constexpr T operator[](std::size_t axis) const { return values[axis]; }
};

/// How a Divider<std::uint32_t> works on the GPU; the results are the same. kFp64 is faster where
/// doubles run at full rate, as on an H100, and far slower on the GPUs where they do not.
enum class DivideBy { kIntegers, kFp64 };

/// A divisor of type T, prepared once and applied many times.
///
/// For any integer n, `n / d` and `n % d` equal the built-in operators on `d.divisor()`, in type
/// and value. Where those are undefined: the minimum over -1 wraps, with remainder 0, and divisor 0
/// gives quotient 0 and remainder n.
template <class T, DivideBy Method = DivideBy::kIntegers>
class Divider {
  static_assert(detail::kIsInteger<T> && !std::is_same_v<T, bool>,
                "voxweld: Divider needs an integer type of 8 to 64 bits");
  static_assert(Method == DivideBy::kIntegers || std::is_same_v<T, std::uint32_t>,
                "voxweld: DivideBy::kFp64 is for std::uint32_t");

  template <class N>
  using Result = detail::Quotient<N, T>;
  using Word = detail::UnsignedWord<T>;
  using SignedWord = std::make_signed_t<Word>;

 public:
  /// Divisor 0.
  constexpr Divider() = default;
  VOXWELD_HOST_DEVICE constexpr explicit Divider(T divisor)
      : wide_(detail::magnitude<std::uint64_t>(divisor)),
        unsigned_(detail::magnitude<Word>(divisor)),
        signed_(divisor),
        divisor_(divisor) {}
  /// A fractional divisor, or a 64-bit one for a narrower divider, needs a cast.
  template <class U, std::enable_if_t<std::is_floating_point_v<U> ||
                                          (std::is_integral_v<U> && sizeof(U) > sizeof(Word)),
                                      int> = 0>
  explicit Divider(U divisor) = delete;

  VOXWELD_HOST_DEVICE constexpr T divisor() const { return divisor_; }

  template <class N>
  VOXWELD_HOST_DEVICE constexpr DivMod<Result<N>> divmod(N n) const {
    using R = Result<N>;
    using Bits = detail::UnsignedWord<R>;
    const R quotient = divide(static_cast<R>(n));
    const Bits product = static_cast<Bits>(quotient) * static_cast<Bits>(divisor_);
    return {quotient, static_cast<R>(static_cast<Bits>(n) - product)};
  }

  /// The quotient, rounded toward negative infinity.
  template <class N>
  VOXWELD_HOST_DEVICE constexpr Result<N> floor_div(N n) const {
    const auto [quotient, remainder] = divmod(n);
    return static_cast<Result<N>>(quotient - (is_inexact(remainder) & signs_differ(remainder)));
  }

  /// The quotient, rounded toward positive infinity.
  template <class N>
  VOXWELD_HOST_DEVICE constexpr Result<N> ceil_div(N n) const {
    const auto [quotient, remainder] = divmod(n);
    return static_cast<Result<N>>(quotient + (is_inexact(remainder) & !signs_differ(remainder)));
  }

  /// Whether n is a multiple of the divisor.
  template <class N, class = Result<N>>
  VOXWELD_HOST_DEVICE constexpr bool divides(N n) const {
    return divmod(n).remainder == 0;
  }

 private:
  template <class R>
  VOXWELD_HOST_DEVICE constexpr R divide(R n) const {
    using Bits = detail::UnsignedWord<R>;
    if constexpr (std::is_signed_v<R> && std::is_signed_v<T> && sizeof(R) <= sizeof(Word)) {
      return static_cast<R>(signed_.divide(n));
    } else if constexpr (std::is_signed_v<R>) {
      const Bits size = divide_by_magnitude(detail::magnitude<Bits>(n));
      return static_cast<R>(detail::apply_sign(Bits{0} - signs_differ(n), size));
    } else {
      // As an unsigned number, a negative divisor is so large that it fits at most once.
      const Bits negative = detail::sign_mask<Bits>(divisor_);
      const Bits fits = n >= static_cast<R>(divisor_);
      return static_cast<R>((divide_by_magnitude<Bits>(n) & ~negative) | (fits & negative));
    }
  }

  template <class Bits>
  VOXWELD_HOST_DEVICE constexpr Bits divide_by_magnitude(Bits n) const {
    if constexpr (sizeof(Bits) > sizeof(Word)) {
      return wide_.divide(n);
    } else {
      return unsigned_.divide(n);
    }
  }

  template <class R>
  VOXWELD_HOST_DEVICE constexpr int is_inexact(R remainder) const {
    return (remainder != 0) & (divisor_ != 0);
  }

  template <class R>
  VOXWELD_HOST_DEVICE constexpr bool signs_differ(R value) const {
    return detail::is_negative(value) != detail::is_negative(static_cast<R>(divisor_));
  }

  friend class int_fastdiv;

  // One reciprocal for each kind of dividend, so that none is narrowed and none is slow.
  std::conditional_t<sizeof(T) <= 4, detail::UnsignedReciprocal<std::uint64_t>,
                     detail::NoReciprocal>
      wide_;
  std::conditional_t<Method == DivideBy::kFp64, detail::Fp64Reciprocal,
                     detail::UnsignedReciprocal<Word>>
      unsigned_;
  std::conditional_t<std::is_signed_v<T>, detail::PortableSignedReciprocal<SignedWord>,
                     detail::NoReciprocal>
      signed_;
  T divisor_ = 0;
};

template <class N, class T, DivideBy Method>
VOXWELD_HOST_DEVICE constexpr detail::Quotient<N, T> operator/(N n,
                                                               const Divider<T, Method>& divider) {
  return divider.divmod(n).quotient;
}

template <class N, class T, DivideBy Method>
VOXWELD_HOST_DEVICE constexpr detail::Quotient<N, T> operator%(N n,
                                                               const Divider<T, Method>& divider) {
  return divider.divmod(n).remainder;
}

template <class N, class T, DivideBy Method, class = detail::Quotient<N, T>>
VOXWELD_HOST_DEVICE constexpr N& operator/=(N& n, const Divider<T, Method>& divider) {
  n = static_cast<N>(n / divider);
  return n;
}

template <class N, class T, DivideBy Method, class = detail::Quotient<N, T>>
VOXWELD_HOST_DEVICE constexpr N& operator%=(N& n, const Divider<T, Method>& divider) {
  n = static_cast<N>(n % divider);
  return n;
}

/// Splits a linear index into coordinates, given every extent but the slowest, fastest first:
/// `auto [x, y, z] = split_index(x + width * (y + height * z), width, height).values`.
template <class N, class... Extents, DivideBy... Methods>
VOXWELD_HOST_DEVICE constexpr auto split_index(N index,
                                               const Divider<Extents, Methods>&... extents) {
  using R = decltype((+index / ... / extents));
  DivMod<R> step{static_cast<R>(index), 0};
  // A braced list is evaluated left to right.
  return Coordinates<R, sizeof...(Extents) + 1>{
      {(step = extents.divmod(step.quotient)).remainder..., step.quotient}};
}

}  // namespace voxweld::kit
