// Adds frames to voxels, takes them out, and carves.
//
// It uses only correctly rounded operations, so every back end gets the same bits.
#pragma once

#include "core/lanes.hpp"
#include "fusion/band.hpp"

namespace voxweld {

/// Everything that the voxel update of one pass needs.
struct UpdateJob {
  BlockMap map;
  const PlacedFrame* frames;
  float truncation;
  float steps_per_metre;
  bool remove;
  Tally* next_tally;
  Tally* host_tally;

  /// How many of the pending slots to update.
  VOXWELD_INLINE std::uint32_t work() const {
    return map.tally->overflow != 0 ? 0 : map.tally->pending;
  }

  /// One thread calls this once.
  VOXWELD_INLINE void hand_over() const {
    *host_tally = *map.tally;
    *next_tally = Tally{};
  }
};

/// The update cuts a block along z into slabs, and takes a voxel from each at a time.
inline constexpr int kSlabs = 4;
inline constexpr int kSlabVoxels = kBlockVoxels / kSlabs;

template <class Lanes>
class VoxelUpdate {
  using Float = typename Lanes::Float;
  using Int = typename Lanes::Int;
  using Pair = WordPair<Lanes>;

 public:
  /// Does a slot's tasks for the voxels from `first`, in steps of `step`, of the block's first
  /// slab, and for those above them in the other slabs. Calls `meanwhile(voxel)` at each step.
  template <bool kColor, class Meanwhile>
  VOXWELD_INLINE static void run(const UpdateJob& job, const Slot& slot, int first, int step,
                                 Meanwhile meanwhile) {
    Voxel* const voxels = job.map.voxels(slot.block);
    VoxelColor* const colors = kColor ? job.map.colors(slot.block) : nullptr;
    const bool carve = (slot.tasks & kCarveTask) != 0;
    const std::uint32_t frames = carve ? 1 : slot.tasks;

    for (std::uint32_t left = frames; left != 0; left &= left - 1) {
      const int number = lowest_bit(left);
      const PlacedFrame& frame = job.frames[number];
      const BlockView view(frame, block_at(slot.key));
      const bool add = (slot.tasks >> number & 1) != 0;
      for (int voxel = first; voxel < kSlabVoxels; voxel += step) {
        meanwhile(voxel);
        // All loads come before the first branch, so that they are in flight together.
        Sighting sightings[kSlabs];
        view.look(voxel, sightings);
        Pair states[kSlabs];
        VOXWELD_UNROLL
        for (int i = 0; i < kSlabs; ++i) states[i] = Lanes::load(voxels + voxel + i * kSlabVoxels);
        VOXWELD_UNROLL
        for (int i = 0; i < kSlabs; ++i) {
          const int index = voxel + i * kSlabVoxels;
          VoxelColor* const own_colors = kColor ? colors + index : nullptr;
          bool changed = carve && fade<kColor>(job, frame, sightings[i], states[i], own_colors);
          if (add) changed |= observe<kColor>(job, frame, sightings[i], states[i], own_colors);
          if (changed) Lanes::store(voxels + index, states[i]);
        }
      }
    }
  }

 private:
  // Past this weight a colour is a moving average, which its 8 fraction bits can still follow.
  static constexpr int kMaxColorWeight = 255 * kFullWeight;

  /// Where voxels fall in the depth image, and the reading there; 0 outside the image.
  struct Sighting {
    Float u, v, z;
    Int reading;
  };

  VOXWELD_INLINE static Int pixels_at(const Image<std::int32_t>& image, Float u, Float v) {
    return gather_pixels<Lanes>(image, Lanes::to_int(u), Lanes::to_int(v));
  }

  /// The pixels at (u, v), or `fallback` where that or z is out of bounds.
  VOXWELD_INLINE static Int fetch(const Image<std::int32_t>& image, Float u, Float v, Float z,
                                  int fallback) {
    const auto inside = (z > 0.0F) & (u >= 0.0F) & (v >= 0.0F) &
                        (u < static_cast<float>(image.cols)) & (v < static_cast<float>(image.rows));
    const Int pixels = pixels_at(image, inside ? u : Float{}, inside ? v : Float{});
    return inside ? pixels : splat<Int>(fallback);
  }

  /// A block as one frame sees it.
  class BlockView {
   public:
    VOXWELD_INLINE BlockView(const PlacedFrame& frame, const Vec3i& block)
        : readings_(frame.images.readings), image_from_voxel_(frame.image_from_grid) {
      image_from_voxel_.origin =
          frame.image_from_grid * (frame.pose.corner_of(block) + Vec3f{0.5F, 0.5F, 0.5F});
      if constexpr (Lanes::kCount > 1) well_inside_ = well_inside();
    }

    VOXWELD_INLINE void look(int voxel, Sighting* sightings) const {
      const Int index = Lanes::iota() + voxel;
      Vec3<Float> p = image_from_voxel_ * Vec3<Float>{Lanes::to_float(index & 7),
                                                      Lanes::to_float(index >> 3 & 7),
                                                      Lanes::to_float(index >> 6)};
      const Vec3<Float> slab = splat<Float>(image_from_voxel_.z * (float{kBlockSide} / kSlabs));
      VOXWELD_UNROLL
      for (int i = 0; i < kSlabs; ++i, p = p + slab) {
        const Float inverse_z = 1.0F / p.z;
        const Float u = p.x * inverse_z;
        const Float v = p.y * inverse_z;
        sightings[i] = {u, v, p.z,
                        well_inside_ ? pixels_at(readings_, u, v) : fetch(readings_, u, v, p.z, 0)};
      }
    }

   private:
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

    Image<Reading> readings_;
    Affine3f image_from_voxel_;
    bool well_inside_ = false;
  };

