// Turns the caller's depth, of any type and layout, into the image that the engine reads.
#pragma once

#include <bit>

#include "core/atomics.hpp"
#include "core/lanes.hpp"
#include "frame/checked_frame.hpp"
#include "voxweld/kit/limits.hpp"
#include "voxweld/voxels.hpp"

namespace voxweld {

/// A float depth in metres whose low bits hold its weight and its slant, so one gather fetches all.
/// 0 is no reading. A reading past the depth range has weight 0: it adds nothing, but it still
/// carves.
using Reading = std::int32_t;
inline constexpr Reading kWeightBits = 127;
static_assert(kFullWeight <= kWeightBits);
/// How obliquely its cell is seen, in steps of kSlantStep: none up to 42 degrees, one up to 61, and
/// all three for a plane past 70, which the rays graze. Any other cell has two, as does one
/// that is rough or has a gap.
inline constexpr Reading kSlantStep = kWeightBits + 1;
inline constexpr Reading kSlantBits = 3 * kSlantStep;
inline constexpr Reading kDepthBits = ~(kWeightBits | kSlantBits);

// These two also take SIMD packs.
template <class Float = float, class Int>
VOXWELD_INLINE Float depth_of(Int reading) {
  return bits_as<Float>(reading & kDepthBits);
}

template <class Int>
VOXWELD_INLINE auto in_range(Int reading) {
  return (reading & kWeightBits) != 0;
}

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

inline constexpr int kCellPixels = kCellSide * kCellSide;

/// The rows of an image's cells, as Lanes::read() and write() take them. They only move the bits.
VOXWELD_INLINE Image<CellRow<float>> cell_rows(const Image<std::int32_t>& image) {
  return {image.rows, ceil_div(image.cols, kCellSide),
          reinterpret_cast<CellRow<float>*>(image.data), image.step};
}

/// The readings of a cell in each lane, by rows. Lanes past the image's edge repeat the last cell.
template <class Lanes>
struct Cells {
  using Int = typename Lanes::Int;
  using Row = CellRow<typename Lanes::Float>;

  CellRow<Int> rows[kCellSide];

  VOXWELD_INLINE Int& operator[](int pixel) {
    return rows[pixel / kCellSide].values[pixel % kCellSide];
  }
  VOXWELD_INLINE Int operator[](int pixel) const {
    return rows[pixel / kCellSide].values[pixel % kCellSide];
  }

  VOXWELD_INLINE void read(const Image<Reading>& readings, int left, int cell_y) {
    const Int x = columns_from<Lanes>(left, readings.cols / kCellSide);
    VOXWELD_UNROLL
    for (int row = 0; row < kCellSide; ++row) {
      rows[row] = bits_as<CellRow<Int>>(
          Lanes::read(cell_rows(readings), x, splat<Int>(cell_y * kCellSide + row)));
    }
  }

  VOXWELD_INLINE void write(const Image<Reading>& readings, int left, int cell_y) const {
    VOXWELD_UNROLL
    for (int row = 0; row < kCellSide; ++row) {
      Lanes::write(cell_rows(readings), left, cell_y * kCellSide + row, bits_as<Row>(rows[row]));
    }
  }
};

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

/// Holds the numbers of a frame's readings and of its dropped readings, and above them a checksum
/// of its cells, in one word, so that one sum adds all three.
class ReadingCounts {
 public:
  explicit ReadingCounts(const Image<Reading>& readings)
      : ReadingCounts(static_cast<Word64>(readings.cols) * static_cast<Word64>(readings.rows)) {}
  explicit ReadingCounts(Word64 most) : bits_(static_cast<int>(std::bit_width(most))) {}

  VOXWELD_INLINE Word64 pack(int readings, int dropped, Word64 checksum) const {
    return static_cast<Word64>(readings) | (static_cast<Word64>(dropped) | checksum << bits_)
                                               << bits_;
  }
  [[nodiscard]] FusionResult unpack(Word64 counts) const {
    const Word64 mask = (Word64{1} << bits_) - 1;
    return {static_cast<std::int64_t>(counts & mask),
            static_cast<std::int64_t>(counts >> bits_ & mask)};
  }

 private:
  int bits_;
};

class IngestDepth {
 public:
  IngestDepth(const CheckedFrame& frame, const Image<Reading>& readings)
      : depth_(frame.depth),
        weight_(frame.weight),
        readings_(readings),
        counts_(readings),
        units_per_metre_(frame.units_per_metre),
        min_depth_(frame.min_depth),
        max_depth_(frame.max_depth),
        max_smooth_depth_(frame.max_smooth_depth),
        max_roughness_(frame.max_roughness),
        focal_length_(frame.camera.fx),
        whole_rows_(has_cell_rows(frame.depth)) {}

