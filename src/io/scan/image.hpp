#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "voxweld/frame.hpp"

// Decoders. Each reuses the memory of the image that it fills, and throws Error for a bad file.
namespace voxweld::scan_io {

struct Size {
  int width = 0;
  int height = 0;

  [[nodiscard]] std::size_t pixels() const { return std::size_t{1} * width * height; }
  /// As "640x480".
  [[nodiscard]] std::string text() const;
  bool operator==(const Size&) const = default;
};

/// Throws unless both are whole numbers within the limits.
Size checked_size(double width, double height);

/// Rows without padding, channels last.
class Image {
 public:
  /// The pixels are left as they were, for the caller to write.
  template <class T>
  T* reshape(Size size, int channels = 1) {
    bytes_.resize(size.pixels() * channels * sizeof(T));
    T* const pixels = reinterpret_cast<T*>(bytes_.data());
    view_ = ImageView(pixels, size.width, size.height, channels);
    return pixels;
  }
  void clear() { view_ = {}; }

  Image() = default;
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;

  [[nodiscard]] const ImageView& view() const { return view_; }
  [[nodiscard]] Size size() const { return {view_.width, view_.height}; }
  template <class T>
  [[nodiscard]] const T* pixels() const {
    return static_cast<const T*>(view_.data);
  }

 private:
  std::vector<std::uint8_t> bytes_;
  ImageView view_;
};

/// Gives uint16 or float32. An 8-bit image is most often a picture of depth, so it passes only on
/// request.
void decode_depth(std::string_view bytes, bool allow_8_bit, Image& depth);
/// As 8-bit RGB.
void decode_color(std::string_view bytes, Image& color);
/// A mask or confidences, as one channel of 8 bits: the largest of a pixel's colours, or 255 if
/// that is larger, and 0 where it is transparent. A JPEG's are 0 or 255, whichever is nearer, and
/// floats are 255 from 1 on.
void decode_levels(std::string_view bytes, Image& levels);
/// The rows of a .npy array of floats of any shape, each as long as its last axis.
std::vector<std::vector<double>> decode_npy_rows(std::string_view bytes);

}  // namespace voxweld::scan_io
