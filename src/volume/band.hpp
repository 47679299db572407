// Finds the blocks that a frame changes. They depend on that frame alone, unless it carves.
#pragma once

#include "frame/ingest.hpp"
#include "volume/block_map.hpp"

namespace voxweld {

/// One pass fuses up to this many frames. Task bit n is frame n, and the next bit carves with
/// frame 0.
inline constexpr int kPassFrames = 16;
inline constexpr std::uint32_t kCarveTask = 1U << kPassFrames;

/// A frame at its pose.
struct PlacedFrame {
  Images images;
  GridPose pose;
  /// Takes grid units to (u z, v z, z).
  Affine3f image_from_grid;

  VOXWELD_INLINE static PlacedFrame from(const Images& images, const GridPose& pose) {
    return {images, pose, images.camera.projection() * pose.camera_from_grid};
  }
};

/// Whether a reading of `depth` lies so far behind a point at depth `z` that neither noise nor a
/// small error of pose explains it.
template <class Float>
VOXWELD_INLINE auto sees_through(Float depth, Float z, float truncation) {
  return depth * 0.98F - truncation > z;
}

/// Finds the blocks along the truncation band of one cell.
class TraceBand {
 public:
  explicit TraceBand(const Grid& grid)
      : truncation_(static_cast<float>(grid.truncation)),
        ray_spacing_(static_cast<float>(kRaySpacingVoxels * grid.voxel_size)) {}

  /// Calls `want(block)` for each of them, perhaps more than once.
  template <class Want>
  VOXWELD_INLINE void operator()(const PlacedFrame& frame, int cell_x, int cell_y, const Cell& cell,
                                 Want& want) const {
    // Positive floats order as their bits do.
    constexpr Reading kFar = kit::numeric_limits<Reading>::max();
    Reading nearest = kFar;
    Reading farthest = 0;
    VOXWELD_UNROLL
    for (int i = 0; i < kCellSide * kCellSide; ++i) {
      const Reading reading = cell.rows[i / kCellSide].values[i % kCellSide];
      nearest = lesser(nearest, in_range(reading) ? reading : kFar);
      farthest = greater(farthest, in_range(reading) ? reading : 0);
    }
    if (farthest == 0) return;

    const float front = depth_of(nearest);
    const float back = depth_of(farthest);
    const bool one_surface = back - front < 2 * truncation_;
    for (int surface = 0; surface < (one_surface ? 1 : 2); ++surface) {
      const float from = surface == 0 ? front : back;
      const float to = one_surface ? back : from;
      trace_cell(frame, cell_x, cell_y, greater(from - truncation_, 0.0F), to + truncation_, want);
    }
  }

 private:
  // Rays this close together meet every block that has a voxel next to the surface.
  static constexpr int kRaySpacingVoxels = 3;
  static constexpr float kMaxRaysPerSide = 32;

  template <class Want>
  VOXWELD_INLINE void trace_cell(const PlacedFrame& frame, int cell_x, int cell_y, float from,
                                 float to, Want& want) const {
    const Pinhole& camera = frame.images.camera;
    const float width = kCellSide * to * greater(camera.inverse_fx, camera.inverse_fy);
    const int rays = width < ray_spacing_
                         ? 1
                         : 1 + static_cast<int>(lesser(width / ray_spacing_, kMaxRaysPerSide));
    const float step = rays == 1 ? kCellSide : kCellSide / static_cast<float>(rays);
    const Affine3f& grid_from_camera = frame.pose.grid_from_camera;
    for (int row = 0; row < rays; ++row) {
      for (int column = 0; column < rays; ++column) {
        const Vec3f ray = grid_from_camera.linear(camera.ray(
            static_cast<float>(cell_x * kCellSide) + (static_cast<float>(column) + 0.5F) * step,
            static_cast<float>(cell_y * kCellSide) + (static_cast<float>(row) + 0.5F) * step));
        trace(frame.pose.origin_block, (grid_from_camera.origin + ray * from) * (1.0F / kBlockSide),
              (grid_from_camera.origin + ray * to) * (1.0F / kBlockSide), want);
      }
    }
  }

  /// One axis of Amanatides and Woo's traversal, over a segment's parameter from 0 to 1.
  struct Axis {
    int position, last, direction;
    float next, interval;

    VOXWELD_INLINE Axis(float from, float to)
        : position(floor_to_int(from)),
          last(floor_to_int(to)),
          direction(last > position ? 1 : -1),
          interval(1 / greater(fabsf(to - from), 1e-9F)) {
      next = fabsf(static_cast<float>(position + (last > position ? 1 : 0)) - from) * interval;
    }
    VOXWELD_INLINE float crossing() const {
      return position == last ? kit::numeric_limits<float>::infinity() : next;
    }
    VOXWELD_INLINE void advance_if(bool chosen) {
      position += chosen ? direction : 0;
      next += chosen ? interval : 0.0F;
    }
  };

  /// Wants every block that the segment passes. It is in blocks, counted from `origin`.
  template <class Want>
  VOXWELD_INLINE static void trace(const Vec3i& origin, const Vec3f& from, const Vec3f& to,
                                   Want& want) {
    Axis x(from.x, to.x);
    Axis y(from.y, to.y);
    Axis z(from.z, to.z);
    for (;;) {
      const Vec3i block{x.position, y.position, z.position};
      want(origin + block);
      if (same(block, {x.last, y.last, z.last})) return;
      const bool x_first = x.crossing() <= lesser(y.crossing(), z.crossing());
      const bool y_before_z = y.crossing() <= z.crossing();
      x.advance_if(x_first);
      y.advance_if(!x_first && y_before_z);
      z.advance_if(!x_first && !y_before_z);
    }
  }

  float truncation_;
  float ray_spacing_;
};

/// Requests carving for an existing block, if the frame sees through its centre or a corner.
VOXWELD_INLINE void request_carving(const BlockMap& map, const PlacedFrame& frame, int number,
                                    float truncation) {
  const Vec3i block = block_at(map.keys[number]);
  const Vec3f centre = frame.image_from_grid * (frame.pose.corner_of(block) + Vec3f{4, 4, 4});
  const Image<Reading>& readings = frame.images.readings;
  const Affine3f& m = frame.image_from_grid;
  const auto width = static_cast<float>(readings.cols);
  const auto height = static_cast<float>(readings.rows);
  const Vec3f reach = m.reach() * 4;
  const Vec3f low = centre - reach;
  const Vec3f high = centre + reach;
  if (lesser(lesser(high.x, high.y), high.z) < 0 || low.x > width * high.z ||
      low.y > height * high.z) {
    return;
  }

  bool seen_through = false;
  VOXWELD_UNROLL
  for (int probe = 0; probe < 9; ++probe) {
    const Vec3f offset = corner_offset(probe).as<float>() * 7 - Vec3f{3.5F, 3.5F, 3.5F};
    const Vec3f p = probe == 8 ? centre : centre + m.linear(offset);
    const float inverse_z = 1 / p.z;
    const float u = p.x * inverse_z;
    const float v = p.y * inverse_z;
    const bool inside = p.z > 0 && u >= 0 && v >= 0 && u < width && v < height;
    const Reading reading =
        at(readings, static_cast<int>(inside ? u : 0), static_cast<int>(inside ? v : 0));
    seen_through |= inside && sees_through(depth_of(reading), p.z, truncation);
  }
  if (seen_through) map.request(block, kCarveTask, false);
}

}  // namespace voxweld
