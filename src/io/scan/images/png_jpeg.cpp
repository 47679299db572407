#include <arpa/inet.h>
#include <fmt/core.h>
#include <png.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstring>

// These need <cstdio> first.
#include <jpeglib.h>

#include <jerror.h>

#include "io/scan/images/decoders.hpp"
#include "io/scan/images/plain_png.hpp"

// libpng and libjpeg report errors by longjmp. Calls to them go through guarded(), whose steps
// own nothing that needs a destructor.
namespace voxweld::scan_io {
namespace {

constexpr std::size_t kMaxDeflateRatio = 1032;

class PngDecoder {
 public:
  explicit PngDecoder(std::string_view bytes)
      : unread_(bytes),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, on_warning)),
        info_(png_create_info_struct(png_)) {}
  PngDecoder(const PngDecoder&) = delete;
  PngDecoder& operator=(const PngDecoder&) = delete;
  ~PngDecoder() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Size read_header() {
    if (info_ == nullptr) throw std::bad_alloc();
    guarded([&] {
      png_set_read_fn(png_, this, on_read);
      // Gamma and colour profiles must not change depth, and are not worth parsing.
      png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
      png_read_info(png_, info_);
    });
    const Size size =
        checked_size(png_get_image_width(png_, info_), png_get_image_height(png_, info_));
    if (png_get_rowbytes(png_, info_) * size.height / kMaxDeflateRatio > unread_.size()) {
      throw Error("damaged PNG: the file is cut short");
    }
    return size;
  }

  [[nodiscard]] int bits() const { return png_get_bit_depth(png_, info_); }
  [[nodiscard]] bool is_grey() const {
    return (png_get_color_type(png_, info_) & PNG_COLOR_MASK_COLOR) == 0;
  }

  [[nodiscard]] bool is_plain(int color_type, int bit_depth) const {
    return png_get_color_type(png_, info_) == color_type && bits() == bit_depth &&
           png_get_interlace_type(png_, info_) == PNG_INTERLACE_NONE;
  }
  /// After read_header(), which ends with the first IDAT chunk's length and type.
  [[nodiscard]] std::string_view pixel_chunks() const {
    return {unread_.data() - 8, unread_.size() + 8};
  }

  /// As stored: big-endian, with an 8-bit value in both bytes.
  void read_grey16(Size size, std::uint16_t* pixels) {
    guarded([&] {
      if (bits() < 16) png_set_expand_16(png_);
      png_set_strip_alpha(png_);
      read_rows(reinterpret_cast<png_bytep>(pixels), size.height, size.width * sizeof(*pixels));
    });
  }

  void read_rgb8(Size size, std::uint8_t* pixels) {
    guarded([&] {
      png_set_expand(png_);
      png_set_scale_16(png_);
      png_set_gray_to_rgb(png_);
      png_set_strip_alpha(png_);
      read_rows(pixels, size.height, size.width * std::size_t{3});
    });
  }

  /// Of each pixel from read_rgba().
  [[nodiscard]] int rgba_bytes() const { return bits() == 16 ? 8 : 4; }

  void read_rgba(Size size, std::uint8_t* pixels) {
    const std::size_t row_bytes = std::size_t{1} * size.width * rgba_bytes();
    guarded([&] {
      png_set_expand(png_);
      png_set_gray_to_rgb(png_);
      png_set_add_alpha(png_, 0xFFFF, PNG_FILLER_AFTER);
      read_rows(pixels, size.height, row_bytes);
    });
  }

 private:
  template <class Steps>
  void guarded(const Steps& steps) {
    if (setjmp(png_jmpbuf(png_)) != 0) throw Error(fmt::format("damaged PNG: {}", cause_.data()));
    steps();
  }

  void read_rows(png_bytep pixels, int height, std::size_t row_bytes) {
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    if (png_get_rowbytes(png_, info_) != row_bytes) png_error(png_, "unexpected pixel format");
    for (int pass = 0; pass < passes; ++pass) {
      for (int y = 0; y < height; ++y) png_read_row(png_, pixels + y * row_bytes, nullptr);
    }
  }

  static void on_read(png_structp png, png_bytep target, std::size_t count) {
    std::string_view& unread = static_cast<PngDecoder*>(png_get_io_ptr(png))->unread_;
    if (count > unread.size()) png_error(png, "the file is cut short");
    std::memcpy(target, unread.data(), count);
    unread.remove_prefix(count);
  }
  static void on_error(png_structp png, png_const_charp message) {
    auto& cause = static_cast<PngDecoder*>(png_get_error_ptr(png))->cause_;
    std::snprintf(cause.data(), cause.size(), "%s", message);
    png_longjmp(png, 1);
  }
  static void on_warning(png_structp /*png*/, png_const_charp /*message*/) {}

  std::array<char, 200> cause_{};
  std::string_view unread_;
  png_structp png_;
  png_infop info_;
};

