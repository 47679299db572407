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

#if __has_include(<cuda/std/limits>)
// libcu++ also knows __half and __nv_bfloat16.
template <class T>
using LibraryLimits = ::cuda::std::numeric_limits<T>;
#else
template <class T>
using LibraryLimits = std::numeric_limits<T>;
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
  VOXWELD_HOST_DEVICE static constexpr type signaling_NaN() { return Library::signaling_NaN(); }
};

}  // namespace voxweld::kit
