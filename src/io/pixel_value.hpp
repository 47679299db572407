#pragma once

#include <cstdint>
#include <cstring>

#include "voxweld/frame.hpp"

namespace voxweld::io {

/// As it is stored, in the first channel of an image on the host.
inline double pixel_value(const ImageView& image, int x, int y) {
  const char* const at =
      static_cast<const char*>(image.data) + y * image.row_stride + x * image.pixel_stride;
  const auto load = [at]<class T>(T value) {
    std::memcpy(&value, at, sizeof(value));
    return static_cast<double>(value);
  };
  if (image.type == PixelType::uint16) return load(std::uint16_t{});
  if (image.type == PixelType::float32) return load(float{});
  if (image.type == PixelType::float64) return load(double{});
  return load(std::uint8_t{});
}

}  // namespace voxweld::io
