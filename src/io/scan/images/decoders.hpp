#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "io/scan/image.hpp"
#include "voxweld/error.hpp"

// One for each format. Those of a single channel give uint8, uint16 or float32, as the file has it.
namespace voxweld::scan_io {

inline constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1A\n";
inline constexpr std::string_view kJpegSignature = "\xFF\xD8\xFF";

[[noreturn]] void refuse_coarse_depth(int bits);

void decode_depth_png(std::string_view bytes, bool allow_8_bit, Image& depth);
/// These two take a PNG or a JPEG.
void decode_picture(std::string_view bytes, Image& color);
void decode_picture_levels(std::string_view bytes, Image& levels);
void decode_npy(std::string_view bytes, Image& image);
/// Its only array, or the one that is named like depth.
void decode_npz(std::string_view bytes, Image& image);
void decode_exr(std::string_view bytes, Image& image);
/// A grey one, or one of three 8-bit channels.
void decode_tiff(std::string_view bytes, Image& image);
/// PGM, PFM, or PPM, which gives three 8-bit channels.
void decode_netpbm(std::string_view bytes, Image& image);
void decode_colmap_map(std::string_view bytes, Image& image);

/// Numbers in a file, at any address. Steps are in elements.
struct Elements {
  std::string_view bytes;
  Size size;
  bool big_endian = false;
  std::ptrdiff_t x_step = 1;
  std::ptrdiff_t y_step = size.width;
  std::ptrdiff_t first = 0;

  /// An integer that `Pixel` cannot hold becomes 0.
  template <class Stored, class Pixel>
  void copy_to(Image& image) const {
    static_assert(std::endian::native == std::endian::little);
    const std::ptrdiff_t last =
        first + (size.width - 1) * x_step + (size.height - 1) * std::max<std::ptrdiff_t>(y_step, 0);
    if ((last + 1) * sizeof(Stored) > bytes.size()) throw Error("the file is cut short");
    auto* const pixels = image.reshape<Pixel>(size);
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) {
        std::array<char, sizeof(Stored)> raw;
        std::memcpy(raw.data(), &bytes[(first + y * y_step + x * x_step) * raw.size()], raw.size());
        if (big_endian) std::ranges::reverse(raw);
        const auto stored = std::bit_cast<Stored>(raw);
        auto pixel = static_cast<Pixel>(stored);
        if constexpr (std::is_integral_v<Stored>) pixel = pixel == stored ? pixel : 0;
        pixels[y * size.width + x] = pixel;
      }
    }
  }
};

}  // namespace voxweld::scan_io
