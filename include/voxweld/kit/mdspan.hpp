// Conversions between views and mdspan: libcu++'s in CUDA code, else the standard library's, else
// libcu++'s if it is on the include path. VOXWELD_HAS_MDSPAN says whether there is one.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <voxweld/kit/config.hpp>
#include <voxweld/kit/detail/fail.hpp>
#include <voxweld/kit/views.hpp>

#if __has_include(<version>)
#include <version>
#endif

#if defined(__cpp_lib_mdspan) && !defined(__CUDACC__)
#include <mdspan>
#define VOXWELD_HAS_MDSPAN 1
namespace voxweld::kit::detail {
namespace md = ::std;
}
#elif __has_include(<cuda/std/mdspan>)
#include <cuda/std/array>
#include <cuda/std/mdspan>
#define VOXWELD_HAS_MDSPAN 1
namespace voxweld::kit::detail {
namespace md = ::cuda::std;
}
#else
#define VOXWELD_HAS_MDSPAN 0
#endif

#if VOXWELD_HAS_MDSPAN
namespace voxweld::kit {
namespace detail {

/// An mdspan accessor whose offsets count bytes.
template <class T>
struct ByteAccessor {
  using offset_policy = ByteAccessor;
  using element_type = T;
  using reference = T&;
  using data_handle_type = T*;

  VOXWELD_HOST_DEVICE constexpr T* offset(T* first, std::size_t bytes) const {
    return advance_bytes(first, static_cast<std::ptrdiff_t>(bytes));
  }
  VOXWELD_HOST_DEVICE constexpr T& access(T* first, std::size_t bytes) const {
    return *offset(first, bytes);
  }
};

/// `stride_unit` is the number of bytes that the accessor's offsets count.
template <class Accessor, class T>
VOXWELD_HOST_DEVICE constexpr auto strided_mdspan(PtrStepSz<T> view, std::size_t stride_unit) {
  using Extents = md::dextents<std::ptrdiff_t, 2>;
  // Strides must be positive, even those of an empty view.
  const std::size_t step = view.step == 0 && (view.rows <= 1 || view.cols == 0)
                               ? sizeof(T) * (view.cols + 1)
                               : view.step;
  const md::array<std::size_t, 2> strides{step / stride_unit, sizeof(T) / stride_unit};
  const md::layout_stride::mapping<Extents> mapping(Extents(view.rows, view.cols), strides);
  return md::mdspan<T, Extents, md::layout_stride, Accessor>(view.data, mapping);
}

VOXWELD_HOST_DEVICE constexpr int view_extent(std::size_t extent) {
  if (extent > INT32_MAX) {
    fail<std::length_error>("voxweld: the extent %llu does not fit a view",
                            static_cast<unsigned long long>(extent));
  }
  return static_cast<int>(extent);
}

}  // namespace detail

template <class T>
VOXWELD_HOST_DEVICE constexpr auto to_mdspan(PtrSz<T> view) {
  return detail::md::mdspan<T, detail::md::dextents<std::size_t, 1>>(view.data, view.size);
}

/// A `layout_stride` mdspan indexed by (row, column). The step must be a multiple of sizeof(T).
template <class T>
VOXWELD_HOST_DEVICE constexpr auto to_mdspan(PtrStepSz<T> view) {
  if (view.step % sizeof(T) != 0) {
    detail::fail<std::invalid_argument>(
        "voxweld: a step of %llu bytes is not a whole number of elements; use to_byte_mdspan",
        static_cast<unsigned long long>(view.step));
  }
  return detail::strided_mdspan<detail::md::default_accessor<T>>(view, sizeof(T));
}

/// The same for any step: the mdspan's strides count bytes, and it has an accessor to match.
template <class T>
VOXWELD_HOST_DEVICE constexpr auto to_byte_mdspan(PtrStepSz<T> view) {
  return detail::strided_mdspan<detail::ByteAccessor<T>>(view, 1);
}

/// A PtrSz for rank 1, a PtrStepSz for rank 2. Along the last axis, elements must be adjacent.
template <class T, class Extents, class Layout, class Accessor>
VOXWELD_HOST_DEVICE constexpr auto to_view(detail::md::mdspan<T, Extents, Layout, Accessor> span) {
  constexpr bool kByteStrides = std::is_same_v<Accessor, detail::ByteAccessor<T>>;
  static_assert(kByteStrides || std::is_same_v<Accessor, detail::md::default_accessor<T>>,
                "voxweld: a view cannot stand for an mdspan with a custom accessor");
  static_assert(Extents::rank() == 1 || Extents::rank() == 2,
                "voxweld: a view has one or two dimensions");
  constexpr std::size_t kStrideUnit = kByteStrides ? 1 : sizeof(T);
  constexpr std::size_t kLast = Extents::rank() - 1;

  const unsigned long long gap = static_cast<std::size_t>(span.stride(kLast)) * kStrideUnit;
  if (!span.empty() && span.extent(kLast) > 1 && gap != sizeof(T)) {
    detail::fail<std::invalid_argument>(
        "voxweld: a view needs adjacent elements, but these are %llu bytes apart", gap);
  }
  if constexpr (Extents::rank() == 1) {
    return PtrSz<T>(span.data_handle(), span.extent(0));
  } else {
    return PtrStepSz<T>(detail::view_extent(span.extent(0)), detail::view_extent(span.extent(1)),
                        span.data_handle(), static_cast<std::size_t>(span.stride(0)) * kStrideUnit);
  }
}

}  // namespace voxweld::kit
#endif
