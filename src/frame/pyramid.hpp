// The pyramid that tracking aligns. The frame's and the map's are built by the same code.
#pragma once

#include "frame/ingest.hpp"

namespace voxweld {

inline constexpr int kLevels = 3;
inline constexpr float kNoIntensity = -1;

/// Depth 0 means nothing. Intensity runs from 0 to 1.
struct alignas(16) Sample {
  float depth;
  float intensity;
  /// From 0 to 1: how well the map knows this place. A frame's samples have 1.
  float confidence = 1;
};

/// A sample with its slopes. Depth 0 means that it has no normal.
struct alignas(16) Surfel {
  Vec3f normal;
  float depth;
  float intensity;               ///< kNoIntensity where it has no gradient.
  float gradient_x, gradient_y;  ///< Per pixel.
  float confidence;
};

struct Level {
  Pinhole camera;
  Image<Sample> samples;
  Image<Surfel> surfels;
};

/// Level 0 is the finest.
struct Pyramid {
  Level levels[kLevels];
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

VOXWELD_INLINE Sample sample_of(const Sample& sample) { return sample; }
VOXWELD_INLINE Sample sample_of(Reading reading) {
  return {in_range(reading) ? depth_of(reading) : 0, kNoIntensity};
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

  VOXWELD_INLINE void operator()(int x, int y) const { at(target_, x, y) = filter(x, y); }

  VOXWELD_INLINE Sample filter(int x, int y) const {
    // The usual window size is known at compile time, so that its loads are issued together.
    return factor_ + 2 * margin_ == 4 ? filter_window<4>(x, y) : filter_window<0>(x, y);
  }

 private:
  struct Mean {
    float count = 0, depth = 0, colored = 0, intensity = 0, confidence = 0;

    VOXWELD_INLINE void add(const Sample& sample, bool wanted) {
      const bool has_color = wanted && sample.intensity >= 0;
      count += wanted ? 1.0F : 0.0F;
      depth += wanted ? sample.depth : 0.0F;
      confidence += wanted ? sample.confidence : 0.0F;
      colored += has_color ? 1.0F : 0.0F;
      intensity += has_color ? sample.intensity : 0.0F;
    }
    VOXWELD_INLINE Sample sample() const {
      return {quick_divide(depth, count),
              2 * colored > count ? quick_divide(intensity, colored) : kNoIntensity,
              quick_divide(confidence, count)};
    }
  };

  template <int kSide, class Visit>
  VOXWELD_INLINE void visit_window(int x, int y, Visit visit) const {
    const int side = kSide != 0 ? kSide : factor_ + 2 * margin_;
    for (int row = 0; row < side; ++row) {
      const int source_y = clamped(y * factor_ - margin_ + row, 0, source_.rows - 1);
      for (int column = 0; column < side; ++column) {
        const int source_x = clamped(x * factor_ - margin_ + column, 0, source_.cols - 1);
        visit(sample_of(at(source_, source_x, source_y)));
      }
    }
  }

  template <int kSide>
  VOXWELD_INLINE Sample filter_window(int x, int y) const {
    constexpr float kFar = kit::numeric_limits<float>::max();
    Mean all;
    float nearest = kFar;
    float farthest = 0;
    visit_window<kSide>(x, y, [&](const Sample& sample) {
      all.add(sample, sample.depth > 0);
      nearest = lesser(nearest, sample.depth > 0 ? sample.depth : kFar);
      farthest = greater(farthest, sample.depth);
    });
    if (4 * all.count < static_cast<float>(squared(factor_ + 2 * margin_)))
      return {0, kNoIntensity};
    if (farthest - nearest < 2 * tolerance_ * nearest) return all.sample();

    // The sample nearest to the mean lies on the surface that has the most samples.
    const float mean = all.sample().depth;
    float centre = kFar;
    visit_window<kSide>(x, y, [&](const Sample& sample) {
      if (sample.depth > 0 && fabsf(sample.depth - mean) < fabsf(centre - mean)) {
        centre = sample.depth;
      }
    });
    Mean main;
    visit_window<kSide>(x, y, [&](const Sample& sample) {
      main.add(sample, sample.depth > 0 && fabsf(sample.depth - centre) < tolerance_ * centre);
    });
    return 2 * main.count > all.count ? main.sample() : Sample{0, kNoIntensity};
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

  VOXWELD_INLINE void operator()(int x, int y) const {
    Sample sample = shrink_.filter(x, y);
    if (sample.depth > 0 && colors_.data != nullptr)
      sample.intensity = intensity(x, y, sample.depth);
    at(target_, x, y) = sample;
  }

 private:
  /// The mean of a square of taps over the pixel's footprint in the colour image.
  VOXWELD_INLINE float intensity(int x, int y, float depth) const {
    constexpr int kTaps = 4;
    const Vec3f centre{(static_cast<float>(x) + 0.5F) * factor_,
                       (static_cast<float>(y) + 0.5F) * factor_, 1};
    const Vec3f seen = color_from_depth_ * (centre * depth);
    if (!(seen.z > 0)) return kNoIntensity;
    const float inverse_z = quick_divide(1, seen.z);
    const float step = fabsf(color_from_depth_.x.x) * depth * inverse_z * factor_ * (1.0F / kTaps);
    const float span = step * (kTaps - 1);
    const float left = seen.x * inverse_z - span / 2;
    const float top = seen.y * inverse_z - span / 2;
    if (!(left >= 0 && top >= 0 && left + span < static_cast<float>(colors_.cols) &&
          top + span < static_cast<float>(colors_.rows))) {
      return kNoIntensity;
    }
    std::uint32_t red_blue = 0;
    std::uint32_t green = 0;
    VOXWELD_UNROLL
    for (int tap = 0; tap < kTaps * kTaps; ++tap) {
      const int row = tap / kTaps;
      const auto color = static_cast<std::uint32_t>(
          at(colors_, static_cast<int>(left + step * static_cast<float>(tap % kTaps)),
             static_cast<int>(top + step * static_cast<float>(row))));
      red_blue += color & 0xff00ff;
      green += color >> 8 & 0xff;
    }
    return intensity_of(Vec3<std::uint32_t>{red_blue & 0xffff, green, red_blue >> 16}.as<float>()) *
           (1.0F / (kTaps * kTaps));
  }

  Shrink<Reading> shrink_;
  Image<PackedColor> colors_;
  Affine3f color_from_depth_;
  Image<Sample> target_;
  float factor_;
};

/// Normals and intensity gradients, by central differences that never cross an edge.
struct MakeSurfels {
  Level level;

  VOXWELD_INLINE void operator()(int x, int y) const { at(level.surfels, x, y) = surfel(x, y); }

  VOXWELD_INLINE Surfel surfel(int x, int y) const {
    Surfel result{{0, 0, 0}, 0, kNoIntensity, 0, 0, 0};
    const Image<Sample>& samples = level.samples;
    if (!contains(samples, x - 1, y - 1) || !contains(samples, x + 1, y + 1)) return result;
    const Sample centre = at(samples, x, y);
    const Sample left = at(samples, x - 1, y);
    const Sample right = at(samples, x + 1, y);
    const Sample up = at(samples, x, y - 1);
    const Sample down = at(samples, x, y + 1);
    const float nearest = lesser(lesser(left.depth, right.depth), lesser(up.depth, down.depth));
    const float farthest = greater(greater(left.depth, right.depth), greater(up.depth, down.depth));
    const Pinhole& camera = level.camera;
    const float tolerance = surface_tolerance(camera, 1) * centre.depth;
    if (nearest <= 0 || greater(farthest - centre.depth, centre.depth - nearest) >= tolerance) {
      return result;
    }

    const Vec3f across =
        camera.pixel_ray(x + 1, y) * right.depth - camera.pixel_ray(x - 1, y) * left.depth;
    const Vec3f along =
        camera.pixel_ray(x, y + 1) * down.depth - camera.pixel_ray(x, y - 1) * up.depth;
    result.normal = normalized(cross(along, across));
    result.depth = centre.depth;
    result.confidence = centre.confidence;
    if (lesser(lesser(left.intensity, right.intensity), lesser(up.intensity, down.intensity)) >=
        0) {
      result.intensity = centre.intensity;
      result.gradient_x = 0.5F * (right.intensity - left.intensity);
      result.gradient_y = 0.5F * (down.intensity - up.intensity);
    }
    return result;
  }
};

}  // namespace voxweld
