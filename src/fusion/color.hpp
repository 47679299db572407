// Keeps each voxel's mean colour.
#pragma once

#include "fusion/projection.hpp"
#include "map/voxel_lanes.hpp"

namespace voxweld {

/// Past this weight a colour is a moving average, which its 8 fraction bits can still follow.
inline constexpr int kMaxColorWeight = 255 * kFullWeight;

/// Where the point that the depth pixel saw lies in the colour image: (u, v, z).
template <class Lanes, class Float = typename Lanes::Float>
VOXWELD_INLINE Vec3<Float> in_color_image(const Images& images, const Projection<Lanes>& seen) {
  const Float depth = depth_of<Float>(seen.reading);
  const Vec3<Float> p =
      images.color_from_depth * Vec3<Float>{seen.u * depth, seen.v * depth, depth};
  const Float inverse_z = 1.0F / p.z;
  return {p.x * inverse_z, p.y * inverse_z, p.z};
}

/// The colour of that point, or -1. `weight` is 0 outside the image.
template <class Lanes, class Int>
VOXWELD_INLINE Int color_at(const Images& images, const Projection<Lanes>& seen, Int weight) {
  using Float = typename Lanes::Float;
  if (images.same_pixels) {
    return pixels_at<Lanes>(images.colors, weight != 0 ? seen.u : Float{},
                            weight != 0 ? seen.v : Float{});
  }
  const Vec3<Float> p = in_color_image(images, seen);
  return pixels_or<Lanes>(images.colors, p.x, p.y, p.z, -1);
}

/// Moves the mean colour towards the pixel's, or with a negative weight away from it.
template <class Lanes, class Int>
VOXWELD_INLINE ColorLanes<Lanes> blended(const ColorLanes<Lanes>& old, Int pixel, Int weight) {
  using Float = typename Lanes::Float;
  const Int old_weight = old.weight();
  const Int total = old_weight + weight;
  // If removal uses up a capped weight, the voxel keeps its last colour.
  const Float share =
      Lanes::to_float(total > 0 ? weight : Int{}) / Lanes::to_float(greater(total, splat<Int>(1)));
  const auto mix = [&](Int mean, Int level) {
    const Float from = Lanes::to_float(mean);
    const Float to = Lanes::to_float((level & 0xff) << 8);
    return Lanes::to_int(
        clamped(from + (to - from) * share + 0.5F, Float{}, splat<Float>(65280.0F)));
  };
  const Int new_weight =
      clamped(total, lesser(old_weight, splat<Int>(1)), splat<Int>(kMaxColorWeight));
  const Vec3<Int> mean = old.levels();
  return {{mix(mean.x, pixel), mix(mean.y, pixel >> 8), mix(mean.z, pixel >> 16)}, new_weight};
}

/// A voxel that has lost all of its weight loses its colour too.
template <class Lanes>
VOXWELD_INLINE void clear_unobserved_color(const VoxelLanes<Lanes>& voxel, VoxelColor* colors) {
  ColorLanes<Lanes>(Lanes::load(colors)).only_where(voxel.weight > 0).store(colors);
}

}  // namespace voxweld
