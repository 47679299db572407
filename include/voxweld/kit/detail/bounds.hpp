#pragma once

#include <voxweld/kit/config.hpp>

#ifdef VOXWELD_BOUNDS_CHECKS
#include <voxweld/kit/detail/fail.hpp>
#endif

namespace voxweld::kit::detail {

/// Under VOXWELD_BOUNDS_CHECKS, fails unless 0 <= index < extent.
VOXWELD_HOST_DEVICE constexpr void check_index([[maybe_unused]] const char* axis,
                                               [[maybe_unused]] long long index,
                                               [[maybe_unused]] long long extent) {
#ifdef VOXWELD_BOUNDS_CHECKS
  if (index < 0 || index >= extent) {
    fail<std::out_of_range>("voxweld: %s %lld is outside the extent %lld", axis, index, extent);
  }
#endif
}

/// Under VOXWELD_BOUNDS_CHECKS, fails unless [first, first + count) lies within [0, extent).
VOXWELD_HOST_DEVICE constexpr void check_range([[maybe_unused]] const char* axis,
                                               [[maybe_unused]] long long first,
                                               [[maybe_unused]] long long count,
                                               [[maybe_unused]] long long extent) {
#ifdef VOXWELD_BOUNDS_CHECKS
  if (first < 0 || count < 0 || first + count > extent) {
    fail<std::out_of_range>("voxweld: %s [%lld, %lld) are outside the extent %lld", axis, first,
                            first + count, extent);
  }
#endif
}

}  // namespace voxweld::kit::detail
