// The formats that are a short text header before raw numbers.
#include <fmt/core.h>

#include <cmath>

#include "io/scan/images/decoders.hpp"
#include "io/scan/table.hpp"

namespace voxweld::scan_io {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

/// Also removes the one character that ends it.
double take_number(std::string_view& bytes, std::string_view ends) {
  while (!bytes.empty() && (bytes[0] == '#' || kBlanks.find(bytes[0]) != kBlanks.npos))
    bytes.remove_prefix(bytes[0] == '#' ? std::min(bytes.find('\n'), bytes.size()) : 1);
  const std::size_t end = bytes.find_first_of(ends);
  const std::optional<double> number = to_number(bytes.substr(0, end));
  if (!number || end == bytes.npos) throw Error("the image's header is damaged");
  bytes.remove_prefix(end + 1);
  return *number;
}

Size take_size(std::string_view& bytes, std::string_view ends) {
  const double width = take_number(bytes, ends);
  return checked_size(width, take_number(bytes, ends));
}

void copy_ppm(std::string_view bytes, Size size, int full, Image& color) {
  const std::size_t step = full > 255 ? 2 : 1;
  if (3 * size.pixels() * step > bytes.size()) throw Error("the file is cut short");
  auto* const levels = color.reshape<std::uint8_t>(size, 3);
  const auto* const stored = reinterpret_cast<const std::uint8_t*>(bytes.data());
  if (full == 255) return static_cast<void>(std::copy_n(stored, 3 * size.pixels(), levels));
  for (std::size_t i = 0; i < 3 * size.pixels(); ++i) {
    const int value = step == 1 ? stored[i] : 256 * stored[2 * i] + stored[2 * i + 1];
    levels[i] = (255 * std::min(value, full) + full / 2) / full;
  }
}

}  // namespace

void decode_netpbm(std::string_view bytes, Image& image) {
  const std::string_view kind = bytes.substr(0, 2);
  if (kind != "P5" && kind != "P6" && kind != "Pf" && kind != "PF")
    throw Error("it is no binary PGM, PPM or PFM image");
  bytes.remove_prefix(2);
  const Size size = take_size(bytes, kBlanks);
  const double last = take_number(bytes, kBlanks);
  if (kind == "Pf" || kind == "PF") {
    // The rows go upwards, and the last number's sign gives the byte order.
    const std::ptrdiff_t channels = kind == "PF" ? 3 : 1;
    const std::ptrdiff_t row = channels * size.width;
    return Elements{bytes, size, last > 0, channels, -row, row * (size.height - 1)}
        .copy_to<float, float>(image);
  }
  if (!(last >= 1 && last <= 65535)) throw Error("the image's header is damaged");
  if (kind == "P6") return copy_ppm(bytes, size, static_cast<int>(last), image);
  if (last > 255) return Elements{bytes, size, true}.copy_to<std::uint16_t, std::uint16_t>(image);
  Elements{bytes, size}.copy_to<std::uint8_t, std::uint8_t>(image);
}

void decode_colmap_map(std::string_view bytes, Image& image) {
  const Size size = take_size(bytes, "&");
  if (const double channels = take_number(bytes, "&"); channels != 1)
    throw Error(fmt::format("it is a COLMAP map of {} channels, not of depth", channels));
  Elements{bytes, size}.copy_to<float, float>(image);
}

}  // namespace voxweld::scan_io
