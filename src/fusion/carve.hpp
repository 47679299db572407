// Fades the surfaces that a frame sees through.
#pragma once

#include "fusion/projection.hpp"
#include "map/visible.hpp"
#include "map/voxel_lanes.hpp"

namespace voxweld {

/// Whether a reading of `depth` lies so far behind a point at depth `z` that neither noise nor a
/// small error of pose explains it.
template <class Float>
VOXWELD_INLINE auto sees_through(Float depth, Float z, float truncation) {
  return depth * 0.98F - truncation > z;
}

/// A visitor of the blocks in view. It requests carving for one if the frame sees through its
/// centre or a corner. A frame without readings sees nothing.
struct RequestCarving {
  BlockMap map;
  const PlacedFrame* frame;
  float truncation;

  VOXWELD_INLINE Frustum frustum() const {
    const Images& images = frame->images;
    if (images.readings.data == nullptr) return {};
    return {frame->pose, images.camera, images.readings.cols, images.readings.rows,
            bits_as<float>(map.counters->farthest)};
  }

  VOXWELD_INLINE void operator()(const Vec3i& block) const {
    if (frame->images.readings.data == nullptr) return;
    const Vec3f centre = frame->image_from_grid * (frame->pose.corner_of(block) + Vec3f{4, 4, 4});
    const Image<Reading>& readings = frame->images.readings;
    const Affine3f& m = frame->image_from_grid;
    const auto width = static_cast<float>(readings.cols);
    const auto height = static_cast<float>(readings.rows);
    const Vec3f reach = m.reach() * 4;
    const Vec3f low = centre - reach;
    const Vec3f high = centre + reach;
    if (lesser(lesser(high.x, high.y), high.z) < 0 || low.x > width * high.z ||
        low.y > height * high.z) {
      return;
    }

    // Two loops, so that a CPU's compiler makes packs of the first. The last probes are the centre.
    constexpr int kProbes = 9;
    constexpr int kPadded = 12;
    int columns[kPadded], rows[kPadded];
    float depths[kPadded];
    VOXWELD_GPU_UNROLL
    for (int probe = 0; probe < kPadded; ++probe) {
      const Vec3f corner{(probe & 1) != 0 ? 3.5F : -3.5F, (probe & 2) != 0 ? 3.5F : -3.5F,
                         (probe & 4) != 0 ? 3.5F : -3.5F};
      const Vec3f p = centre + m.linear(corner * (probe < 8 ? 1.0F : 0.0F));
      const float inverse_z = 1 / p.z;
      const float u = p.x * inverse_z;
      const float v = p.y * inverse_z;
      const bool inside = (p.z > 0) & (u >= 0) & (v >= 0) & (u < width) & (v < height);
      columns[probe] = static_cast<int>(inside ? u : 0);
      rows[probe] = static_cast<int>(inside ? v : 0);
      depths[probe] = inside ? p.z : kit::numeric_limits<float>::infinity();
    }
    bool seen_through = false;
    VOXWELD_UNROLL
    for (int probe = 0; probe < kProbes; ++probe) {
      seen_through |= sees_through(depth_of(at(readings, columns[probe], rows[probe])),
                                   depths[probe], truncation);
    }
    if (seen_through) map.request(block, kCarveTask, false);
  }
};

/// Takes a quarter of the weight, and one observation, from voxels inside a surface that the
/// frame sees through. Returns whether any may have changed.
template <class Lanes>
VOXWELD_INLINE bool fade(const Images& images, const Projection<Lanes>& seen, float truncation,
                         VoxelLanes<Lanes>& voxel) {
  using Float = typename Lanes::Float;
  using Int = typename Lanes::Int;
  Int ghost = (voxel.sum < 0) & sees_through(depth_of<Float>(seen.reading), seen.z, truncation)
                  ? splat<Int>(1)
                  : Int{};
  if (!Lanes::any(ghost)) return false;
  // The pixels round about must agree, or small errors of pose would wear outlines away.
  const float reach = greater(images.camera.fx * 0.005F, 1.0F);
  const Image<Reading>& readings = images.readings;
  Int nearest = seen.reading;
  VOXWELD_UNROLL
  for (int corner = 0; corner < 4; ++corner) {
    const Int reading = pixels_or<Lanes>(readings, seen.u + ((corner & 1) != 0 ? reach : -reach),
                                         seen.v + ((corner & 2) != 0 ? reach : -reach), seen.z, 0);
    nearest = reading != 0 ? lesser(nearest, reading) : nearest;
  }
  ghost = sees_through(depth_of<Float>(nearest), seen.z, truncation) ? ghost : Int{};

  const Int kept = voxel.weight - (voxel.weight >> 2) - kFullWeight;
  const Int weight = kept >= kFullWeight ? kept : Int{};
  const Float share =
      Lanes::to_float(weight) / Lanes::to_float(greater(voxel.weight, splat<Int>(1)));
  const Int sum =
      greater(Lanes::to_int(Lanes::to_float(voxel.sum) * share), -weight * kDistanceSteps);
  voxel = {ghost != 0 ? sum : voxel.sum, ghost != 0 ? weight : voxel.weight};
  return true;
}

}  // namespace voxweld
