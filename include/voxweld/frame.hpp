#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>

#include "voxweld/array.hpp"
#include "voxweld/geometry.hpp"

namespace voxweld {

enum class PixelType { uint8, uint16, float32, float64, boolean };

/// Pixels that the caller owns, in any strided layout. Empty by default.
struct ImageView {
  ImageView() = default;

  /// Rows without padding, channels last.
  template <class T>
  ImageView(const T* pixels, int columns, int rows, int channel_count = 1,
            Memory where = Memory::host)
      : data(pixels),
        type(type_of<T>()),
        width(columns),
        height(rows),
        channels(channel_count),
        row_stride(std::ptrdiff_t{sizeof(T)} * channel_count * columns),
        pixel_stride(std::ptrdiff_t{sizeof(T)} * channel_count),
        channel_stride(sizeof(T)),
        memory(where) {}

  const void* data = nullptr;
  PixelType type = PixelType::uint8;
  int width = 0;
  int height = 0;
  int channels = 1;
  /// In bytes. Each is a multiple of the element's size, and may be zero or negative.
  std::ptrdiff_t row_stride = 0;
  std::ptrdiff_t pixel_stride = 0;
  std::ptrdiff_t channel_stride = 0;
  Memory memory = Memory::host;

  [[nodiscard]] bool empty() const { return data == nullptr; }

 private:
  template <class T>
  static constexpr PixelType type_of() {
    if constexpr (std::is_same_v<T, std::uint8_t>) return PixelType::uint8;
    if constexpr (std::is_same_v<T, std::uint16_t>) return PixelType::uint16;
    if constexpr (std::is_same_v<T, float>) return PixelType::float32;
    if constexpr (std::is_same_v<T, double>) return PixelType::float64;
    static_assert(
        std::is_floating_point_v<T> ? sizeof(T) <= 8 : std::is_unsigned_v<T> && sizeof(T) <= 2,
        "pixels are uint8_t, uint16_t, float, double or bool");
    return PixelType::boolean;
  }
};

/// One capture. The engine has finished with its pixels when the call that took it returns.
/// Host images whose values are plainly on another scale than the one below are refused.
struct Frame {
  /// Distance along z: uint16, float32 or float64. 0, 65535, NaN and infinity mean no reading.
  ImageView depth;
  Intrinsics intrinsics;
  /// Depth units per metre. By default 1000 for uint16 and 1 for floats.
  std::optional<double> depth_scale = std::nullopt;
  /// Replaces VolumeOptions::max_depth for this frame.
  std::optional<double> max_depth = std::nullopt;

  /// Optional, of any size: RGB, RGBA or grey, as uint8 or as floats from 0 to 1.
  ImageView color = {};
  /// By default the depth camera's, scaled to the colour image's size.
  std::optional<Intrinsics> color_intrinsics = std::nullopt;
  /// Takes a point from the depth camera's frame to the colour camera's.
  Pose depth_to_color = {};

  /// Optional, of the depth's size: a mask, uint8 from 0 to 255, or floats from 0 to 1.
  /// Weights are rounded to steps of 1/64, and a pixel of weight 0 has no reading.
  ImageView weight = {};

  /// The cudaStream_t that produces the images in Memory::cuda; null is the default stream.
  void* cuda_stream = nullptr;

  /// Allows a principal point over 10% of the image from its centre, as in a cropped image.
  /// Otherwise that is refused, since it mostly means intrinsics for another image size.
  bool cropped = false;
  /// In any unit. After a gap in time, a Scanner does not trust where the camera last was.
  std::optional<double> timestamp = std::nullopt;

  /// With either, the images must be in host memory. Depth is along z all the same.
  Distortion distortion = {};
  /// By default the depth camera's or, with `color_intrinsics`, none.
  std::optional<Distortion> color_distortion = std::nullopt;
};

struct PinholeFrame {
  Frame frame;
  /// Owns the images that were redrawn. The others are still the caller's.
  std::shared_ptr<const void> pixels;
};

/// The frame as cameras without distortion would have taken it, up to 75 degrees from the axis
/// across and down. Every call that takes a frame does this first.
PinholeFrame rectify(const Frame& frame);

struct PosedFrame {
  Frame frame;
  Pose camera_to_world;
};

}  // namespace voxweld
