#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "io/scan/image.hpp"
#include "io/scan/table.hpp"
#include "voxweld/error.hpp"

// NumPy's format: a signature, a version, a Python dictionary and the raw elements.
namespace voxweld::scan_io {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kSignature = "\x93NUMPY";

struct Elements {
  std::string_view bytes;
  Size size;
  bool big_endian = false;
  bool by_columns = false;
};

std::string_view take(std::string_view& bytes, std::size_t count) {
  if (count > bytes.size()) throw Error("damaged .npy: the file is cut short");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

std::string_view take_header(std::string_view& bytes) {
  if (!bytes.starts_with(kSignature)) throw Error("it is not a NumPy .npy file");
  const int version = static_cast<std::uint8_t>(take(bytes, 8)[6]);
  if (version < 1 || version > 3) throw Error(fmt::format("unknown .npy version {}", version));
  const std::string_view length_bytes = take(bytes, version == 1 ? 2 : 4);
  std::uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  return take(bytes, length);
}

// What lies between the first `open` after the key and the next `close`.
std::string_view value_of(std::string_view header, std::string_view key, std::string_view open,
                          std::string_view close) {
  const std::size_t colon = header.find(':', header.find(key));
  const std::size_t start = header.find_first_of(open, colon);
  const std::size_t end = start == header.npos ? start : header.find_first_of(close, start + 1);
  if (end == header.npos) throw Error(fmt::format("damaged .npy: its header lacks {}", key));
  return header.substr(start + 1, end - start - 1);
}

// A leading or trailing axis of length 1, as networks leave, does not count.
Size parse_shape(std::string_view shape) {
  const auto refuse = [&] {
    return Error(fmt::format("the array's shape is {}, not height by width", quote(shape)));
  };
  std::vector<double> axes;
  for (std::string_view rest = shape; rest.find_first_not_of(' ') != rest.npos;) {
    const std::string_view axis = rest.substr(0, rest.find(','));
    const std::optional<double> length = to_number(axis);
    if (!length || axes.size() == 4) throw refuse();
    axes.push_back(*length);
    rest.remove_prefix(std::min(axis.size() + 1, rest.size()));
  }
  while (axes.size() > 2 && axes.back() == 1) axes.pop_back();
  while (axes.size() > 2 && axes.front() == 1) axes.erase(axes.begin());
  if (axes.size() != 2) throw refuse();
  return checked_size(axes[1], axes[0]);
}

// IEEE 754 binary16.
struct Half {
  std::uint16_t bits;

  explicit operator float() const {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    if (exponent == 31) return std::numeric_limits<float>::quiet_NaN();
    const float size = std::ldexp(static_cast<float>(exponent > 0 ? fraction + 1024 : fraction),
                                  std::max(exponent, 1) - 25);
    return (bits >> 15) != 0 ? -size : size;
  }
};

template <class Stored, class Pixel>
void convert(Elements elements, Image& depth) {
  const auto [width, height] = elements.size;
  const char* const source = take(elements.bytes, elements.size.pixels() * sizeof(Stored)).data();
  auto* const pixels = depth.reshape<Pixel>(elements.size);
  const std::size_t x_step = (elements.by_columns ? height : 1) * sizeof(Stored);
  const std::size_t y_step = (elements.by_columns ? 1 : width) * sizeof(Stored);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      std::array<char, sizeof(Stored)> raw;
      std::memcpy(raw.data(), source + y * y_step + x * x_step, raw.size());
      if (elements.big_endian) std::reverse(raw.begin(), raw.end());
      pixels[y * width + x] = static_cast<Pixel>(std::bit_cast<Stored>(raw));
    }
  }
}

}  // namespace

void decode_npy(std::string_view bytes, Image& depth) {
  const std::string_view header = take_header(bytes);
  const std::string_view type = value_of(header, "descr", "'\"", "'\"");
  const Elements elements{
      .bytes = bytes,
      .size = parse_shape(value_of(header, "shape", "(", ")")),
      .big_endian = type.starts_with('>'),
      .by_columns = value_of(header, "fortran_order", ":", ",}").find("True") != header.npos};
  const std::string_view kind = type.substr(type.empty() ? 0 : 1);
  if (kind == "u2") return convert<std::uint16_t, std::uint16_t>(elements, depth);
  if (kind == "f2") return convert<Half, float>(elements, depth);
  if (kind == "f4") return convert<float, float>(elements, depth);
  if (kind == "f8") return convert<double, float>(elements, depth);
  throw Error(fmt::format("the array's type is {}; save depth as floats or uint16", quote(type)));
}

}  // namespace voxweld::scan_io
