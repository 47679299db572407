#include <fmt/core.h>
#include <tiffio.h>

#include <cstdarg>
#include <cstdio>
#include <memory>

#include "io/scan/images/decoders.hpp"
#include "io/scan/limits.hpp"

namespace voxweld::scan_io {
namespace {

class TiffFile {
 public:
  explicit TiffFile(std::string_view bytes) : bytes_(bytes) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), kMaxImageFileBytes);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
    TIFFOpenOptionsSetWarningHandlerExtR(
        options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
    tiff_.reset(TIFFClientOpenExt(
        "", "rm", this, on_read, [](thandle_t, void*, tmsize_t) { return tmsize_t{0}; }, on_seek,
        [](thandle_t) { return 0; },
        [](thandle_t self) -> toff_t { return of(self).bytes_.size(); }, nullptr, nullptr,
        options.get()));
    require(tiff_ != nullptr);
  }

  template <class T>
  [[nodiscard]] T field(std::uint32_t tag) const {
    T value = 0;
    TIFFGetFieldDefaulted(tiff_.get(), tag, &value);
    return value;
  }

  /// Rows without padding, from strips or tiles.
  std::string read(Size size, std::size_t pixel_bytes) {
    const bool is_tiled = TIFFIsTiled(tiff_.get()) != 0;
    const Size piece =
        is_tiled ? checked_size(field<std::uint32_t>(TIFFTAG_TILEWIDTH),
                                field<std::uint32_t>(TIFFTAG_TILELENGTH))
                 : checked_size(size.width,
                                std::min<std::uint32_t>(field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP),
                                                        size.height));
    std::string rows(size.pixels() * pixel_bytes, '\0');
    std::string part(piece.pixels() * pixel_bytes, '\0');
    std::uint32_t number = 0;
    for (int top = 0; top < size.height; top += piece.height) {
      for (int left = 0; left < size.width; left += piece.width) {
        require((is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
                    tiff_.get(), number++, part.data(), std::ssize(part)) > 0);
        for (int y = 0; y < std::min(piece.height, size.height - top); ++y) {
          part.copy(&rows[(std::size_t{1} * (top + y) * size.width + left) * pixel_bytes],
                    std::min(piece.width, size.width - left) * pixel_bytes,
                    std::size_t{1} * y * piece.width * pixel_bytes);
        }
      }
    }
    return rows;
  }

 private:
  void require(bool went_well) const {
    if (!went_well) throw Error(fmt::format("damaged TIFF: {}", cause_.data()));
  }

  static TiffFile& of(void* self) { return *static_cast<TiffFile*>(self); }
  static tmsize_t on_read(thandle_t self, void* target, tmsize_t count) {
    TiffFile& file = of(self);
    const std::size_t copied =
        file.bytes_.copy(static_cast<char*>(target), count, std::min(file.at_, file.bytes_.size()));
    file.at_ += copied;
    return static_cast<tmsize_t>(copied);
  }
  static toff_t on_seek(thandle_t self, toff_t offset, int whence) {
    TiffFile& file = of(self);
    return file.at_ = offset + (whence == SEEK_SET   ? 0
                                : whence == SEEK_CUR ? file.at_
                                                     : file.bytes_.size());
  }
  [[gnu::format(printf, 4, 0)]] static int on_error(TIFF* /*tiff*/, void* self,
                                                    const char* /*module*/, const char* format,
                                                    va_list values) {
    std::vsnprintf(of(self).cause_.data(), of(self).cause_.size(), format, values);
    return 1;
  }

  std::string_view bytes_;
  std::size_t at_ = 0;
  std::array<char, 200> cause_{};
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

}  // namespace

void decode_tiff(std::string_view bytes, Image& image) {
  TiffFile file(bytes);
  const Size size = checked_size(file.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                                 file.field<std::uint32_t>(TIFFTAG_IMAGELENGTH));
  const int bits = file.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const int channels = file.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  const bool is_float = file.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_IEEEFP;
  if (channels == 3 && bits == 8 &&
      file.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_RGB &&
      file.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG) {
    return static_cast<void>(
        std::ranges::copy(file.read(size, 3), image.reshape<std::uint8_t>(size, 3)));
  }
  const auto copy = [&]<class Stored, class Pixel>(Stored, Pixel) {
    const std::string rows = file.read(size, sizeof(Stored));
    Elements{rows, size}.copy_to<Stored, Pixel>(image);
  };
  const int kind = channels != 1 ? 0 : is_float ? -bits : bits;
  if (kind == 8) return copy(std::uint8_t{}, std::uint8_t{});
  if (kind == 16) return copy(std::uint16_t{}, std::uint16_t{});
  if (kind == 32) return copy(std::int32_t{}, std::uint16_t{});
  if (kind == -32) return copy(float{}, float{});
  if (kind == -64) return copy(double{}, float{});
  throw Error(fmt::format("a TIFF with {} channels of {}-bit {} is not read", channels, bits,
                          is_float ? "floats" : "integers"));
}

}  // namespace voxweld::scan_io
