#include "io/scan/images/plain_png.hpp"

#include <arpa/inet.h>
#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <span>
#include <utility>

namespace voxweld::scan_io {
namespace {

using Bytes [[gnu::vector_size(16)]] = std::uint8_t;

enum Filter : std::uint8_t { kNone, kSub, kUp, kAverage, kPaeth };

template <class T>
T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return value;
}

/// Whether the IDAT chunks pass their checksums, and fill `rows` exactly.
bool inflate(std::string_view chunks, std::span<std::uint8_t> rows) {
  // A chunk's length, type and checksum.
  constexpr std::size_t kFraming = 12;
  std::string stream;
  stream.reserve(chunks.size());
  while (chunks.size() >= kFraming && chunks.substr(4, 4) == "IDAT") {
    const std::size_t length = ntohl(load<std::uint32_t>(chunks.data()));
    if (length > chunks.size() - kFraming || libdeflate_crc32(0, &chunks[4], 4 + length) !=
                                                 ntohl(load<std::uint32_t>(&chunks[8 + length]))) {
      return false;
    }
    stream += chunks.substr(8, length);
    chunks.remove_prefix(kFraming + length);
  }
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  return inflater &&
         libdeflate_zlib_decompress(inflater.get(), stream.data(), stream.size(), rows.data(),
                                    rows.size(), nullptr) == LIBDEFLATE_SUCCESS;
}

Bytes least(Bytes a, Bytes b) { return a < b ? a : b; }
Bytes most(Bytes a, Bytes b) { return a > b ? a : b; }
Bytes excess(Bytes a, Bytes over) { return most(a, over) - over; }

/// Of the three, the nearest to left + up - corner. In this form no step needs a ninth bit.
Bytes paeth(Bytes left, Bytes up, Bytes corner) {
  const Bytes low = least(left, up);
  const Bytes high = most(left, up);
  const Bytes below = excess(corner, low);
  const Bytes above = excess(high, corner);
  return above <= excess(below, above) ? low : below <= excess(above, below) ? high : corner;
}

/// Undoes the filters of a few rows at once. A pixel needs its left and upper neighbours first, so
/// each row has a lane, and runs one pixel behind the row above. A `Cell` holds a pixel's bytes.
template <class Cell>
class Band {
 public:
  static constexpr int kRows = sizeof(Bytes) / sizeof(Cell);

  explicit Band(int width) : stride_((width / kRows + 3) * kRows), cells_((kRows + 1) * stride_) {}

  Cell* row(int lane) { return &cells_[(lane + 1) * stride_ + lane]; }
  void set_filter(int lane, std::uint8_t filter) {
    for (std::size_t i = 0; i < sizeof(Cell); ++i) filters_[lane * sizeof(Cell) + i] = filter;
  }

  void unfilter() {
    // Without the neighbours that they ignore, the simpler filters are Paeth's too.
    const auto uses_corner = std::bit_cast<Bytes>(filters_ == std::uint8_t{kPaeth});
    const auto uses_left = std::bit_cast<Bytes>(filters_ == std::uint8_t{kSub}) | uses_corner;
    const auto uses_up = std::bit_cast<Bytes>(filters_ == std::uint8_t{kUp}) | uses_corner;
    const auto uses_mean = std::bit_cast<Bytes>(filters_ == std::uint8_t{kAverage});
    Cell* const cells = cells_.data();
    const int stride = stride_;
    Bytes left{};
    Bytes corner{};
    for (int x = 0; x + kRows < stride; x += kRows) {
      Tile tile;
      for (int i = 0; i < kRows; ++i) tile[i] = load<Lanes>(cells + (i + 1) * stride + x);
      transpose(tile, kLanes);
#pragma GCC unroll 8
      for (int i = 0; i < kRows; ++i) {
        const auto up = std::bit_cast<Bytes>(one_lane_on(std::bit_cast<Lanes>(left), kLanes) |
                                             Lanes{cells[x + i]});
        const Bytes mean = (left & up) + ((left ^ up) >> 1);
        left = std::bit_cast<Bytes>(tile[i]) + (mean & uses_mean) +
               paeth(left & uses_left, up & uses_up, corner & uses_corner);
        corner = up;
        tile[i] = std::bit_cast<Lanes>(left);
      }
      transpose(tile, kLanes);
      for (int i = 0; i < kRows; ++i)
        std::memcpy(cells + (i + 1) * stride + x, &tile[i], sizeof(Lanes));
    }
    std::copy_n(row(kRows - 1), stride - kRows, cells);
  }

