// Where a block's voxels fall in a frame.
#pragma once

#include "core/lanes.hpp"
#include "fusion/placed_frame.hpp"

namespace voxweld {

/// The update cuts a block along z into slabs, and takes a voxel from each at a time.
inline constexpr int kSlabs = 4;
inline constexpr int kSlabVoxels = kBlockVoxels / kSlabs;

/// Where voxels fall in the depth image, and the reading there; 0 outside the image.
template <class Lanes>
struct Projection {
  typename Lanes::Float u, v, z;
  typename Lanes::Int reading;
};

template <class Lanes, class Float>
VOXWELD_INLINE auto pixels_at(const Image<std::int32_t>& image, Float u, Float v) {
  return gather_pixels<Lanes>(image, Lanes::to_int(u), Lanes::to_int(v));
}

template <class Float>
VOXWELD_INLINE auto is_in_view(const Image<std::int32_t>& image, Float u, Float v, Float z) {
  return (z > 0.0F) & (u >= 0.0F) & (v >= 0.0F) & (u < static_cast<float>(image.cols)) &
         (v < static_cast<float>(image.rows));
}

/// The pixels at (u, v), or `fallback` where that or z is out of bounds.
template <class Lanes, class Float>
VOXWELD_INLINE auto pixels_or(const Image<std::int32_t>& image, Float u, Float v, Float z,
                              int fallback) {
  const auto inside = is_in_view(image, u, v, z);
  const auto pixels = pixels_at<Lanes>(image, inside ? u : Float{}, inside ? v : Float{});
  return inside ? pixels : splat<typename Lanes::Int>(fallback);
}

/// A block as one frame sees it.
template <class Lanes>
class BlockView {
  using Float = typename Lanes::Float;
  using Int = typename Lanes::Int;

 public:
  VOXWELD_INLINE BlockView(const PlacedFrame& frame, const Vec3i& block)
      : readings_(frame.images.readings), image_from_voxel_(frame.image_from_grid) {
    image_from_voxel_.origin =
        frame.image_from_grid * (frame.pose.corner_of(block) + Vec3f{0.5F, 0.5F, 0.5F});
  }

  /// Calls `visit(slab, u, v, z)` for that voxel of each slab.
  template <class Visit>
  VOXWELD_INLINE void project(int voxel, Visit visit) const {
    const Int index = Lanes::iota() + voxel;
    Vec3<Float> p =
        image_from_voxel_ * Vec3<Float>{Lanes::to_float(index & 7), Lanes::to_float(index >> 3 & 7),
                                        Lanes::to_float(index >> 6)};
    const Vec3<Float> slab = splat<Float>(image_from_voxel_.z * (float{kBlockSide} / kSlabs));
    VOXWELD_UNROLL
    for (int i = 0; i < kSlabs; ++i, p = p + slab) {
      const Float inverse_z = reciprocal(p.z);
      visit(i, p.x * inverse_z, p.y * inverse_z, p.z);
    }
  }

  /// Whether no voxel needs a test against the image's bounds, with a margin for rounding.
  VOXWELD_INLINE bool well_inside() const {
    const Vec3f centre = image_from_voxel_ * Vec3f{3.5F, 3.5F, 3.5F};
    const Vec3f reach = image_from_voxel_.reach() * 4;
    const Vec3f low = centre - reach;
    const Vec3f high = centre + reach;
    return low.z > reach.z && lesser(low.x, low.y) > high.z &&
           high.x < static_cast<float>(readings_.cols - 1) * low.z &&
           high.y < static_cast<float>(readings_.rows - 1) * low.z;
  }

 private:
  Image<Reading> readings_;
  Affine3f image_from_voxel_;
};

}  // namespace voxweld
