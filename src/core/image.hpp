// Images as kernels see them.
#pragma once

#include <cstddef>

#include "core/portable.hpp"
#include "voxweld/frame.hpp"
#include "voxweld/kit/divider.hpp"
#include "voxweld/kit/views.hpp"

namespace voxweld {

inline std::size_t element_bytes(PixelType type) {
  constexpr std::size_t kBytes[] = {1, 2, 4, 8, 1};
  return kBytes[static_cast<int>(type)];
}

template <class T>
using Image = kit::PtrStepSz<T>;

template <class T>
VOXWELD_INLINE Image<T> dense_image(T* data, int width, int height) {
  return {height, width, data, sizeof(T) * static_cast<std::size_t>(width)};
}

template <class T>
VOXWELD_INLINE bool contains(const Image<T>& image, int x, int y) {
  return x >= 0 && y >= 0 && x < image.cols && y < image.rows;
}

/// A view's constness does not reach its pixels: a const kernel argument may write through it.
template <class T>
VOXWELD_INLINE T& at(Image<T> image, int x, int y) {
  return image(y, x);
}

/// A loop over a rectangle, as a loop over one index.
template <class Body>
struct OverPixels {
  OverPixels(int width, int height, const Body& pixel_body)
      : count(static_cast<std::uint32_t>(width) * static_cast<std::uint32_t>(height)),
        columns(static_cast<std::uint32_t>(greater(width, 1))),
        body(pixel_body) {}

  template <class... More>
  VOXWELD_INLINE auto operator()(std::uint32_t index, More&... more) const {
    const auto split = columns.divmod(index);
    return body(static_cast<int>(split.remainder), static_cast<int>(split.quotient), more...);
  }

  std::uint32_t count;
  kit::Divider<std::uint32_t> columns;
  Body body;
};

/// Two independent loops as one, since a GPU pays for every launch.
template <class First, class Second>
struct Both {
  Both(const First& first_loop, const Second& second_loop)
      : count(first_loop.count + second_loop.count), first(first_loop), second(second_loop) {}

  template <class... More>
  VOXWELD_INLINE auto operator()(std::uint32_t index, More&... more) const {
    return index < first.count ? first(index, more...) : second(index - first.count, more...);
  }

  std::uint32_t count;
  First first;
  Second second;
};

}  // namespace voxweld
