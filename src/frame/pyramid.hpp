// The pyramid that tracking aligns. The frame's and the map's are built by the same code.
#pragma once

#include <type_traits>

#include "core/lanes.hpp"
#include "frame/ingest.hpp"
#include "frame/shading.hpp"

namespace voxweld {

inline constexpr int kLevels = 3;
inline constexpr float kNoIntensity = -1;

/// Depth 0 means nothing. Intensity runs from 0 to 1.
template <class Float>
struct alignas(kRecordAlignment<Float>) SampleOf {
  Float depth;
  Float intensity;
  /// From 0 to 1: how well the map knows this place. A frame's samples have 1.
  Float confidence = splat<Float>(1.0F);
  Float unused{};  ///< A GPU would write a sample with padding byte by byte.
};
using Sample = SampleOf<float>;

/// A sample with its slopes. Depth 0 means that it has no normal.
template <class Float>
struct alignas(kRecordAlignment<Float>) SurfelOf {
  Vec3<Float> normal;
  Float depth;
  /// 1 plus its intensity less the shading, or kNoIntensity where it has no gradient.
  Float detail;
  Float gradient_x, gradient_y;  ///< Per pixel.
  Float confidence;
};
using Surfel = SurfelOf<float>;

struct Level {
  Pinhole camera;
  Image<Sample> samples;
  Image<Surfel> surfels;
};

/// Level 0 is the finest.
struct Pyramid {
  Level levels[kLevels];
  /// Empty without colour.
  Shading shading;
};

template <class Float>
VOXWELD_INLINE Float intensity_of(const Vec3<Float>& rgb) {
  return (0.299F * rgb.x + 0.587F * rgb.y + 0.114F * rgb.z) * (1.0F / 255);
}

/// Depths `pixels` apart lie on one surface if they differ by less than this share of the depth:
/// sensor noise, plus a slope of about 72 degrees.
VOXWELD_INLINE float surface_tolerance(const Pinhole& camera, float pixels) {
  return 0.015F + 3 * pixels * camera.inverse_fx;
}

/// The edge-preserving filter. It shrinks an image: each new pixel is the mean of those samples in
/// its window that lie on the window's main surface, or nothing if none has a majority.
template <class Source>
class Shrink {
 public:
  Shrink(const Image<Source>& source, const Pinhole& camera, int factor,
         const Image<Sample>& target)
      : source_(source),
        target_(target),
        factor_(factor),
        margin_(factor < 4 ? 1 : 0),
        tolerance_(surface_tolerance(camera, 0.5F * static_cast<float>(factor + 2 * margin_))) {}

  template <class Lanes>
  VOXWELD_INLINE void run(int left, int y) const {
    Lanes::write(target_, left, y, filter<Lanes>(columns_from<Lanes>(left, target_.cols), y));
  }

  template <class Lanes>
  VOXWELD_INLINE auto filter(typename Lanes::Int x, int y) const {
    using Int = typename Lanes::Int;
    const auto read = [&](int column, int row) {
      return sample_at<Lanes>(
          source_, clamped(x * factor_ + (column - margin_), Int{}, splat<Int>(source_.cols - 1)),
          splat<Int>(clamped(y * factor_ + row - margin_, 0, source_.rows - 1)));
    };
    const int side = factor_ + 2 * margin_;
    if (side != kUsualSide) {
      return main_surface<Lanes>([&](auto visit) {
        for (int row = 0; row < side; ++row) {
          for (int column = 0; column < side; ++column) visit(read(column, row));
        }
      });
    }
    // The usual window is read once, and its loads are issued together.
    SampleOf<typename Lanes::Float> window[kUsualSide * kUsualSide];
    if (!read_cells<Lanes>(Lanes::lane(x, 0), y, window)) {
      VOXWELD_GPU_UNROLL
      for (int i = 0; i < kUsualSide * kUsualSide; ++i) {
        window[i] = read(i % kUsualSide, i / kUsualSide);
      }
    }
    return main_surface<Lanes>([&](auto visit) {
      VOXWELD_GPU_UNROLL
      for (const auto& sample : window) visit(sample);
    });
  }

