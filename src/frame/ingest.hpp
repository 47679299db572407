// Turns the caller's images, of any type and layout, into the two that the engine reads.
#pragma once

#include "core/atomics.hpp"
#include "core/image.hpp"
#include "frame/capture.hpp"
#include "voxweld/kit/limits.hpp"
#include "voxweld/voxels.hpp"

namespace voxweld {

/// A float depth in metres whose low bits hold its weight, so one gather fetches both. 0 is no
/// reading. A reading past the depth range has weight 0: it adds nothing, but it still carves.
using Reading = std::int32_t;
inline constexpr Reading kWeightBits = 127;
static_assert(kFullWeight <= kWeightBits);

VOXWELD_INLINE float depth_of(Reading reading) { return bits_as<float>(reading & ~kWeightBits); }
VOXWELD_INLINE bool in_range(Reading reading) { return (reading & kWeightBits) != 0; }

/// Red in the lowest byte, then green and blue.
using PackedColor = std::int32_t;

/// A frame in the engine's form. Rows of both images, and the number of depth rows, are padded to
/// whole cells.
struct Images {
  Image<Reading> readings;
  Image<PackedColor> colors;  ///< Null without colour.
  Pinhole camera;
  Affine3f color_from_depth;
  bool same_pixels;  ///< Whether that takes each depth pixel to the colour pixel in its place.
};

inline constexpr int kCellSide = 4;

template <class T>
struct alignas(kCellSide * sizeof(T)) CellRow {
  T values[kCellSide];
};

struct Cell {
  CellRow<Reading> rows[kCellSide];
};

template <class T>
VOXWELD_INLINE CellRow<T>& cell_row(const Image<T>& image, int cell_x, int y) {
  return *reinterpret_cast<CellRow<T>*>(&at(image, cell_x * kCellSide, y));
}

VOXWELD_INLINE const unsigned char* pixel_address(const ImageView& image, int x, int y) {
  return static_cast<const unsigned char*>(image.data) + y * image.row_stride +
         x * image.pixel_stride;
}

VOXWELD_INLINE float read_element(const ImageView& image, int x, int y, int channel = 0) {
  const unsigned char* address = pixel_address(image, x, y) + channel * image.channel_stride;
  switch (image.type) {
    case PixelType::uint16:
      return *reinterpret_cast<const std::uint16_t*>(address);
    case PixelType::float32:
      return *reinterpret_cast<const float*>(address);
    case PixelType::float64:
      return static_cast<float>(*reinterpret_cast<const double*>(address));
    default:
      return *address;
  }
}

/// Reads a value that runs from none to full, as an integer from 0 to `full`.
VOXWELD_INLINE int read_fraction(const ImageView& image, int x, int y, int channel, int full) {
  const float value = read_element(image, x, y, channel);
  const float fraction = image.type == PixelType::uint8 ? value * (1.0F / 255) : value;
  return floor_to_int(clamped(fraction, 0.0F, 1.0F) * static_cast<float>(full) + 0.5F);
}

/// Whether each run of `run_bytes` in a row is contiguous and starts at a multiple of `alignment`.
inline bool has_aligned_runs(const ImageView& image, std::size_t run_bytes, std::size_t alignment) {
  const auto offsets =
      reinterpret_cast<std::uintptr_t>(image.data) | static_cast<std::uintptr_t>(image.row_stride);
  return image.width % kCellSide == 0 && offsets % alignment == 0 &&
         image.pixel_stride * kCellSide == static_cast<std::ptrdiff_t>(run_bytes);
}

/// Whether a cell's row can be fetched with one load.
inline bool has_cell_rows(const ImageView& depth) {
  const std::size_t bytes = kCellSide * element_bytes(depth.type);
  return depth.type != PixelType::float64 && depth.height % kCellSide == 0 &&
         has_aligned_runs(depth, bytes, bytes);
}

/// Whether a cell's row is three whole words.
inline bool has_packed_rgb(const ImageView& color) {
  return color.type == PixelType::uint8 && color.channels == 3 && color.channel_stride == 1 &&
         has_aligned_runs(color, 3 * kCellSide, 4);
}

/// The numbers of readings and of dropped readings in one word, so that one sum adds both.
struct ReadingCounts {
  VOXWELD_INLINE static Word64 pack(int readings, int dropped) {
    return static_cast<Word64>(readings) | static_cast<Word64>(dropped) << 32;
  }
  static FusionResult unpack(Word64 counts) {
    return {static_cast<std::int64_t>(counts & 0xffffffff),
            static_cast<std::int64_t>(counts >> 32)};
  }
};

class IngestDepth {
 public:
  IngestDepth(const Capture& capture, const Image<Reading>& readings)
      : depth_(capture.depth),
        weight_(capture.weight),
        readings_(readings),
        units_per_metre_(capture.units_per_metre),
        min_depth_(capture.min_depth),
        max_depth_(capture.max_depth),
        whole_rows_(has_cell_rows(capture.depth)) {}

