// Makes PNG files from filtered rows, whatever those hold.
#pragma once

#include <zlib.h>

#include <string>
#include <string_view>

#include "io/scan/images/decoders.hpp"
#include "io/scan/images/plain_png.hpp"

namespace voxweld::fuzz {

inline std::string big_endian(std::size_t value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16),
          static_cast<char>(value >> 8), static_cast<char>(value)};
}

inline std::string png_chunk(const std::string& type, const std::string& data) {
  const std::string both = type + data;
  return big_endian(data.size()) + both +
         big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(both.data()), both.size()));
}

inline std::string deflated(std::string_view bytes) {
  uLongf length = compressBound(bytes.size());
  std::string stream(length, 0);
  compress(reinterpret_cast<Bytef*>(stream.data()), &length,
           reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  return stream.substr(0, length);
}

inline std::string idat_chunks(std::string_view rows, std::size_t chunk_bytes = 100) {
  const std::string stream = deflated(rows);
  std::string chunks;
  for (std::size_t at = 0; at < stream.size(); at += chunk_bytes)
    chunks += png_chunk("IDAT", stream.substr(at, chunk_bytes));
  return chunks;
}

struct PngKind {
  char bits;
  char color_type;
  std::size_t pixel_bytes;
  bool (*decode_plain)(std::string_view, scan_io::Size, scan_io::Image&);

  [[nodiscard]] std::size_t row_bytes(int width) const { return 1 + pixel_bytes * width; }

  [[nodiscard]] std::string file(scan_io::Size size, const std::string& chunks,
                                 char interlace = 0) const {
    const std::string header = big_endian(size.width) + big_endian(size.height) +
                               std::string{bits, color_type, 0, 0, interlace};
    return std::string(scan_io::kPngSignature) + png_chunk("IHDR", header) + chunks +
           png_chunk("IEND", "");
  }

  [[nodiscard]] std::string bytes_of(const scan_io::Image& image) const {
    return {image.pixels<char>(), image.size().pixels() * pixel_bytes};
  }

  [[nodiscard]] std::string pixels(std::string_view png) const {
    scan_io::Image image;
    if (bits == 16) {
      scan_io::decode_depth(png, false, image);
    } else {
      scan_io::decode_color(png, image);
    }
    return bytes_of(image);
  }

  /// Only libpng bears with a byte too many.
  [[nodiscard]] std::string pixels_by_libpng(scan_io::Size size, const std::string& rows) const {
    return pixels(file(size, idat_chunks(rows + '\0')));
  }
};

inline constexpr PngKind kGrey16Png{16, 0, 2, scan_io::decode_plain_grey16};
inline constexpr PngKind kRgb8Png{8, 2, 3, scan_io::decode_plain_rgb8};

}  // namespace voxweld::fuzz