  template <bool kColor>
  VOXWELD_INLINE static bool observe(const UpdateJob& job, const PlacedFrame& frame,
                                     const Sighting& seen, Pair& voxel, VoxelColor* colors) {
    constexpr auto kLimit = static_cast<float>(kDistanceSteps);
    const Float distance = (depth_of<Float>(seen.reading) - seen.z) * job.steps_per_metre;
    Int weight = distance >= -kLimit ? seen.reading & kWeightBits : Int{};
    // For a pack, the rest costs less than a branch that is hard to predict.
    if (Lanes::kCount == 1 && !Lanes::any(weight)) return false;
    const Int steps = Lanes::to_int(clamped(distance, splat<Float>(-kLimit), splat<Float>(kLimit)) +
                                    (kLimit + 0.5F)) -
                      kDistanceSteps;

    if (job.remove) {
      // Only a frame that was never added meets these guards.
      weight = weight <= voxel.high ? -weight : Int{};
      voxel.high += weight;
      const Int bound = voxel.high * kDistanceSteps;
      voxel.low = clamped(voxel.low + weight * steps, -bound, bound);
    } else {
      weight = voxel.high + weight <= kMaxWeight ? weight : Int{};
      voxel.high += weight;
      voxel.low += weight * steps;
    }
    if constexpr (kColor) {
      if (frame.images.colors.data != nullptr) {
        blend(frame.images, seen, steps < kDistanceSteps ? weight : Int{}, colors);
      }
      if (job.remove) forget_unobserved(voxel, colors);
    }
    return true;
  }

  /// The colour of the point that the depth pixel saw, or -1. `weight` is 0 outside the image.
  VOXWELD_INLINE static Int color_at(const Images& images, const Sighting& seen, Int weight) {
    if (images.same_pixels) {
      return pixels_at(images.colors, weight != 0 ? seen.u : Float{},
                       weight != 0 ? seen.v : Float{});
    }
    const Float depth = depth_of<Float>(seen.reading);
    const Vec3<Float> p =
        images.color_from_depth * Vec3<Float>{seen.u * depth, seen.v * depth, depth};
    const Float inverse_z = 1.0F / p.z;
    return fetch(images.colors, p.x * inverse_z, p.y * inverse_z, p.z, -1);
  }

  /// Moves the mean colour towards the frame's, or with a negative weight away from it.
  VOXWELD_INLINE static void blend(const Images& images, const Sighting& seen, Int weight,
                                   VoxelColor* colors) {
    if (!Lanes::any(weight)) return;
    const Pair old = Lanes::load(colors);
    const Int pixel = color_at(images, seen, weight);
    weight = pixel >= 0 ? weight : Int{};

    const Int old_weight = old.high >> 16 & 0xffff;
    const Int total = old_weight + weight;
    // If removal uses up a capped weight, the voxel keeps its last colour.
    const Float share = Lanes::to_float(total > 0 ? weight : Int{}) /
                        Lanes::to_float(greater(total, splat<Int>(1)));
    const auto mix = [&](Int mean, Int level) {
      const Float from = Lanes::to_float(mean & 0xffff);
      const Float to = Lanes::to_float((level & 0xff) << 8);
      return Lanes::to_int(
          clamped(from + (to - from) * share + 0.5F, Float{}, splat<Float>(65280.0F)));
    };
    const Int new_weight =
        clamped(total, lesser(old_weight, splat<Int>(1)), splat<Int>(kMaxColorWeight));
    Lanes::store(colors, Pair{mix(old.low, pixel) | mix(old.low >> 16, pixel >> 8) << 16,
                              mix(old.high, pixel >> 16) | new_weight << 16});
  }

  VOXWELD_INLINE static void forget_unobserved(const Pair& voxel, VoxelColor* colors) {
    const Pair old = Lanes::load(colors);
    Lanes::store(colors, Pair{voxel.high > 0 ? old.low : Int{}, voxel.high > 0 ? old.high : Int{}});
  }

  /// Takes a quarter of the weight, and one observation, from voxels inside a surface that the
  /// frame sees through.
  template <bool kColor>
  VOXWELD_INLINE static bool fade(const UpdateJob& job, const PlacedFrame& frame,
                                  const Sighting& seen, Pair& voxel, VoxelColor* colors) {
    Int ghost =
        (voxel.low < 0) & sees_through(depth_of<Float>(seen.reading), seen.z, job.truncation)
            ? splat<Int>(1)
            : Int{};
    if (!Lanes::any(ghost)) return false;
    // The pixels round about must agree, or small errors of pose would wear outlines away.
    const float reach = greater(frame.images.camera.fx * 0.005F, 1.0F);
    const Image<Reading>& readings = frame.images.readings;
    Int nearest = seen.reading;
    VOXWELD_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      const Int reading = fetch(readings, seen.u + ((corner & 1) != 0 ? reach : -reach),
                                seen.v + ((corner & 2) != 0 ? reach : -reach), seen.z, 0);
      nearest = reading != 0 ? lesser(nearest, reading) : nearest;
    }
    ghost = sees_through(depth_of<Float>(nearest), seen.z, job.truncation) ? ghost : Int{};

    const Int kept = voxel.high - (voxel.high >> 2) - kFullWeight;
    const Int weight = kept >= kFullWeight ? kept : Int{};
    const Float share =
        Lanes::to_float(weight) / Lanes::to_float(greater(voxel.high, splat<Int>(1)));
    const Int sum =
        greater(Lanes::to_int(Lanes::to_float(voxel.low) * share), -weight * kDistanceSteps);
    voxel = {ghost != 0 ? sum : voxel.low, ghost != 0 ? weight : voxel.high};
    if constexpr (kColor) forget_unobserved(voxel, colors);
    return true;
  }
};

}  // namespace voxweld