 private:
  using Lanes [[gnu::vector_size(sizeof(Bytes))]] = Cell;
  using Tile = Lanes[kRows];
  static constexpr std::make_integer_sequence<int, kRows> kLanes{};

  template <int... kLane>
  static Lanes one_lane_on(Lanes lanes, std::integer_sequence<int, kLane...> /*lanes*/) {
    return __builtin_shufflevector(Lanes{}, lanes, (kRows - 1 + kLane)...);
  }

  template <int... kLane>
  [[gnu::always_inline]] static void transpose(Tile& tile,
                                               std::integer_sequence<int, kLane...> /*lanes*/) {
    constexpr int kHalf = kRows / 2;
    for (int round = 1; round < kRows; round *= 2) {
      const Tile old = {tile[kLane]...};
      for (int i = 0; i < kHalf; ++i) {
        tile[2 * i] =
            __builtin_shufflevector(old[i], old[i + kHalf], (kLane / 2 + kLane % 2 * kRows)...);
        tile[2 * i + 1] = __builtin_shufflevector(old[i], old[i + kHalf],
                                                  (kHalf + kLane / 2 + kLane % 2 * kRows)...);
      }
    }
  }

  int stride_;
  /// The row above the band, and then its own. The cells before a row's first stay 0.
  std::vector<Cell> cells_;
  Bytes filters_{};
};

struct Grey16 {
  using Cell = std::uint16_t;
  using Sample = std::uint16_t;
  static constexpr int kChannels = 1;

  static void unpack(const std::uint8_t* bytes, std::size_t width, Cell* cells) {
    std::memcpy(cells, bytes, 2 * width);
  }
  static void pack(const Cell* cells, std::size_t width, Sample* samples) {
    for (std::size_t x = 0; x < width; ++x) samples[x] = ntohs(cells[x]);
  }
};

/// A cell's fourth byte means nothing. It is moved along, except at the row's end.
struct Rgb8 {
  using Cell = std::uint32_t;
  using Sample = std::uint8_t;
  static constexpr int kChannels = 3;

  static void unpack(const std::uint8_t* bytes, std::size_t width, Cell* cells) {
    for (std::size_t x = 0; x + 1 < width; ++x) std::memcpy(cells + x, bytes + 3 * x, 4);
    std::memcpy(cells + width - 1, bytes + 3 * (width - 1), 3);
  }
  static void pack(const Cell* cells, std::size_t width, Sample* samples) {
    for (std::size_t x = 0; x + 1 < width; ++x) std::memcpy(samples + 3 * x, cells + x, 4);
    std::memcpy(samples + 3 * (width - 1), cells + width - 1, 3);
  }
};

template <class Kind>
bool decode(std::string_view chunks, Size size, Image& image) {
  using Sample = typename Kind::Sample;
  const std::size_t row_samples = std::size_t{1} * Kind::kChannels * size.width;
  // Each row starts with its filter's number, so pixels go only over rows that have been read.
  const std::size_t row_bytes = 1 + row_samples * sizeof(Sample);
  auto* const rows = image.reshape<std::uint8_t>({static_cast<int>(row_bytes), size.height});
  if (!inflate(chunks, {rows, row_bytes * size.height})) return false;
  Band<typename Kind::Cell> band(size.width);
  for (int top = 0; top < size.height; top += band.kRows) {
    const int lanes = std::min(band.kRows, size.height - top);
    for (int lane = 0; lane < lanes; ++lane) {
      const std::uint8_t* const row = rows + (top + lane) * row_bytes;
      if (row[0] > kPaeth) return false;
      band.set_filter(lane, row[0]);
      Kind::unpack(row + 1, size.width, band.row(lane));
    }
    band.unfilter();
    for (int lane = 0; lane < lanes; ++lane) {
      Kind::pack(band.row(lane), size.width,
                 reinterpret_cast<Sample*>(rows) + (top + lane) * row_samples);
    }
  }
  image.reshape<Sample>(size, Kind::kChannels);
  return true;
}

}  // namespace

bool decode_plain_grey16(std::string_view chunks, Size size, Image& image) {
  return decode<Grey16>(chunks, size, image);
}

bool decode_plain_rgb8(std::string_view chunks, Size size, Image& image) {
  return decode<Rgb8>(chunks, size, image);
}

}  // namespace voxweld::scan_io
