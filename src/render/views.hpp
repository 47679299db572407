// What becomes of rays: a picture for the caller, or samples for tracking. Each executor
// has its own `cast_rays(executor, job)`, which calls run() for each pack of pixels.
#pragma once

#include "frame/pyramid.hpp"
#include "render/raycast.hpp"

namespace voxweld {

/// Calls `store(lane, x, y)` for the pixels of a pack that are in the image.
template <class Lanes, class T, class Store>
VOXWELD_INLINE void for_each_pixel(const Image<T>& image, int left, int top, Store store) {
  for (int lane = 0; lane < Lanes::kCount; ++lane) {
    const int x = left + lane % kTileSide;
    const int y = top + lane / kTileSide;
    if (contains(image, x, y)) store(lane, x, y);
  }
}

struct SampleMap {
  RayCamera view;
  Image<Sample> samples;
  bool with_color;

  template <class Lanes, class Share = WholeRays>
  VOXWELD_INLINE void run(int left, int top, Share share = {}) const {
    using Float = typename Lanes::Float;
    // What was seen only briefly is noisy, and may be a passer-by.
    constexpr float kHalfTrustedWeight = 12;
    Rays<Lanes> rays(view, left, top);
    const Float depth = rays.cast(share);
    if (!share.has_result()) return;
    const Float weight = squared(rays.field.weight());
    const Float confidence = quick_divide(weight, weight + squared(kHalfTrustedWeight));
    auto intensity = splat<Float>(kNoIntensity);
    if (with_color) {
      Vec3<Float> rgb{};
      const auto colored = rays.field.color(depth > 0.0F, rgb);
      intensity = colored ? intensity_of(rgb) : intensity;
    }
    for_each_pixel<Lanes>(samples, left, top, [&](int i, int x, int y) {
      at(samples, x, y) = {Lanes::lane(depth, i), Lanes::lane(intensity, i),
                           Lanes::lane(confidence, i)};
    });
  }
};

/// Volume::raycast.
struct RenderView {
  RayCamera view;
  Image<float> depths;
  Image<Vec3f> normals;
  Image<Vec3<std::uint8_t>> colors;  ///< Null if the map has no colour.

  template <class Lanes, class Share = WholeRays>
  VOXWELD_INLINE void run(int left, int top, Share share = {}) const {
    using Float = typename Lanes::Float;
    Rays<Lanes> rays(view, left, top);
    const Float depth = rays.cast(share);
    if (!share.has_result()) return;
    const Vec3<Float> gradient = rays.field.slope().gradient;
    Vec3<Float> rgb{};
    const auto colored = rays.field.color(depth > 0.0F, rgb);
    for_each_pixel<Lanes>(depths, left, top, [&](int i, int x, int y) {
      const auto own = [i](const Vec3<Float>& v) {
        return Vec3f{Lanes::lane(v.x, i), Lanes::lane(v.y, i), Lanes::lane(v.z, i)};
      };
      at(depths, x, y) = Lanes::lane(depth, i);
      at(normals, x, y) = Lanes::lane(depth, i) > 0 ? normalized(own(gradient)) : Vec3f{};
      if (colors.data == nullptr) return;
      const Vec3f level = Lanes::lane(colored, i) != 0 ? own(rgb) : Vec3f{};
      at(colors, x, y) = (level + Vec3f{0.5F, 0.5F, 0.5F}).as<int>().as<std::uint8_t>();
    });
  }
};

}  // namespace voxweld
