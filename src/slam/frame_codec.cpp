#include "slam/frame_codec.hpp"

#include <zstd.h>

#include <array>
#include <cstring>

#include "core/extent.hpp"
#include "frame/jpeg.hpp"
#include "voxweld/error.hpp"

namespace voxweld::slam {
namespace {

using Packed = std::span<const unsigned char>;

constexpr int kZstdLevel = 1;
// Its errors are smaller than a camera's noise, and each voxel averages many frames.
constexpr int kJpegQuality = 92;

struct Header {
  CheckedFrame frame;
  /// Of the depth, the weight and the colour, which follow in this order.
  std::array<std::size_t, 3> sizes;
};

std::size_t checked(std::size_t result) {
  if (ZSTD_isError(result) == 0) return result;
  throw Error(std::string("cannot keep a frame: ") + ZSTD_getErrorName(result));
}

Bytes compress(const void* data, std::size_t size) {
  Bytes packed(ZSTD_compressBound(size));
  packed.resize(checked(ZSTD_compress(packed.data(), packed.size(), data, size, kZstdLevel)));
  return {packed.begin(), packed.end()};
}

void decompress(Packed packed, void* data, std::size_t size) {
  checked(ZSTD_decompress(data, size, packed.data(), packed.size()));
}

std::size_t pixel_count(const ImageView& image) {
  return static_cast<std::size_t>(image.width) * static_cast<std::size_t>(image.height);
}

/// The same image without padding. Colour becomes three bytes a pixel.
ImageView dense(ImageView image, bool is_color) {
  if (image.empty()) return image;
  if (is_color) return {static_cast<const std::uint8_t*>(image.data), image.width, image.height, 3};
  image.pixel_stride = image.channel_stride = static_cast<int>(element_bytes(image.type));
  image.row_stride = image.width * image.pixel_stride;
  return image;
}

std::size_t room_for(const ImageView& image) { return image.empty() ? 0 : Extent(image).room(); }

/// Each byte of an element gets a plane of its own, of differences from the pixel before.
Bytes pack_exactly(const ImageView& image) {
  if (image.empty()) return {};
  Bytes planes(element_bytes(image.type) * pixel_count(image));
  unsigned char* to = planes.data();
  unsigned char last = 0;
  for (std::size_t byte = 0; byte < element_bytes(image.type); ++byte) {
    for (int y = 0; y < image.height; ++y) {
      const unsigned char* const row = pixel_address(image, 0, y) + byte;
      for (std::ptrdiff_t x = 0, end = image.width, step = image.pixel_stride; x < end; ++x) {
        const unsigned char value = row[x * step];
        *to++ = value - std::exchange(last, value);
      }
    }
  }
  return compress(planes.data(), planes.size());
}

void unpack_exactly(Packed packed, const ImageView& image, unsigned char* pixels) {
  const std::size_t size = element_bytes(image.type);
  Bytes planes(size * pixel_count(image));
  decompress(packed, planes.data(), planes.size());
  const unsigned char* from = planes.data();
  unsigned char last = 0;
  for (std::size_t byte = 0; byte < size; ++byte) {
    for (std::size_t i = byte, end = planes.size(); i < end; i += size) pixels[i] = last += *from++;
  }
}

}  // namespace

Bytes pack_frame(const CheckedFrame& frame) {
  const std::array images{pack_exactly(frame.depth), pack_exactly(frame.weight),
                          encode_jpeg(frame.color, kJpegQuality)};
  const Header header{frame, {images[0].size(), images[1].size(), images[2].size()}};
  Bytes packed(sizeof header + header.sizes[0] + header.sizes[1] + header.sizes[2]);
  std::memcpy(packed.data(), &header, sizeof header);
  unsigned char* to = packed.data() + sizeof header;
  for (const Bytes& image : images) to = std::ranges::copy(image, to).out;
  return packed;
}

std::size_t unpacked_size(const CheckedFrame& frame) {
  return room_for(dense(frame.depth, false)) + room_for(dense(frame.weight, false)) +
         room_for(dense(frame.color, true));
}

CheckedFrame unpack_frame(Packed packed, unsigned char* pixels) {
  Header header{};
  std::memcpy(&header, packed.data(), sizeof header);
  packed = packed.subspan(sizeof header);
  CheckedFrame& frame = header.frame;
  const std::size_t* size = header.sizes.data();
  for (ImageView* image : {&frame.depth, &frame.weight, &frame.color}) {
    if (const bool is_color = image == &frame.color; !image->empty()) {
      image->data = pixels;
      *image = dense(*image, is_color);
      (is_color ? decode_jpeg : unpack_exactly)(packed.first(*size), *image, pixels);
      pixels += room_for(*image);
    }
    packed = packed.subspan(*size++);
  }
  return frame;
}

PackedMask::PackedMask(const MotionMask& mask)
    : cell_side_(mask.cell_side), width_(mask.width), count_(mask.cells.size()) {
  if (count_ > 0) cells_ = compress(mask.cells.data(), count_ * sizeof(DepthInterval));
}

MotionMask PackedMask::unpacked() const {
  MotionMask mask{cell_side_, width_, std::vector<DepthInterval>(count_)};
  if (count_ > 0) decompress(cells_, mask.cells.data(), count_ * sizeof(DepthInterval));
  return mask;
}

}  // namespace voxweld::slam