 private:
  static constexpr int kUsualSide = 4;

  template <class Float>
  struct Mean {
    Float count{}, depth{}, colored{}, intensity{}, confidence{};

    template <class Mask>
    VOXWELD_INLINE void add(const SampleOf<Float>& sample, Mask wanted) {
      const auto has_color = wanted & (sample.intensity >= 0.0F);
      count += wanted ? splat<Float>(1.0F) : Float{};
      depth += wanted ? sample.depth : Float{};
      confidence += wanted ? sample.confidence : Float{};
      colored += has_color ? splat<Float>(1.0F) : Float{};
      intensity += has_color ? sample.intensity : Float{};
    }

    template <class Mask>
    VOXWELD_INLINE void replace_where(Mask wanted, SampleOf<Float>& sample) const {
      const Float mean_intensity =
          2.0F * colored > count ? quick_divide(intensity, colored) : splat<Float>(kNoIntensity);
      sample = {wanted ? quick_divide(depth, count) : sample.depth,
                wanted ? mean_intensity : sample.intensity,
                wanted ? quick_divide(confidence, count) : sample.confidence};
    }
  };

  template <class Lanes, class Int>
  VOXWELD_INLINE static auto sample_at(const Image<Sample>& samples, Int x, Int y) {
    return Lanes::read(samples, x, y);
  }

  template <class Lanes, class Int>
  VOXWELD_INLINE static auto sample_at(const Image<Reading>& readings, Int x, Int y) {
    return sample_of<Lanes>(gather_pixels<Lanes>(readings, x, y));
  }

  template <class Lanes, class Int>
  VOXWELD_INLINE static auto sample_of(Int reading) {
    using Float = typename Lanes::Float;
    return SampleOf<Float>{in_range(reading) ? depth_of<Float>(reading) : Float{},
                           splat<Float>(kNoIntensity)};
  }

  /// Where the windows are the readings' cells, a pack needs no gathers.
  template <class Lanes>
  VOXWELD_INLINE bool read_cells(int left, int y, SampleOf<typename Lanes::Float>* window) const {
    if constexpr (Lanes::kCount > 1 && std::is_same_v<Source, Reading>) {
      if (factor_ != kCellSide) return false;
      Cells<Lanes> cells;
      cells.read(source_, left, y);
      for (int i = 0; i < kCellPixels; ++i) window[i] = sample_of<Lanes>(cells[i]);
      return true;
    } else {
      return false;
    }
  }

  /// `over_window(visit)` calls `visit(sample)` for each sample of the window.
  template <class Lanes, class OverWindow>
  VOXWELD_INLINE SampleOf<typename Lanes::Float> main_surface(OverWindow over_window) const {
    using Float = typename Lanes::Float;
    using Int = typename Lanes::Int;
    const auto far = splat<Float>(kit::numeric_limits<float>::max());
    Mean<Float> all;
    Float nearest = far;
    Float farthest{};
    over_window([&](const SampleOf<Float>& sample) {
      all.add(sample, sample.depth > 0.0F);
      nearest = lesser(nearest, sample.depth > 0.0F ? sample.depth : far);
      farthest = greater(farthest, sample.depth);
    });
    const Int filled = 4.0F * all.count >= static_cast<float>(squared(factor_ + 2 * margin_));
    const Int smooth = farthest - nearest < 2 * tolerance_ * nearest;
    SampleOf<Float> result{Float{}, splat<Float>(kNoIntensity)};
    all.replace_where(filled & smooth, result);
    const Int on_edge = filled & (smooth == 0);
    if (!Lanes::any(on_edge)) return result;

    // The sample nearest to the mean lies on the surface that has the most samples.
    const Float mean = quick_divide(all.depth, all.count);
    Float centre = far;
    over_window([&](const SampleOf<Float>& sample) {
      const Int nearer = magnitude(sample.depth - mean) < magnitude(centre - mean);
      centre = (sample.depth > 0.0F) & nearer ? sample.depth : centre;
    });
    Mean<Float> main;
    over_window([&](const SampleOf<Float>& sample) {
      main.add(sample,
               (sample.depth > 0.0F) & (magnitude(sample.depth - centre) < tolerance_ * centre));
    });
    main.replace_where(on_edge & (2.0F * main.count > all.count), result);
    return result;
  }

