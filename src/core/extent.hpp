#pragma once

#include <algorithm>
#include <cstdlib>

#include "core/image.hpp"

namespace voxweld {

/// The bytes from an image's lowest address to its highest.
struct Extent {
  /// Copies keep an image's alignment to this, which decides how it is loaded.
  static constexpr std::size_t kAlignment = 16;

  std::ptrdiff_t before = 0;  ///< How many of them lie before `data`.
  std::size_t bytes = 0;
  const unsigned char* start;

  explicit Extent(const ImageView& image) : bytes(element_bytes(image.type)) {
    for (const std::ptrdiff_t span :
         {(image.height - 1) * image.row_stride, (image.width - 1) * image.pixel_stride,
          (image.channels - 1) * image.channel_stride}) {
      before += std::max<std::ptrdiff_t>(-span, 0);
      bytes += static_cast<std::size_t>(std::abs(span));
    }
    start = static_cast<const unsigned char*>(image.data) - before;
  }

  /// Where a copy begins in aligned memory.
  [[nodiscard]] std::size_t skew() const {
    return reinterpret_cast<std::uintptr_t>(start) % kAlignment;
  }
  /// Enough for it, whatever the skew, and a multiple of the alignment.
  [[nodiscard]] std::size_t room() const { return (bytes / kAlignment + 2) * kAlignment; }
};

}  // namespace voxweld
