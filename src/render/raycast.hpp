// Finds the surface along a camera's rays.
#pragma once

#include "render/field.hpp"
#include "render/ray_bounds.hpp"

namespace voxweld {

/// The part of each ray that its caller searches, and whether that still matters. This is for one
/// that has whole rays. On a GPU, several threads may share one.
struct WholeRays {
  template <class Float>
  VOXWELD_INLINE void narrow(Float& /*along*/, Float& /*end*/) const {}
  /// Whether another round is due. It may clear lanes of `searching`.
  template <class Lanes, class Int>
  VOXWELD_INLINE bool goes_on(Int& searching, Int /*hit*/) {
    return Lanes::any(searching);
  }
  /// After the last round, whether the pixels are this caller's to write.
  VOXWELD_INLINE bool has_result() const { return true; }
};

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
        range_(at(view.tiles, left / kTileSide, top / kTileSide)),
        step_(clamped(0.6F * view.truncation_voxels, 1.0F, 3.0F)),
        close_steps_(
            static_cast<int>(quick_divide(0.7F * step_ * kDistanceSteps, view.truncation_voxels))) {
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
  template <class Share>
  VOXWELD_INLINE Float cast(Share& share) {
    const auto depth_in = [&](Word64 bits) {
      return bits_as<float>(static_cast<std::uint32_t>(bits));
    };
    const auto in_voxels = [&](float depth) {
      const bool has_blocks = range_.far_bits >> 32 == view_.number;
      return quick_divide(splat<Float>(has_blocks ? depth : 0.0F), depth_per_voxel_);
    };
    Float along = in_voxels(depth_in(~range_.inverted_near_bits));
    Float end = in_voxels(lesser(depth_in(range_.far_bits), view_.max_depth));
    share.narrow(along, end);
    // Rays that share a pack or a warp all finish marching before any of them refines.
    Float estimate{};
    for (Int searching = along < end; share.template goes_on<Lanes>(searching, hit_);) {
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

  static constexpr int kSamples = 4;

  /// A ray's way through one block. Its steps are even, so that its samples need not wait for each
  /// other's memory.
  struct Passage {
    Vec3<Int> block;
    Vec3<Float> local;
    /// To the block's end.
    Float room;
    Int last_sample;
  };

  VOXWELD_INLINE Passage passage_at(Float along) const {
    const Vec3<Float> point = point_at(along);
    const Vec3<Int> block = block_of(each(point, Lanes::floor));
    const Vec3<Float> local = point - each(block, Lanes::to_float) * splat<Float>(8.0F);
    const Vec3<Float> to_faces = far_faces_ - local;
    const Float room =
        lesser(lesser(to_faces.x * inverse_direction_.x, to_faces.y * inverse_direction_.y),
               to_faces.z * inverse_direction_.z);
    return {block, local, room,
            lesser(Lanes::to_int(room * quick_divide(1, step_)), splat<Int>(kSamples - 1))};
  }

  VOXWELD_INLINE Int voxel_of(const Passage& passage, int sample) const {
    const Float ahead = step_ * Lanes::to_float(lesser(splat<Int>(sample), passage.last_sample));
    return index_in_block(each(passage.local + direction_ * ahead, Lanes::to_int));
  }

  VOXWELD_INLINE Float past(const Passage& passage, Int sample, Float along) const {
    return along + step_ * Lanes::to_float(lesser(sample, passage.last_sample) + 1);
  }

  VOXWELD_INLINE Float estimate_from(const VoxelLanes<Lanes>& close, Float along) const {
    return along - step_ + close.quick_distance() * view_.truncation_voxels;
  }

  /// Advances, by nearest voxels, to just past the next one that is close to a surface, and returns
  /// whether it met one.
  VOXWELD_INLINE Int march(Int going, Float& along, Float end,
                           Float& estimate) requires(Lanes::kCount == 1) {
    Int met{};
    for (going &= along < end; going; going &= (along < end) & (met == 0)) {
      const Passage passage = passage_at(along);
      const Int number = field.find(passage.block, going);
      if (number == kNoBlock) {
        along += passage.room + 0.5F;
        continue;
      }
      VoxelLanes<Lanes> samples[kSamples];
      VOXWELD_UNROLL
      for (int i = 0; i < kSamples; ++i) samples[i] = field.voxel(number, voxel_of(passage, i));
      Int first_close = kSamples;
      VoxelLanes<Lanes> found{};
      VOXWELD_UNROLL
      for (int i = kSamples - 1; i >= 0; --i) {
        const bool is_found = is_close(samples[i], close_steps_);
        first_close = is_found ? i : first_close;
        found = {is_found ? samples[i].sum : found.sum,
                 is_found ? samples[i].weight : found.weight};
      }
      along = past(passage, first_close, along);
      met = first_close < kSamples;
      estimate = met ? estimate_from(found, along) : estimate;
    }
    return met;
  }

  /// The same for a pack, by the map's CloseVoxels.
  VOXWELD_INLINE Int march(Int going, Float& along, Float end,
                           Float& estimate) requires(Lanes::kCount > 1) {
    const BlockMap& map = view_.map;
    Int met{}, found_block{}, found_voxel{};
    for (going &= along < end; Lanes::any(going); going &= (along < end) & (met == 0)) {
      const Passage passage = passage_at(along);
      Int voxels[kSamples];
      VOXWELD_UNROLL
      for (int i = 0; i < kSamples; ++i) voxels[i] = voxel_of(passage, i);
      Int words[kSamples]{};
      Int numbers = splat<Int>(kNoBlock);
      Lanes::for_each_distinct(passage.block + splat<Int>(view_.pose.origin_block), going,
                               [&](const Vec3i& block, Int lanes) {
                                 const int number = map.find(block);
                                 if (number == kNoBlock) return;
                                 numbers = lanes ? splat<Int>(number) : numbers;
                                 const std::int32_t* const own =
                                     view_.close.of<Lanes>(map, number, close_steps_);
                                 VOXWELD_UNROLL
                                 for (int i = 0; i < kSamples; ++i)
                                   words[i] = lanes ? Lanes::pick(own, voxels[i] >> 5) : words[i];
                               });
      Int first_close = splat<Int>(kSamples);
      Int voxel{};
      VOXWELD_UNROLL
      for (int i = kSamples - 1; i >= 0; --i) {
        const Int is_found = (words[i] >> (voxels[i] & 31) & 1) != 0;
        first_close = is_found ? splat<Int>(i) : first_close;
        voxel = is_found ? voxels[i] : voxel;
      }
      const Float next =
          numbers == kNoBlock ? along + (passage.room + 0.5F) : past(passage, first_close, along);
      along = going ? next : along;
      const Int meets = going & (first_close < kSamples);
      found_block = meets ? numbers : found_block;
      found_voxel = meets ? voxel : found_voxel;
      met |= meets;
    }
    if (Lanes::any(met))
      estimate = met ? estimate_from(field.voxel(found_block, found_voxel), along) : estimate;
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
  float step_;  ///< In voxels.
  int close_steps_;
};

}  // namespace voxweld
