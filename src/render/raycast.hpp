// Finds the surface along a camera's rays.
#pragma once

#include "render/field.hpp"
#include "render/ray_bounds.hpp"

namespace voxweld {

/// The rays of a pack of pixels, which fill a tile by rows. They pass through surfaces that face
/// away from them.
template <class Lanes>
class Rays {
  using Float = typename Lanes::Float;
  using Int = typename Lanes::Int;

 public:
  VOXWELD_INLINE Rays(const RayCamera& view, int left, int top)
      : field(view.map, view.pose.origin_block),
        view_(view),
        range_(at(view.tiles, left / kTileSide, top / kTileSide)) {
    const Float u = Lanes::to_float(Lanes::iota() % kTileSide + left) + 0.5F;
    const Float v = Lanes::to_float(Lanes::iota() / kTileSide + top) + 0.5F;
    const Vec3<Float> per_metre = view.pose.grid_from_camera.linear(view.camera.ray(u, v));
    depth_per_voxel_ = Lanes::inverse_root(dot(per_metre, per_metre));
    direction_ = per_metre * depth_per_voxel_;
    far_faces_ = each(direction_, [](Float towards) {
      return towards < 0.0F ? Float{} : splat<Float>(float{kBlockSide});
    });
    inverse_direction_ = each(direction_, [](Float towards) {
      const auto least = splat<Float>(1e-9F);
      return quick_divide(splat<Float>(1.0F),
                          towards < 0.0F ? lesser(towards, -least) : greater(towards, least));
    });
  }

  /// The surface's depth, or 0. After a hit, `field` surrounds the point.
  VOXWELD_INLINE Float cast() {
    if (range_.far_bits == 0) return Float{};
    const auto in_voxels = [&](float depth) {
      return quick_divide(splat<Float>(depth), depth_per_voxel_);
    };
    Float along = in_voxels(bits_as<float>(~range_.inverted_near_bits));
    const Float end = in_voxels(lesser(bits_as<float>(range_.far_bits), view_.max_depth));
    // Rays that share a pack or a warp all finish marching before any of them refines.
    Float estimate{};
    for (Int searching = along < end; Lanes::any(searching);) {
      searching = march(searching, along, end, estimate);
      refine(searching, estimate);
      searching &= hit_ == 0;
    }
    return hit_ ? estimate * depth_per_voxel_ : Float{};
  }

  FieldReader<Lanes> field;

 private:
  VOXWELD_INLINE Vec3<Float> point_at(Float along) const {
    return splat<Float>(view_.pose.grid_from_camera.origin) + direction_ * along;
  }

  /// Advances, by nearest voxels, to just past the next one that is close to a surface, and returns
  /// the lanes that met one. Steps are even, so that a block's samples need not wait for each
  /// other's memory.
  VOXWELD_INLINE Int march(Int going, Float& along, Float end, Float& estimate) {
    constexpr int kSamples = 4;
    const float step = clamped(0.6F * view_.truncation_voxels, 1.0F, 3.0F);
    const auto close =
        static_cast<int>(quick_divide(0.7F * step * kDistanceSteps, view_.truncation_voxels));
    Int met{};
    for (going &= along < end; Lanes::any(going); going &= (along < end) & (met == 0)) {
      const Vec3<Float> point = point_at(along);
      const Vec3<Int> block = block_of(each(point, Lanes::floor));
      const Int number = field.find(block, going);
      const Vec3<Float> local = point - each(block, Lanes::to_float) * splat<Float>(8.0F);
      const Vec3<Float> to_faces = far_faces_ - local;
      const Float room =
          lesser(lesser(to_faces.x * inverse_direction_.x, to_faces.y * inverse_direction_.y),
                 to_faces.z * inverse_direction_.z);
      along = (going & (number == kNoBlock)) ? along + (room + 0.5F) : along;
      const Int sampling = going & (number != kNoBlock);
      if (!Lanes::any(sampling)) continue;

      const Int last =
          lesser(Lanes::to_int(room * quick_divide(1, step)), splat<Int>(kSamples - 1));
      VoxelLanes<Lanes> samples[kSamples];
      VOXWELD_UNROLL
      for (int i = 0; i < kSamples; ++i) {
        const Float ahead = step * Lanes::to_float(lesser(splat<Int>(i), last));
        samples[i] =
            field.voxel(number, index_in_block(each(local + direction_ * ahead, Lanes::to_int)));
      }
      Int first_close = splat<Int>(kSamples);
      VoxelLanes<Lanes> found{};
      VOXWELD_UNROLL
      for (int i = kSamples - 1; i >= 0; --i) {
        const Int is_close = samples[i].sum < samples[i].weight * close;
        first_close = is_close ? splat<Int>(i) : first_close;
        found = {is_close ? samples[i].sum : found.sum,
                 is_close ? samples[i].weight : found.weight};
      }
      along = sampling ? along + step * Lanes::to_float(lesser(first_close, last) + 1) : along;
      const Int meets = sampling & (first_close < kSamples);
      estimate = meets ? along - step + found.quick_distance() * view_.truncation_voxels : estimate;
      met |= meets;
    }
    return met;
  }

  /// Newton's method on the trilinear field. A lane hits if it finds a surface that faces its ray.
  VOXWELD_INLINE void refine(Int going, Float& along) {
    constexpr int kMaxSteps = 3;
    constexpr float kCloseEnoughVoxels = 0.7F;
    constexpr float kMaxStepVoxels = 2;
    for (int i = 0; i < kMaxSteps && Lanes::any(going); ++i) {
      // Lanes that have hit surround the same point again.
      surrounded_ = going ? along : surrounded_;
      going &= field.surround(point_at(surrounded_), going | hit_);
      const auto slope = field.slope();
      const Float descent = -dot(slope.gradient, direction_);
      going &= descent > 1e-4F;
      const Float step = quick_divide(slope.distance, descent);
      const auto most = splat<Float>(kMaxStepVoxels);
      along = going ? along + clamped(step, -most, most) : along;
      const float enough = i + 1 < kMaxSteps ? kCloseEnoughVoxels : kMaxStepVoxels;
      const Int arrived = going & (greater(step, -step) < enough);
      hit_ |= arrived & (along > 0.0F);
      going &= arrived == 0;
    }
  }

  Vec3<Float> direction_{};
  Vec3<Float> inverse_direction_{};
  Vec3<Float> far_faces_{};  ///< Within a block, those through which the ray can leave it.
  Float depth_per_voxel_{};
  Float surrounded_{};  ///< How far along the ray `field` is.
  Int hit_{};
  const RayCamera& view_;
  TileRange range_;
};

}  // namespace voxweld