  /// Fills a cell of the image for each lane, and `cells`. Returns their ReadingCounts.
  template <class Lanes>
  VOXWELD_INLINE Word64 run(int left, int cell_y, Cells<Lanes>& cells) const {
    using Float = typename Lanes::Float;
    using Int = typename Lanes::Int;
    const Int cell_x = columns_from<Lanes>(left, readings_.cols / kCellSide);
    Float raw[kCellPixels];
    Int weights[kCellPixels];
    load<Lanes>(cell_x, cell_y * kCellSide, raw, weights);

    Int readings{};
    Int kept{};
    VOXWELD_GPU_UNROLL
    for (int i = 0; i < kCellPixels; ++i) {
      const Float depth = raw[i] / units_per_metre_;
      const Int is_reading = (raw[i] > 0.0F) & (raw[i] != 65535.0F) & (weights[i] > 0) &
                             (raw[i] < kit::numeric_limits<float>::infinity());
      const Int is_far_enough = is_reading & (depth >= min_depth_);
      const Int is_kept = is_far_enough & (depth <= max_depth_);
      const Int rounded = bits_as<Int>(is_far_enough ? depth : Float{}) + -kDepthBits / 2;
      cells[i] = (rounded & kDepthBits) | (is_kept ? weights[i] : Int{});
      readings += is_reading & 1;
      kept += is_kept & 1;
    }
    if (max_smooth_depth_ > max_depth_ &&
        Lanes::any((readings == kCellPixels) & (kept != readings))) {
      const Int smooth = is_smooth(cells);
      VOXWELD_GPU_UNROLL
      for (int i = 0; i < kCellPixels; ++i) cells[i] |= smooth ? weights[i] : Int{};
      kept = smooth ? readings : kept;
    }
    const Int slant = readings == kCellPixels ? slant_of(cells) : splat<Int>(2 * kSlantStep);
    VOXWELD_GPU_UNROLL
    for (int i = 0; i < kCellPixels; ++i) cells[i] |= cells[i] != 0 ? slant : Int{};
    cells.write(readings_, left, cell_y);
    const Int own = cell_x == Lanes::iota() + left;
    return counts_.pack(Lanes::sum(own ? readings : Int{}),
                        Lanes::sum(own ? readings - kept : Int{}),
                        checksum(cells, own, left, cell_y));
  }

  template <class Lanes>
  VOXWELD_INLINE Word64 run(int left, int cell_y) const {
    Cells<Lanes> cells;
    return run(left, cell_y, cells);
  }

 private:
  /// The same for any number of lanes, once all of a frame's are added.
  template <class Lanes, class Int>
  VOXWELD_INLINE static Word64 checksum(const Cells<Lanes>& cells, Int own, int left, int cell_y) {
    Int folded = cells[0];
    VOXWELD_UNROLL
    for (int i = 1; i < kCellPixels; ++i) {
      // A rotation, as no reading is negative. Uneven steps keep equal readings from cancelling.
      const int step = i * (i + 1) / 2 % 32;
      folded ^= cells[i] << step | cells[i] >> (32 - step);
    }
    folded = own ? folded : Int{};
    Word64 sum = 0;
    for (int lane = 0; lane < Lanes::kCount; ++lane) {
      const Word64 place =
          static_cast<Word64>(cell_y << 16 | (left + lane) << 1 | 1) * 0x9e3779b97f4a7c15ULL;
      sum += static_cast<std::uint32_t>(Lanes::lane(folded, lane)) * (place ^ place >> 29) >> 32;
    }
    return sum;
  }

  /// From the sums of a cell's quarters, whose centres are two pixels apart.
  template <class Lanes>
  VOXWELD_INLINE typename Lanes::Int slant_of(const Cells<Lanes>& cells) const {
    using Float = typename Lanes::Float;
    using Int = typename Lanes::Int;
    const auto depth = [&](int pixel) { return depth_of<Float>(cells[pixel]); };
    const auto quarter = [&](int first) {
      return depth(first) + depth(first + 1) + depth(first + 4) + depth(first + 5);
    };
    const Float falling = quarter(10) - quarter(0);
    const Float rising = quarter(2) - quarter(8);
    const Float sum = quarter(0) + quarter(2) + quarter(8) + quarter(10);
    // The slant's tangent is the root of their ratio.
    const Float rise = (falling * falling + rising * rising) * (2 * focal_length_ * focal_length_);
    const Float run = sum * sum;
    const auto step_past = [&](float tangent) {
      return rise > run * (tangent * tangent) ? splat<Int>(kSlantStep) : Int{};
    };
    // On a plane the diagonals rise evenly, and at an outline all at once.
    const Float first = depth(15) - depth(0);
    const Float second = depth(12) - depth(3);
    const Float bend = magnitude(first - (depth(10) - depth(5)) * 3.0F) +
                       magnitude(second - (depth(9) - depth(6)) * 3.0F);
    const Int is_plane = bend * 2.0F < magnitude(first) + magnitude(second);
    const Int slant = step_past(0.9F) + step_past(1.8F);
    return is_plane ? slant + step_past(2.7F)
                    : (bend * 2.0F > max_roughness_ ? splat<Int>(2 * kSlantStep) : slant);
  }

