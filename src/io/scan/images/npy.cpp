#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <numeric>

#include "io/scan/archives/archive.hpp"
#include "io/scan/binary.hpp"
#include "io/scan/images/decoders.hpp"
#include "io/scan/table.hpp"

// NumPy's format: a signature, a version, a Python dictionary and the raw elements.
namespace voxweld::scan_io {
namespace {

constexpr std::string_view kSignature = "\x93NUMPY";

std::string_view take_header(std::string_view& bytes) {
  if (!bytes.starts_with(kSignature)) throw Error("it is not a NumPy .npy file");
  const int version = static_cast<std::uint8_t>(take_bytes(bytes, 8)[6]);
  if (version < 1 || version > 3) throw Error(fmt::format("unknown .npy version {}", version));
  return take_bytes(bytes, version == 1 ? take<std::uint16_t>(bytes) : take<std::uint32_t>(bytes));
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

struct Header {
  explicit Header(std::string_view text)
      : shape(value_of(text, "shape", "(", ")")),
        type(value_of(text, "descr", "'\"", "'\"")),
        by_columns(value_of(text, "fortran_order", ":", ",}").find("True") != text.npos) {
    for (std::string_view rest = shape; rest.find_first_not_of(' ') != rest.npos;) {
      const std::string_view axis = rest.substr(0, rest.find(','));
      const std::optional<double> length = to_number(axis);
      if (!length || axes.size() == 4) refuse_shape();
      axes.push_back(*length);
      rest.remove_prefix(std::min(axis.size() + 1, rest.size()));
    }
  }

  [[noreturn]] void refuse_shape() const {
    throw Error(fmt::format("the array's shape is {}, not height by width", quote(shape)));
  }

  std::string_view shape;
  std::string_view type;
  bool by_columns;
  std::vector<double> axes;
};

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

}  // namespace

void decode_npy(std::string_view bytes, Image& image) {
  const Header header(take_header(bytes));
  // A leading or trailing axis of length 1, as networks leave, does not count.
  std::vector<double> axes = header.axes;
  while (axes.size() > 2 && axes.back() == 1) axes.pop_back();
  while (axes.size() > 2 && axes.front() == 1) axes.erase(axes.begin());
  if (axes.size() != 2) header.refuse_shape();
  const Size size = checked_size(axes[1], axes[0]);
  const Elements elements{bytes, size, header.type.starts_with('>'),
                          header.by_columns ? size.height : 1, header.by_columns ? 1 : size.width};
  const std::string_view kind = header.type.substr(header.type.empty() ? 0 : 1);
  if (kind == "u1" || kind == "b1") return elements.copy_to<std::uint8_t, std::uint8_t>(image);
  if (kind == "u2") return elements.copy_to<std::uint16_t, std::uint16_t>(image);
  if (kind == "f2") return elements.copy_to<Half, float>(image);
  if (kind == "f4") return elements.copy_to<float, float>(image);
  if (kind == "f8") return elements.copy_to<double, float>(image);
  throw Error(
      fmt::format("the array's type is {}; save depth as floats or uint16", quote(header.type)));
}

void decode_npz(std::string_view bytes, Image& image) {
  const std::unique_ptr<Archive> zip = open_zip_in_memory(bytes);
  Paths names = zip->names;
  const auto keep_if_any = [&](const auto& is_kept) {
    if (std::ranges::any_of(names, is_kept)) std::erase_if(names, std::not_fn(is_kept));
  };
  keep_if_any([](const std::string& name) { return lower_case(name).starts_with("depth"); });
  keep_if_any([](const std::string& name) { return lower_case(name) == "depth.npy"; });
  if (names.size() != 1)
    throw Error("no one array of the .npz is named depth: " + quote(name_some(zip->names)));
  std::string array;
  zip->read(names[0], kMaxImageFileBytes, array);
  decode_npy(array, image);
}

std::vector<std::vector<double>> decode_npy_rows(std::string_view bytes) {
  const Header header(take_header(bytes));
  if (header.type != "<f4" && header.type != "<f8") throw Error("it holds no matrix of floats");
  const double count = std::reduce(header.axes.begin(), header.axes.end(), 1.0, std::multiplies());
  const bool is_whole =
      std::ranges::all_of(header.axes, [](double n) { return n >= 1 && n == std::floor(n); });
  if (header.axes.empty() || !is_whole || (header.by_columns && header.axes.size() > 2))
    header.refuse_shape();
  if (count > kMaxTextValues || count / header.axes.back() > kMaxTableRows)
    throw Error(fmt::format("the array passes the limit of {} rows or {} values", kMaxTableRows,
                            kMaxTextValues));
  std::vector<double> values;
  while (static_cast<double>(values.size()) < count)
    values.push_back(header.type == "<f4" ? take<float>(bytes) : take<double>(bytes));
  const auto width = static_cast<std::size_t>(header.axes.back());
  std::vector<std::vector<double>> rows(values.size() / width);
  for (std::size_t i = 0; i < values.size(); ++i)
    rows[header.by_columns ? i % rows.size() : i / width].push_back(values[i]);
  return rows;
}

}  // namespace voxweld::scan_io
