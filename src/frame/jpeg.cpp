#include "frame/jpeg.hpp"

// jpeglib.h needs this one first.
#include <cstdio>
//
#include <jpeglib.h>

#include <array>
#include <memory>

#include "frame/ingest.hpp"
#include "voxweld/error.hpp"

namespace voxweld {
namespace {

/// One of libjpeg's two objects, whose errors throw.
template <class Codec>
struct Jpeg {
  Jpeg() {
    codec.err = jpeg_std_error(&errors);
    errors.error_exit = [](j_common_ptr failed) {
      std::array<char, JMSG_LENGTH_MAX> cause{};
      failed->err->format_message(failed, cause.data());
      throw Error(std::string("cannot keep an image as JPEG: ") + cause.data());
    };
  }
  Jpeg(const Jpeg&) = delete;
  Jpeg& operator=(const Jpeg&) = delete;
  ~Jpeg() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&codec)); }

  Codec codec{};
  jpeg_error_mgr errors{};
};

}  // namespace

std::vector<unsigned char> encode_jpeg(const ImageView& color, int quality, bool is_for_a_file) {
  if (color.empty()) return {};
  Jpeg<jpeg_compress_struct> jpeg;
  jpeg_compress_struct& codec = jpeg.codec;
  jpeg_create_compress(&codec);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&codec, &bytes, &size);
  codec.image_width = color.width;
  codec.image_height = color.height;
  codec.input_components = 3;
  codec.in_color_space = JCS_RGB;
  jpeg_set_defaults(&codec);
  jpeg_set_quality(&codec, quality, TRUE);
  codec.optimize_coding = is_for_a_file ? TRUE : FALSE;
  jpeg_start_compress(&codec, TRUE);
  const bool is_rgb = color.type == PixelType::uint8 && color.channels == 3 &&
                      color.channel_stride == 1 && color.pixel_stride == 3;
  std::vector<unsigned char> converted(std::size_t{3} * color.width);
  for (int y = 0; y < color.height; ++y) {
    for (int i = 0; i < 3 * color.width && !is_rgb; ++i)
      converted[i] = read_fraction(color, i / 3, y, color.channels == 1 ? 0 : i % 3, 255);
    JSAMPROW row = is_rgb ? const_cast<JSAMPROW>(pixel_address(color, 0, y)) : converted.data();
    jpeg_write_scanlines(&codec, &row, 1);
  }
  jpeg_finish_compress(&codec);
  const std::unique_ptr<unsigned char, void (*)(void*)> owner(bytes, std::free);
  return {bytes, bytes + size};
}

void decode_jpeg(std::span<const unsigned char> packed, const ImageView& color,
                 unsigned char* pixels) {
  Jpeg<jpeg_decompress_struct> jpeg;
  jpeg_decompress_struct& codec = jpeg.codec;
  jpeg_create_decompress(&codec);
  jpeg_mem_src(&codec, packed.data(), packed.size());
  jpeg_read_header(&codec, TRUE);
  jpeg_start_decompress(&codec);
  for (int y = 0; y < color.height; ++y) {
    JSAMPROW row = pixels + y * color.row_stride;
    jpeg_read_scanlines(&codec, &row, 1);
  }
}

}  // namespace voxweld
