// Turns the caller's colour, of any type and layout, into one word a pixel.
#pragma once

#include "frame/ingest.hpp"

namespace voxweld {

/// Whether a cell's row is three whole words.
inline bool has_packed_rgb(const ImageView& color) {
  return color.type == PixelType::uint8 && color.channels == 3 && color.channel_stride == 1 &&
         has_aligned_runs(color, 3 * kCellSide, 4);
}

class IngestColor {
 public:
  IngestColor(const ImageView& source, const Image<PackedColor>& colors)
      : source_(source), rows_(cell_rows(colors)), packed_rgb_(has_packed_rgb(source)) {}

  /// Converts one cell's row in each lane.
  template <class Lanes>
  VOXWELD_INLINE void run(int left, int y) const {
    if (packed_rgb_) {
      const auto row = unpack_rgb<Lanes>(columns_from<Lanes>(left, rows_.cols), y);
      return Lanes::write(rows_, left, y, bits_as<CellRow<typename Lanes::Float>>(row));
    }
    for (int cell_x = left; cell_x < lesser(left + Lanes::kCount, rows_.cols); ++cell_x) {
      at(rows_, cell_x, y) = bits_as<CellRow<float>>(convert(cell_x * kCellSide, y));
    }
  }

 private:
  template <class Lanes, class Int>
  VOXWELD_INLINE CellRow<Int> unpack_rgb(Int cell_x, int y) const {
    struct TwoWords {
      std::int32_t words[2];
    };
    const auto* const row = reinterpret_cast<const std::int32_t*>(pixel_address(source_, 0, y));
    const auto words_from = [&](int first) {
      return Lanes::load_each([&](int i) {
        return reinterpret_cast<const TwoWords*>(row + 3 * Lanes::lane(cell_x, i) + first);
      });
    };
    const auto [first, second] = words_from(0);
    const Int third = words_from(1).second;
    return {{first & 0xffffff, (first >> 24 & 0xff) | (second & 0xffff) << 8,
             (second >> 16 & 0xffff) | (third & 0xff) << 16, third >> 8 & 0xffffff}};
  }

  VOXWELD_INLINE CellRow<PackedColor> convert(int left, int y) const {
    CellRow<PackedColor> row{};
    VOXWELD_GPU_UNROLL
    for (int i = 0; i < kCellSide; ++i) {
      for (int channel = 0; channel < 3 && left + i < source_.width; ++channel) {
        const int from = source_.channels == 1 ? 0 : channel;
        row.values[i] |= read_fraction(source_, left + i, y, from, 255) << 8 * channel;
      }
    }
    return row;
  }

  ImageView source_;
  Image<CellRow<float>> rows_;
  bool packed_rgb_;
};

}  // namespace voxweld