  /// Fills one cell of the image and `cell`. Returns its ReadingCounts.
  VOXWELD_INLINE Word64 operator()(int cell_x, int cell_y, Cell& cell) const {
    constexpr int kPixels = kCellSide * kCellSide;
    float raw[kPixels];
    int weights[kPixels];
    load(cell_x * kCellSide, cell_y * kCellSide, raw, weights);

    Reading packed[kPixels];
    int readings = 0;
    int kept = 0;
    for (int i = 0; i < kPixels; ++i) {
      const float depth = raw[i] / units_per_metre_;
      const int is_reading = (raw[i] > 0) & (raw[i] != 65535) & (weights[i] > 0) &
                             (raw[i] < kit::numeric_limits<float>::infinity());
      const int is_far_enough = is_reading & (depth >= min_depth_);
      const int is_kept = is_far_enough & (depth <= max_depth_);
      const auto rounded = bits_as<std::uint32_t>(depth) + (kWeightBits + 1) / 2;
      packed[i] =
          (static_cast<Reading>(rounded) & ~kWeightBits & -is_far_enough) | (weights[i] & -is_kept);
      readings += is_reading;
      kept += is_kept;
    }
    cell = bits_as<Cell>(packed);
    VOXWELD_UNROLL
    for (int row = 0; row < kCellSide; ++row) {
      cell_row(readings_, cell_x, cell_y * kCellSide + row) = cell.rows[row];
    }
    return ReadingCounts::pack(readings, readings - kept);
  }

  VOXWELD_INLINE Word64 operator()(int cell_x, int cell_y) const {
    Cell cell;
    return (*this)(cell_x, cell_y, cell);
  }

 private:
  template <class T>
  VOXWELD_INLINE void load_rows(int left, int top, float* raw) const {
    CellRow<T> rows[kCellSide];
    VOXWELD_UNROLL
    for (int row = 0; row < kCellSide; ++row) {
      rows[row] = *reinterpret_cast<const CellRow<T>*>(pixel_address(depth_, left, top + row));
    }
    VOXWELD_UNROLL
    for (int i = 0; i < kCellSide * kCellSide; ++i) {
      const T value = rows[i / kCellSide].values[i % kCellSide];
      raw[i] = value;
    }
  }

  VOXWELD_INLINE void load(int left, int top, float* raw, int* weights) const {
    if (whole_rows_ && depth_.type == PixelType::uint16) load_rows<std::uint16_t>(left, top, raw);
    if (whole_rows_ && depth_.type == PixelType::float32) load_rows<float>(left, top, raw);
    for (int i = 0; i < kCellSide * kCellSide; ++i) weights[i] = kFullWeight;
    if (whole_rows_ && weight_.data == nullptr) return;

    VOXWELD_UNROLL
    for (int i = 0; i < kCellSide * kCellSide; ++i) {
      const int x = left + i % kCellSide;
      const int y = top + i / kCellSide;
      const bool inside = x < depth_.width && y < depth_.height;
      if (!whole_rows_) raw[i] = inside ? read_element(depth_, x, y) : 0;
      if (inside && weight_.data != nullptr) {
        weights[i] = read_fraction(weight_, x, y, 0, kFullWeight);
      }
    }
  }

  ImageView depth_;
  ImageView weight_;
  Image<Reading> readings_;
  float units_per_metre_;
  float min_depth_;
  float max_depth_;
  bool whole_rows_;
};

/// Converts one cell's row of colour.
class IngestColor {
 public:
  IngestColor(const ImageView& source, const Image<PackedColor>& colors)
      : source_(source), colors_(colors), packed_rgb_(has_packed_rgb(source)) {}

  VOXWELD_INLINE void operator()(int cell_x, int y) const {
    cell_row(colors_, cell_x, y) =
        packed_rgb_ ? unpack_rgb(cell_x * kCellSide, y) : convert(cell_x * kCellSide, y);
  }

 private:
  VOXWELD_INLINE CellRow<PackedColor> unpack_rgb(int left, int y) const {
    const auto* words = reinterpret_cast<const std::uint32_t*>(pixel_address(source_, left, y));
    const auto low_three = [](std::uint32_t bytes) {
      return static_cast<PackedColor>(bytes & 0xffffff);
    };
    return {{low_three(words[0]), low_three(words[0] >> 24 | words[1] << 8),
             low_three(words[1] >> 16 | words[2] << 16), low_three(words[2] >> 8)}};
  }

  VOXWELD_INLINE CellRow<PackedColor> convert(int left, int y) const {
    CellRow<PackedColor> row{};
    VOXWELD_UNROLL
    for (int i = 0; i < kCellSide; ++i) {
      for (int channel = 0; channel < 3 && left + i < source_.width; ++channel) {
        const int from = source_.channels == 1 ? 0 : channel;
        row.values[i] |= read_fraction(source_, left + i, y, from, 255) << 8 * channel;
      }
    }
    return row;
  }

  ImageView source_;
  Image<PackedColor> colors_;
  bool packed_rgb_;
};

}  // namespace voxweld
