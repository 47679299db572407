// numeric_limits that device code can call with no compiler flag.
#pragma once

#include <limits>
#include <type_traits>
#include <voxweld/kit/config.hpp>

#if __has_include(<cuda/std/limits>)
#include <cuda/std/limits>
#endif

namespace voxweld::kit {
namespace detail {

// Device code may not call the standard library, but it may read a constant made from it.
#define VOXWELD_STANDARD_LIMIT(name)                                \
  static constexpr T name##_value = std::numeric_limits<T>::name(); \
  VOXWELD_HOST_DEVICE static constexpr T name() { return name##_value; }

template <class T>
struct StandardLimits : std::numeric_limits<T> {
  VOXWELD_STANDARD_LIMIT(min)
  VOXWELD_STANDARD_LIMIT(max)
  VOXWELD_STANDARD_LIMIT(lowest)
  VOXWELD_STANDARD_LIMIT(epsilon)
  VOXWELD_STANDARD_LIMIT(round_error)
  VOXWELD_STANDARD_LIMIT(denorm_min)
  VOXWELD_STANDARD_LIMIT(infinity)
  VOXWELD_STANDARD_LIMIT(quiet_NaN)
  VOXWELD_STANDARD_LIMIT(signaling_NaN)
};

#undef VOXWELD_STANDARD_LIMIT

#if __has_include(<cuda/std/limits>)
// libcu++ adds __half and __nv_bfloat16, but under nvcc it lacks long double.
template <class T>
using LibraryLimits = std::conditional_t<std::is_same_v<T, long double>, StandardLimits<T>,
                                         ::cuda::std::numeric_limits<T>>;
#else
template <class T>
using LibraryLimits = StandardLimits<T>;
#endif

}  // namespace detail

/// The standard library's values, for arithmetic types, __half and __nv_bfloat16.
template <class T>
struct numeric_limits {
  using type = std::remove_cv_t<T>;

 private:
  using Library = detail::LibraryLimits<type>;
  static_assert(Library::is_specialized, "voxweld: numeric_limits does not know this type");

 public:
  static constexpr bool is_signed = Library::is_signed;

  VOXWELD_HOST_DEVICE static constexpr type min() { return Library::min(); }
  VOXWELD_HOST_DEVICE static constexpr type max() { return Library::max(); }
  VOXWELD_HOST_DEVICE static constexpr type lowest() { return Library::lowest(); }
  VOXWELD_HOST_DEVICE static constexpr type epsilon() { return Library::epsilon(); }
  VOXWELD_HOST_DEVICE static constexpr type round_error() { return Library::round_error(); }
  VOXWELD_HOST_DEVICE static constexpr type denorm_min() { return Library::denorm_min(); }
  VOXWELD_HOST_DEVICE static constexpr type infinity() { return Library::infinity(); }
  VOXWELD_HOST_DEVICE static constexpr type quiet_NaN() { return Library::quiet_NaN(); }
  VOXWELD_HOST_DEVICE static constexpr type signaling_NaN() {
#ifdef __CUDA_ARCH__
    // nvcc makes every NaN constant quiet, so move the quiet bit one place down at run time.
    if (!__builtin_is_constant_evaluated()) {
      if constexpr (std::is_same_v<type, float>) {
        const int quiet_bit = __float_as_int(quiet_NaN()) ^ __float_as_int(infinity());
        return __int_as_float(__float_as_int(infinity()) | quiet_bit >> 1);
      } else if constexpr (std::is_same_v<type, double>) {
        const auto quiet_bit = __double_as_longlong(quiet_NaN()) ^ __double_as_longlong(infinity());
        return __longlong_as_double(__double_as_longlong(infinity()) | quiet_bit >> 1);
      }
    }
#endif
    return Library::signaling_NaN();
  }
};

}  // namespace voxweld::kit
