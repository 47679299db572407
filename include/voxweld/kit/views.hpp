// Non-owning views of linear and pitched memory, with the members and layout of PCL's.
// As in PCL, a const view gives const elements.
#pragma once

#include <cstddef>
#include <type_traits>
#include <voxweld/kit/config.hpp>
#include <voxweld/kit/detail/bounds.hpp>

namespace voxweld::kit {
namespace detail {

template <class From, class To>
using IfAddsConst = std::enable_if_t<std::is_same_v<const From, To> && !std::is_const_v<From>, int>;

template <class T>
VOXWELD_HOST_DEVICE constexpr T* advance_bytes(T* pointer, std::ptrdiff_t bytes) {
  constexpr auto size = static_cast<std::ptrdiff_t>(sizeof(T));
  // A constant expression may not cast pointers, but it may step by whole elements.
  if (__builtin_is_constant_evaluated() && bytes % size == 0) return pointer + bytes / size;
  using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;
  using CvByte = std::conditional_t<std::is_volatile_v<T>, volatile Byte, Byte>;
  return reinterpret_cast<T*>(reinterpret_cast<CvByte*>(pointer) + bytes);
}

}  // namespace detail

/// A pointer to elements of type T, and the base of the other views.
template <class T>
struct DevPtr {
  using elem_type = T;
  static constexpr std::size_t elem_size = sizeof(T);

  T* data;

  VOXWELD_HOST_DEVICE constexpr DevPtr() : data(nullptr) {}
  VOXWELD_HOST_DEVICE constexpr DevPtr(T* first) : data(first) {}
  template <class U, detail::IfAddsConst<U, T> = 0>
  VOXWELD_HOST_DEVICE constexpr DevPtr(const DevPtr<U>& other) : data(other.data) {}

  VOXWELD_HOST_DEVICE constexpr std::size_t elemSize() const { return elem_size; }
  VOXWELD_HOST_DEVICE constexpr operator T*() { return data; }
  VOXWELD_HOST_DEVICE constexpr operator const T*() const { return data; }
};

/// `size` consecutive elements.
template <class T>
struct PtrSz : DevPtr<T> {
  std::size_t size;

  VOXWELD_HOST_DEVICE constexpr PtrSz() : size(0) {}
  VOXWELD_HOST_DEVICE constexpr PtrSz(T* first, std::size_t count)
      : DevPtr<T>(first), size(count) {}
  template <class U, detail::IfAddsConst<U, T> = 0>
  VOXWELD_HOST_DEVICE constexpr PtrSz(const PtrSz<U>& other) : PtrSz(other.data, other.size) {}

  // Templates, because a fixed index type would tie with indexing through `operator T*`.
  template <class Index, std::enable_if_t<std::is_integral_v<Index>, int> = 0>
  VOXWELD_HOST_DEVICE constexpr T& operator[](Index index) {
    detail::check_index("index", static_cast<long long>(index), static_cast<long long>(size));
    return this->data[index];
  }
  template <class Index, std::enable_if_t<std::is_integral_v<Index>, int> = 0>
  VOXWELD_HOST_DEVICE constexpr const T& operator[](Index index) const {
    return PtrSz(*this)[index];
  }
};

/// Rows that start `step` bytes apart. `step` need not be a multiple of sizeof(T).
template <class T>
struct PtrStep : DevPtr<T> {
  std::size_t step;

  VOXWELD_HOST_DEVICE constexpr PtrStep() : step(0) {}
  VOXWELD_HOST_DEVICE constexpr PtrStep(T* first, std::size_t step_bytes)
      : DevPtr<T>(first), step(step_bytes) {}
  template <class U, detail::IfAddsConst<U, T> = 0>
  VOXWELD_HOST_DEVICE constexpr PtrStep(const PtrStep<U>& other)
      : PtrStep(other.data, other.step) {}

  VOXWELD_HOST_DEVICE constexpr T* ptr(int y = 0) {
    return detail::advance_bytes(this->data, y * static_cast<std::ptrdiff_t>(step));
  }
  VOXWELD_HOST_DEVICE constexpr const T* ptr(int y = 0) const { return PtrStep(*this).ptr(y); }

  VOXWELD_HOST_DEVICE constexpr T& operator()(int y, int x) { return ptr(y)[x]; }
  VOXWELD_HOST_DEVICE constexpr const T& operator()(int y, int x) const { return ptr(y)[x]; }
};

/// A pitched image of `rows` by `cols` elements.
template <class T>
struct PtrStepSz : PtrStep<T> {
  int cols;
  int rows;

  VOXWELD_HOST_DEVICE constexpr PtrStepSz() : cols(0), rows(0) {}
  VOXWELD_HOST_DEVICE constexpr PtrStepSz(int height, int width, T* first, std::size_t step_bytes)
      : PtrStep<T>(first, step_bytes), cols(width), rows(height) {}
  template <class U, detail::IfAddsConst<U, T> = 0>
  VOXWELD_HOST_DEVICE constexpr PtrStepSz(const PtrStepSz<U>& other)
      : PtrStepSz(other.rows, other.cols, other.data, other.step) {}

  VOXWELD_HOST_DEVICE constexpr T* ptr(int y = 0) {
    if (y != 0) detail::check_index("row", y, rows);  // An empty view still has a start.
    return PtrStep<T>::ptr(y);
  }
  VOXWELD_HOST_DEVICE constexpr const T* ptr(int y = 0) const { return PtrStepSz(*this).ptr(y); }

  VOXWELD_HOST_DEVICE constexpr T& operator()(int y, int x) {
    detail::check_index("row", y, rows);
    detail::check_index("column", x, cols);
    return PtrStep<T>::ptr(y)[x];
  }
  VOXWELD_HOST_DEVICE constexpr const T& operator()(int y, int x) const {
    return PtrStepSz(*this)(y, x);
  }

  /// The `height` by `width` rectangle whose first element is (y, x).
  VOXWELD_HOST_DEVICE constexpr PtrStepSz subrect(int y, int x, int height, int width) {
    detail::check_range("rows", y, height, rows);
    detail::check_range("columns", x, width, cols);
    return {height, width, PtrStep<T>::ptr(y) + x, this->step};
  }
  VOXWELD_HOST_DEVICE constexpr PtrStepSz<const T> subrect(int y, int x, int height,
                                                           int width) const {
    return PtrStepSz(*this).subrect(y, x, height, width);
  }
};

}  // namespace voxweld::kit
