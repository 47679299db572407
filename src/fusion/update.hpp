// Adds frames to voxels and takes them out: the weighted mean of truncated signed distances of
// Curless and Levoy (1996), kept as a sum and a weight.
//
// It uses only correctly rounded operations, so every back end gets the same bits.
#pragma once

#include "fusion/carve.hpp"
#include "fusion/color.hpp"

namespace voxweld {

/// What the host learns of a pass. A GPU tells it before the voxels are done.
struct PassReport {
  alignas(16) PassCounters counters;
  std::uint32_t is_written;
};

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
  PassReport* report;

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
    // Through a copy, or each load would wait for the store before it.
    const PassCounters counters = *map.counters;
    report->counters = counters;
    *next_counters = PassCounters{};
    signal_host(report->is_written);
  }
};

/// A bit for each frame that has a task for the slot.
VOXWELD_INLINE std::uint32_t frames_of(const Slot& slot) {
  return (slot.tasks & kCarveTask) != 0 ? 1 : slot.tasks;
}

/// Adds a reading to a voxel in each lane, or takes it out. Returns false if that changed nothing,
/// and else first calls `then(weight)` with the weight that the reading's colour has.
template <class Lanes, class Then>
VOXWELD_INLINE bool observe(const UpdateJob& job, bool remove, const Projection<Lanes>& seen,
                            VoxelLanes<Lanes>& voxel, Then then) {
  using Float = typename Lanes::Float;
  using Int = typename Lanes::Int;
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

  if (remove) {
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
  then(is_free ? Int{} : weight);
  return true;
}

/// Blends a colour into the same voxel of each slab. Its loads too are in flight together.
VOXWELD_INLINE void blend_column(const Images& images, const Projection<OneLane>* seen,
                                 const int* weights, VoxelColor* colors) {
  WordPair<OneLane> old[kSlabs]{};
  int pixels[kSlabs]{};
  VOXWELD_UNROLL
  for (int i = 0; i < kSlabs; ++i) {
    if (weights[i] == 0) continue;
    old[i] = OneLane::load(colors + i * kSlabVoxels);
    pixels[i] = color_at(images, seen[i], weights[i]);
  }
  VOXWELD_UNROLL
  for (int i = 0; i < kSlabs; ++i) {
    if (weights[i] == 0) continue;
    blended(ColorLanes<OneLane>(old[i]), pixels[i], pixels[i] >= 0 ? weights[i] : 0)
        .store(colors + i * kSlabVoxels);
  }
}

/// A GPU thread's part: a slot's tasks for that voxel of each slab.
template <bool kColor>
VOXWELD_INLINE void update_column(const UpdateJob& job, const Slot& slot, int voxel) {
  Voxel* const voxels = job.map.voxels(slot.block);
  VoxelColor* const colors = kColor ? job.map.colors(slot.block) : nullptr;
  const bool carve = (slot.tasks & kCarveTask) != 0;

  for (std::uint32_t left = frames_of(slot); left != 0; left &= left - 1) {
    const int number = lowest_bit(left);
    const Images& images = job.frames[number].images;
    const bool add = (slot.tasks >> number & 1) != 0;
    // All loads come before the first branch, so that they are in flight together.
    Projection<OneLane> seen[kSlabs];
    const Image<Reading> readings = images.readings;
    BlockView<OneLane>(job.frames[number], block_at(slot.key))
        .project(voxel, [&](int i, float u, float v, float z) {
          seen[i] = {u, v, z, pixels_or<OneLane>(readings, u, v, z, 0)};
        });
    VoxelLanes<OneLane> states[kSlabs];
    VOXWELD_UNROLL
    for (int i = 0; i < kSlabs; ++i)
      states[i] = VoxelLanes<OneLane>::load(voxels + voxel + i * kSlabVoxels);
    int color_weights[kSlabs]{};
    bool observed[kSlabs];
    VOXWELD_UNROLL
    for (int i = 0; i < kSlabs; ++i) {
      const int index = voxel + i * kSlabVoxels;
      const bool faded = carve && fade(images, seen[i], job.truncation, states[i]);
      if (kColor && faded) clear_unobserved_color(states[i], colors + index);
      observed[i] = add && observe(job, job.remove, seen[i], states[i],
                                   [&](int weight) { color_weights[i] = weight; });
      if (faded || observed[i]) states[i].store(voxels + index);
    }
    if (!kColor) continue;
    if (images.colors.data != nullptr) blend_column(images, seen, color_weights, colors + voxel);
    VOXWELD_UNROLL
    for (int i = 0; i < kSlabs; ++i) {
      if (job.remove && observed[i])
        clear_unobserved_color(states[i], colors + voxel + i * kSlabVoxels);
    }
  }
}

}  // namespace voxweld