  Image<Source> source_;
  Image<Sample> target_;
  int factor_;
  int margin_;
  float tolerance_;
};

/// Makes a frame's level 0: its filtered depth, and the colour camera's intensity at that depth.
class SampleFrame {
 public:
  SampleFrame(const Images& images, int factor, const Image<Sample>& target)
      : shrink_(images.readings, images.camera, factor, target),
        colors_(images.colors),
        color_from_depth_(images.color_from_depth),
        target_(target),
        factor_(static_cast<float>(factor)) {}

  template <class Lanes>
  VOXWELD_INLINE void run(int left, int y) const {
    const auto x = columns_from<Lanes>(left, target_.cols);
    auto sample = shrink_.filter<Lanes>(x, y);
    if (colors_.data != nullptr) sample.intensity = intensity<Lanes>(x, y, sample.depth);
    Lanes::write(target_, left, y, sample);
  }

 private:
  /// The mean of a square of taps over the pixel's footprint in the colour image.
  template <class Lanes, class Int, class Float>
  VOXWELD_INLINE Float intensity(Int x, int y, Float depth) const {
    constexpr int kTaps = 4;
    const Vec3<Float> centre{(Lanes::to_float(x) + 0.5F) * factor_,
                             splat<Float>((static_cast<float>(y) + 0.5F) * factor_),
                             splat<Float>(1.0F)};
    const Vec3<Float> seen = color_from_depth_ * (centre * depth);
    const Float inverse_z = quick_divide(splat<Float>(1.0F), seen.z);
    const Float step = fabsf(color_from_depth_.x.x) * depth * inverse_z * factor_ * (1.0F / kTaps);
    const Float span = step * float{kTaps - 1};
    const Float left = seen.x * inverse_z - span * 0.5F;
    const Float top = seen.y * inverse_z - span * 0.5F;
    const Int inside = (depth > 0.0F) & (seen.z > 0.0F) & (left >= 0.0F) & (top >= 0.0F) &
                       (left + span < static_cast<float>(colors_.cols)) &
                       (top + span < static_cast<float>(colors_.rows));
    if (!Lanes::any(inside)) return splat<Float>(kNoIntensity);

    const auto tap_from = [&](Float first, int tap) {
      return Lanes::to_int(inside ? first + step * static_cast<float>(tap) : Float{});
    };
    Int red_blue{};
    Int green{};
    VOXWELD_UNROLL
    for (int tap = 0; tap < kTaps * kTaps; ++tap) {
      const Int color =
          gather_pixels<Lanes>(colors_, tap_from(left, tap % kTaps), tap_from(top, tap / kTaps));
      red_blue += color & 0xff00ff;
      green += color >> 8 & 0xff;
    }
    const Vec3<Int> sums{red_blue & 0xffff, green, red_blue >> 16};
    return inside ? intensity_of(each(sums, Lanes::to_float)) * (1.0F / (kTaps * kTaps))
                  : splat<Float>(kNoIntensity);
  }

  Shrink<Reading> shrink_;
  Image<PackedColor> colors_;
  Affine3f color_from_depth_;
  Image<Sample> target_;
  float factor_;
};

/// From a lattice of the samples of level 0.
struct MakeShading {
  Image<Sample> samples;
  /// Only pixels that have an intensity here too count, so that two images share their holes.
  Image<Sample> support;
  Shading shading;

