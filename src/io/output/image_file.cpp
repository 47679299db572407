#include "io/output/image_file.hpp"

#include <fmt/core.h>
#include <png.h>

#include <stdexcept>
#include <string>

#include "io/output/whole_file.hpp"
#include "voxweld/error.hpp"

namespace voxweld::io {
namespace {

void write_png(const std::filesystem::path& file, std::span<const std::byte> pixels, int width,
               int height, png_uint_32 format) {
  if (width <= 0 || height <= 0 ||
      pixels.size() != std::size_t{PNG_IMAGE_PIXEL_SIZE(format)} * width * height) {
    throw std::invalid_argument(
        fmt::format("{} bytes are not an image of {}x{}", pixels.size(), width, height));
  }
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = width;
  image.height = height;
  image.format = format;
  image.flags = PNG_IMAGE_FLAG_FAST;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels.data(), 0, nullptr) == 0) {
    throw Error(fmt::format("cannot write {}: {}", file.string(), image.message));
  }
  bytes.resize(size);
  write_whole_file(file, bytes);
}

}  // namespace

void write_rgb_png(const std::filesystem::path& file, std::span<const std::uint8_t> rgb, int width,
                   int height) {
  write_png(file, std::as_bytes(rgb), width, height, PNG_FORMAT_RGB);
}

void write_grey16_png(const std::filesystem::path& file, std::span<const std::uint16_t> grey,
                      int width, int height) {
  write_png(file, std::as_bytes(grey), width, height, PNG_FORMAT_LINEAR_Y);
}

}  // namespace voxweld::io
