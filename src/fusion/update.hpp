// Adds frames to voxels and takes them out: the weighted mean of truncated signed distances of
// Curless and Levoy (1996), kept as a sum and a weight.
//
// It uses only correctly rounded operations, so every back end gets the same bits.
#pragma once

#include "fusion/carve.hpp"
#include "fusion/color.hpp"

namespace voxweld {

/// Everything that the voxel update of one pass needs. Each executor has its own
/// `update_voxels(executor, job)`, which does the pending slots' tasks and clears them.
struct UpdateJob {
  BlockMap map;
  const PlacedFrame* frames;
  float truncation;
  float steps_per_metre;
  /// How many steps behind a surface that faces the camera a reading has its whole weight.
  int thickness;
  bool remove;
  PassCounters* next_counters;
  PassCounters* host_counters;

  /// How many of the pending slots to update.
  VOXWELD_INLINE std::uint32_t work() const {
    return map.counters->overflow != 0 ? 0 : map.counters->pending;
  }

  /// One thread calls this for each of those slots, once its voxels are done.
  VOXWELD_INLINE void finish(Slot& slot, int block) const {
    slot.tasks = 0;
    map.revisions[block] = map.next_revision;
  }

  /// One thread calls this once.
  VOXWELD_INLINE void hand_over() const {
    *host_counters = *map.counters;
    *next_counters = PassCounters{};
  }
};

template <class Lanes>
class VoxelUpdate {
  using Float = typename Lanes::Float;
  using Int = typename Lanes::Int;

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
      const BlockView<Lanes> view(frame, block_at(slot.key));
      const bool add = (slot.tasks >> number & 1) != 0;
      for (int voxel = first; voxel < kSlabVoxels; voxel += step) {
        meanwhile(voxel);
        // All loads come before the first branch, so that they are in flight together.
        Projection<Lanes> projections[kSlabs];
        view.project(voxel, projections);
        VoxelLanes<Lanes> states[kSlabs];
        VOXWELD_UNROLL
        for (int i = 0; i < kSlabs; ++i)
          states[i] = VoxelLanes<Lanes>::load(voxels + voxel + i * kSlabVoxels);
        VOXWELD_UNROLL
        for (int i = 0; i < kSlabs; ++i) {
          const int index = voxel + i * kSlabVoxels;
          VoxelColor* const own_colors = kColor ? colors + index : nullptr;
          bool changed = carve && fade(frame.images, projections[i], job.truncation, states[i]);
          if (kColor && changed) clear_unobserved_color(states[i], own_colors);
          if (add) changed |= observe<kColor>(job, frame, projections[i], states[i], own_colors);
          if (changed) states[i].store(voxels + index);
        }
      }
    }
  }

 private:
  template <bool kColor>
  VOXWELD_INLINE static bool observe(const UpdateJob& job, const PlacedFrame& frame,
                                     const Projection<Lanes>& seen, VoxelLanes<Lanes>& voxel,
                                     VoxelColor* colors) {
    constexpr auto kLimit = static_cast<float>(kDistanceSteps);
    const Float distance = (depth_of<Float>(seen.reading) - seen.z) * job.steps_per_metre;
    const Int slant = seen.reading & kSlantBits;
    // A grazing ray is past the truncation before it is a voxel from the surface. A longer reach
    // would leave lips at edges.
    const Float reach = slant == kSlantBits ? splat<Float>(1.5F * kLimit) : splat<Float>(kLimit);
    Int weight = distance >= -reach ? seen.reading & kWeightBits : Int{};
    // For a pack, the rest costs less than a branch that is hard to predict.
    if (Lanes::kCount == 1 && !Lanes::any(weight)) return false;
    // The limit itself stands for free space, which the mesher joins to nothing.
    const Int is_free = distance >= reach;
    const Int steps =
        Lanes::to_int(clamped(distance, splat<Float>(-kLimit), splat<Float>(kLimit - 1)) +
                      (kLimit + 0.5F)) -
        (is_free ? splat<Int>(kDistanceSteps - 1) : splat<Int>(kDistanceSteps));
    // What lies deeper is a guess, and must yield to any view of a thin thing's other side. A
    // slanted ray goes farther for the same depth.
    weight = steps + slant + job.thickness >= 0 ? weight : (weight + 15) >> 4;

    if (job.remove) {
      // Only a frame that was never added meets these guards.
      weight = weight <= voxel.weight ? -weight : Int{};
      voxel.weight += weight;
      const Int bound = voxel.weight * kDistanceSteps;
      voxel.sum = clamped(voxel.sum + weight * steps, -bound, bound);
    } else {
      weight = voxel.weight + weight <= kMaxWeight ? weight : Int{};
      voxel.weight += weight;
      voxel.sum += weight * steps;
    }
    if constexpr (kColor) {
      if (frame.images.colors.data != nullptr) {
        blend_color(frame.images, seen, is_free ? Int{} : weight, colors);
      }
      if (job.remove) clear_unobserved_color(voxel, colors);
    }
    return true;
  }
};

}  // namespace voxweld