  /// Whether a cell is full of readings within reach, and bends little along its rows and columns.
  template <class Lanes>
  VOXWELD_INLINE typename Lanes::Int is_smooth(const Cells<Lanes>& cells) const {
    using Float = typename Lanes::Float;
    const auto depth = [&](int pixel) { return depth_of<Float>(cells[pixel]); };
    const auto is_straight = [&](int pixel, int step) {
      const Float before = depth(pixel) - depth(pixel - step);
      return magnitude(depth(pixel + step) - depth(pixel) - before) < max_roughness_;
    };
    typename Lanes::Int smooth = cells[0] != 0;
    VOXWELD_GPU_UNROLL
    for (int i = 0; i < kCellPixels; ++i) {
      smooth &= (cells[i] != 0) & (depth(i) <= max_smooth_depth_);
      if (const int x = i % kCellSide; x > 0 && x < kCellSide - 1) smooth &= is_straight(i, 1);
      if (i >= kCellSide && i < kCellPixels - kCellSide) smooth &= is_straight(i, kCellSide);
    }
    return smooth;
  }

  /// The same rows of the cells below, which a CPU's own prefetcher is too late for.
  VOXWELD_INLINE void prefetch_below(int cell_x, int y, std::size_t bytes) const {
    const unsigned char* const first =
        pixel_address(depth_, cell_x * kCellSide, lesser(y + kCellSide, depth_.height - 1));
    for (std::size_t offset = 0; offset < bytes; offset += 64) prefetch(first + offset);
  }

  template <class Lanes, class Int, class Float>
  VOXWELD_INLINE void load_shorts(Int cell_x, int top, Float* raw) const {
    VOXWELD_UNROLL
    for (int row = 0; row < kCellSide; ++row, raw += kCellSide) {
      const auto* const rows =
          reinterpret_cast<const CellRow<std::uint16_t>*>(pixel_address(depth_, 0, top + row));
      prefetch_below(Lanes::lane(cell_x, 0), top + row, Lanes::kCount * sizeof(*rows));
      const auto words = Lanes::load_each([&](int i) { return rows + Lanes::lane(cell_x, i); });
      raw[0] = Lanes::to_float(words.first & 0xffff);
      raw[1] = Lanes::to_float(words.first >> 16 & 0xffff);
      raw[2] = Lanes::to_float(words.second & 0xffff);
      raw[3] = Lanes::to_float(words.second >> 16 & 0xffff);
    }
  }

  template <class Lanes, class Int, class Float>
  VOXWELD_INLINE void load_floats(Int cell_x, int top, Float* raw) const {
    VOXWELD_UNROLL
    for (int row = 0; row < kCellSide; ++row) {
      auto* const rows = reinterpret_cast<CellRow<float>*>(
          const_cast<unsigned char*>(pixel_address(depth_, 0, top + row)));
      prefetch_below(Lanes::lane(cell_x, 0), top + row, Lanes::kCount * sizeof(*rows));
      // A row at a time, since the caller's stride may not fit the lanes' 32-bit offsets.
      const auto floats =
          Lanes::read(dense_image(rows, depth_.width / kCellSide, 1), cell_x, Int{});
      VOXWELD_UNROLL
      for (int i = 0; i < kCellSide; ++i) raw[row * kCellSide + i] = floats.values[i];
    }
  }

  template <class Lanes, class Int, class Float>
  VOXWELD_INLINE void load(Int cell_x, int top, Float* raw, Int* weights) const {
    if (whole_rows_ && depth_.type == PixelType::uint16) load_shorts<Lanes>(cell_x, top, raw);
    if (whole_rows_ && depth_.type == PixelType::float32) load_floats<Lanes>(cell_x, top, raw);
    for (int i = 0; i < kCellPixels; ++i) weights[i] = splat<Int>(kFullWeight);
    if (whole_rows_ && weight_.data == nullptr) return;

    VOXWELD_GPU_UNROLL
    for (int i = 0; i < kCellPixels; ++i) {
      float own_raw[Lanes::kCount];
      int own_weights[Lanes::kCount];
      for (int lane = 0; lane < Lanes::kCount; ++lane) {
        const int x = Lanes::lane(cell_x, lane) * kCellSide + i % kCellSide;
        const int y = top + i / kCellSide;
        const bool inside = x < depth_.width && y < depth_.height;
        own_raw[lane] = inside && !whole_rows_ ? read_element(depth_, x, y) : 0;
        own_weights[lane] = inside && weight_.data != nullptr
                                ? read_fraction(weight_, x, y, 0, kFullWeight)
                                : kFullWeight;
      }
      if (!whole_rows_) raw[i] = bits_as<Float>(own_raw);
      weights[i] = bits_as<Int>(own_weights);
    }
  }

  ImageView depth_;
  ImageView weight_;
  Image<Reading> readings_;
  ReadingCounts counts_;
  Divisor units_per_metre_;
  float min_depth_;
  float max_depth_;
  float max_smooth_depth_;
  float max_roughness_;
  float focal_length_;
  bool whole_rows_;
};

}  // namespace voxweld