class JpegDecoder {
 public:
  JpegDecoder() {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = on_error;
    errors_.emit_message = on_message;
  }
  JpegDecoder(const JpegDecoder&) = delete;
  JpegDecoder& operator=(const JpegDecoder&) = delete;
  ~JpegDecoder() { jpeg_destroy_decompress(&jpeg_); }

  Size read_header(std::string_view bytes) {
    guarded([&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
      jpeg_read_header(&jpeg_, TRUE);
    });
    return checked_size(jpeg_.image_width, jpeg_.image_height);
  }

  void read_rgb8(Size size, std::uint8_t* pixels) {
    guarded([&] {
      jpeg_.out_color_space = JCS_RGB;
      jpeg_start_decompress(&jpeg_);
      while (jpeg_.output_scanline < jpeg_.output_height) {
        JSAMPROW row = pixels + std::size_t{3} * size.width * jpeg_.output_scanline;
        jpeg_read_scanlines(&jpeg_, &row, 1);
      }
    });
  }

 private:
  template <class Steps>
  void guarded(const Steps& steps) {
    if (setjmp(escape_) != 0) throw Error(fmt::format("damaged JPEG: {}", cause_.data()));
    steps();
  }

  static void on_error(j_common_ptr jpeg) {
    auto* const self = static_cast<JpegDecoder*>(jpeg->client_data);
    jpeg->err->format_message(jpeg, self->cause_.data());
    std::longjmp(self->escape_, 1);
  }
  // libjpeg only warns of lost data, and paints it grey. The other warnings are cameras' quirks.
  static void on_message(j_common_ptr jpeg, int level) {
    const int code = jpeg->err->msg_code;
    const bool is_quirk = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                          code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
    if (level < 0 && !is_quirk) on_error(jpeg);
  }

  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf escape_{};
  std::array<char, JMSG_LENGTH_MAX> cause_{};
};

}  // namespace

void decode_depth_png(std::string_view bytes, bool allow_8_bit, Image& depth) {
  if (bytes.starts_with(kJpegSignature)) {
    throw Error("it is an 8-bit JPEG, which cannot hold depth; export depth as 16-bit PNG");
  }
  PngDecoder png(bytes);
  const Size size = png.read_header();
  const int bits = png.bits();
  if (!png.is_grey()) {
    throw Error(
        fmt::format("it is a colour picture ({}-bit), not depth; export depth as 16-bit "
                    "grey PNG",
                    bits));
  }
  if (bits < 8 || (bits == 8 && !allow_8_bit)) refuse_coarse_depth(bits);
  if (png.is_plain(PNG_COLOR_TYPE_GRAY, 16) && decode_plain_grey16(png.pixel_chunks(), size, depth))
    return;
  auto* const pixels = depth.reshape<std::uint16_t>(size);
  png.read_grey16(size, pixels);
  // Swapped here, since this loop vectorises and libpng's does not.
  const std::uint16_t mask = bits == 8 ? 0xFF : 0xFFFF;
  for (std::size_t i = 0, count = size.pixels(); i < count; ++i) {
    pixels[i] = ntohs(pixels[i]) & mask;
  }
}

void decode_picture(std::string_view bytes, Image& color) {
  if (bytes.starts_with(kPngSignature)) {
    PngDecoder png(bytes);
    const Size size = png.read_header();
    if (png.is_plain(PNG_COLOR_TYPE_RGB, 8) && decode_plain_rgb8(png.pixel_chunks(), size, color))
      return;
    png.read_rgb8(size, color.reshape<std::uint8_t>(size, 3));
  } else {
    JpegDecoder jpeg;
    const Size size = jpeg.read_header(bytes);
    jpeg.read_rgb8(size, color.reshape<std::uint8_t>(size, 3));
  }
}

void decode_picture_levels(std::string_view bytes, Image& levels) {
  // Each level is written over pixels that have been read.
  if (!bytes.starts_with(kPngSignature)) {
    decode_picture(bytes, levels);
    const Size size = levels.size();
    auto* const rgb = levels.reshape<std::uint8_t>(size, 3);
    for (std::size_t i = 0; i < size.pixels(); ++i) {
      rgb[i] = *std::max_element(rgb + 3 * i, rgb + 3 * i + 3) < 128 ? 0 : 255;
    }
    levels.reshape<std::uint8_t>(size);
    return;
  }
  PngDecoder png(bytes);
  const Size size = png.read_header();
  const std::size_t step = png.rgba_bytes();
  auto* const rgba = levels.reshape<std::uint8_t>(size, png.rgba_bytes());
  png.read_rgba(size, rgba);
  for (std::size_t i = 0; i < size.pixels(); ++i) {
    const auto channel = [pixel = rgba + step * i, step](std::size_t c) -> int {
      return step == 4 ? pixel[c] : std::min(255, 256 * pixel[2 * c] + pixel[2 * c + 1]);
    };
    rgba[i] = channel(3) == 0 ? 0 : std::max({channel(0), channel(1), channel(2)});
  }
  levels.reshape<std::uint8_t>(size);
}

}  // namespace voxweld::scan_io
