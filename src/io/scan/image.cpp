// Tells the formats apart by their first bytes, whatever a file's name.
#include "io/scan/image.hpp"

#include <fmt/core.h>

#include <cmath>

#include "io/message.hpp"
#include "io/pixel_value.hpp"
#include "io/scan/images/decoders.hpp"
#include "io/scan/limits.hpp"

namespace voxweld::scan_io {
namespace {

using namespace std::string_view_literals;

bool is_picture(std::string_view bytes) {
  return bytes.starts_with(kPngSignature) || bytes.starts_with(kJpegSignature);
}

void decode_array(std::string_view bytes, Image& image) {
  constexpr std::pair<std::string_view, void (*)(std::string_view, Image&)> kFormats[] = {
      {"\x93NUMPY", decode_npy}, {"PK", decode_npz},       {"\x76\x2F\x31\x01", decode_exr},
      {"II*\0"sv, decode_tiff},  {"MM\0*"sv, decode_tiff}, {"P", decode_netpbm}};
  for (const auto& [signature, decode] : kFormats) {
    if (bytes.starts_with(signature)) return decode(bytes, image);
  }
  if (bytes.substr(0, 6).find('&') != bytes.npos) return decode_colmap_map(bytes, image);
  throw Error("it is not a PNG image, nor one of another format that is read");
}

/// Gives the image another type or other channels. `convert` takes a pixel's first value.
template <class Pixel, class Convert>
void retype(Image& image, int channels, const Convert& convert) {
  const Size size = image.size();
  std::vector<Pixel> pixels;
  pixels.reserve(size.pixels() * channels);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const auto pixel = static_cast<Pixel>(convert(io::pixel_value(image.view(), x, y)));
      for (int i = 0; i < channels; ++i) pixels.push_back(pixel);
    }
  }
  std::ranges::copy(pixels, image.reshape<Pixel>(size, channels));
}

}  // namespace

std::string Size::text() const { return fmt::format("{}x{}", width, height); }

Size checked_size(double width, double height) {
  if (!(width >= 1 && height >= 1) || width != std::floor(width) || height != std::floor(height)) {
    throw Error(fmt::format("{}x{} is not an image's size", width, height));
  }
  if (width > kMaxImageSide || height > kMaxImageSide || width * height > kMaxImagePixels) {
    throw Error(fmt::format("the image is {}x{}; the limit is {} a side and {} pixels", width,
                            height, kMaxImageSide, kMaxImagePixels));
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

void refuse_coarse_depth(int bits) {
  throw Error(
      compose("the depth image is {}-bit, so its unit is unknown; export depth as "
              "16-bit PNG, or give {} if 8 bits are all there is",
              bits, option::kDepthScale));
}

void decode_depth(std::string_view bytes, bool allow_8_bit, Image& depth) {
  if (is_picture(bytes)) return decode_depth_png(bytes, allow_8_bit, depth);
  decode_array(bytes, depth);
  if (depth.view().channels > 1) throw Error("it is a colour picture, not depth");
  if (depth.view().type != PixelType::uint8) return;
  if (!allow_8_bit) refuse_coarse_depth(8);
  retype<std::uint16_t>(depth, 1, [](double value) { return value; });
}

void decode_color(std::string_view bytes, Image& color) {
  if (is_picture(bytes)) return decode_picture(bytes, color);
  decode_array(bytes, color);
  if (color.view().type != PixelType::uint8) throw Error("it is not a picture of 8-bit colour");
  if (color.view().channels == 1)
    retype<std::uint8_t>(color, 3, [](double value) { return value; });
}

void decode_levels(std::string_view bytes, Image& levels) {
  if (is_picture(bytes)) return decode_picture_levels(bytes, levels);
  decode_array(bytes, levels);
  const double factor = levels.view().type == PixelType::float32 ? 255 : 1;
  retype<std::uint8_t>(levels, 1, [factor](double value) {
    return value > 0 ? std::min(std::round(factor * value), 255.0) : 0;
  });
}

}  // namespace voxweld::scan_io