  template <class Lanes>
  VOXWELD_INLINE void run(int left, int y) const {
    using Float = typename Lanes::Float;
    using Int = typename Lanes::Int;
    constexpr int kSide = Shading::kCellSide;
    constexpr int kStep = 4;
    constexpr int kTaps = 2 * kSide / kStep;
    const Int first_x = columns_from<Lanes>(left, shading.cells.cols) * kSide - kSide / 2;
    ShadeOf<Float> shade{};
    VOXWELD_GPU_UNROLL
    for (int tap = 0; tap < kTaps * kTaps; ++tap) {
      // Staggered, so that every row and every column has its part.
      const Int column = first_x + (tap % kTaps * kStep + tap / kTaps % kStep);
      const int row = y * kSide - kSide / 2 + tap / kTaps * kStep + tap % kStep;
      const auto intensity_in = [&](const Image<Sample>& image) {
        return Lanes::read(image, clamped(column, Int{}, splat<Int>(image.cols - 1)),
                           splat<Int>(clamped(row, 0, image.rows - 1)))
            .intensity;
      };
      const Float intensity = intensity_in(samples);
      const Int counts = lesser(intensity, intensity_in(support)) >= 0.0F;
      shade.total += counts ? intensity : Float{};
      shade.count += counts ? splat<Float>(1.0F) : Float{};
    }
    Lanes::write(shading.cells, left, y, shade);
  }
};

/// Normals and intensity gradients, by central differences that never cross an edge.
struct MakeSurfels {
  Level level;
  Shading shading;
  /// The side of its pixels, in those of level 0.
  float scale;

  template <class Lanes>
  VOXWELD_INLINE void run(int left, int y) const {
    Lanes::write(level.surfels, left, y,
                 surfel<Lanes>(Lanes::iota() + left, splat<typename Lanes::Int>(y)));
  }

  template <class Lanes, class Int>
  VOXWELD_INLINE SurfelOf<typename Lanes::Float> surfel(Int x, Int y) const {
    using Float = typename Lanes::Float;
    const Image<Sample>& samples = level.samples;
    const auto none = splat<Float>(kNoIntensity);
    const Int inner = (x > 0) & (y > 0) & (x < samples.cols - 1) & (y < samples.rows - 1);
    if (!Lanes::any(inner)) return {Vec3<Float>{}, Float{}, none, Float{}, Float{}, Float{}};
    x = inner ? x : splat<Int>(1);
    const auto centre = Lanes::read(samples, x, y);
    const auto left = Lanes::read(samples, x - 1, y);
    const auto right = Lanes::read(samples, x + 1, y);
    const auto up = Lanes::read(samples, x, y - 1);
    const auto down = Lanes::read(samples, x, y + 1);
    const Float nearest = lesser(lesser(left.depth, right.depth), lesser(up.depth, down.depth));
    const Float farthest = greater(greater(left.depth, right.depth), greater(up.depth, down.depth));
    const Pinhole& camera = level.camera;
    const Int smooth = inner & (nearest > 0.0F) &
                       (greater(farthest - centre.depth, centre.depth - nearest) <
                        surface_tolerance(camera, 1) * centre.depth);
    const Float darkest =
        lesser(lesser(left.intensity, right.intensity), lesser(up.intensity, down.intensity));
    const Int colored = smooth & (darkest >= 0.0F);

    const Vec3<Float> across = camera.pixel_ray<Lanes>(x + 1, y) * right.depth -
                               camera.pixel_ray<Lanes>(x - 1, y) * left.depth;
    const Vec3<Float> along = camera.pixel_ray<Lanes>(x, y + 1) * down.depth -
                              camera.pixel_ray<Lanes>(x, y - 1) * up.depth;
    Float detail = none;
    if (Lanes::any(colored)) {
      const Float shade = shading.at<Lanes>((Lanes::to_float(x) + 0.5F) * scale,
                                            (Lanes::to_float(y) + 0.5F) * scale, centre.intensity);
      detail = colored & (centre.intensity >= 0.0F)
                   ? 1.0F + centre.intensity - shading.share * shade
                   : none;
    }
    const auto if_smooth = [&](Float value) { return smooth ? value : Float{}; };
    return {each(normalized<Lanes>(cross(along, across)), if_smooth),
            if_smooth(centre.depth),
            detail,
            colored ? 0.5F * (right.intensity - left.intensity) : Float{},
            colored ? 0.5F * (down.intensity - up.intensity) : Float{},
            if_smooth(centre.confidence)};
  }
};

}  // namespace voxweld
