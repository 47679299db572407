// Finds the blocks that a frame changes. They depend on that frame alone, unless it carves.
#pragma once

#include "core/lanes.hpp"
#include "frame/ingest.hpp"
#include "map/block_map.hpp"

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

/// The sizes of the band round a surface, in metres.
struct Band {
  explicit Band(const Grid& grid)
      : truncation(static_cast<float>(grid.truncation)),
        ray_spacing(static_cast<float>(3 * grid.voxel_size)) {}

  float truncation;
  /// Rays this close together meet every block that has a voxel next to the surface.
  float ray_spacing;
};

/// Finds the blocks along the truncation band of a cell in each lane.
template <class Lanes>
class TraceBand {
  using Float = typename Lanes::Float;
  using Int = typename Lanes::Int;

 public:
  VOXWELD_INLINE TraceBand(const Band& band, const PlacedFrame& frame, int left, int cell_y)
      : band_(band),
        frame_(frame),
        cell_x_(columns_from<Lanes>(left, frame.images.readings.cols / kCellSide)),
        cell_y_(cell_y) {}

  /// Calls `want(blocks, mask)` with each of them, perhaps more than once.
  template <class Want>
  VOXWELD_INLINE void operator()(const Cells<Lanes>& cells, Want& want) const {
    // Positive floats order as their bits do.
    const Int far = splat<Int>(kit::numeric_limits<Reading>::max());
    Int nearest = far;
    Int farthest{};
    VOXWELD_GPU_UNROLL
    for (int i = 0; i < kCellPixels; ++i) {
      nearest = lesser(nearest, in_range(cells[i]) ? cells[i] : far);
      farthest = greater(farthest, in_range(cells[i]) ? cells[i] : Int{});
    }

    const auto front = depth_of<Float>(nearest);
    const auto back = depth_of<Float>(farthest);
    const Int one_surface = back - front < 2 * band_.truncation;
    Float from = front;
    Float to = one_surface ? back : front;
    Int going = farthest != 0;
    for (int surface = 0; surface < 2 && Lanes::any(going); ++surface) {
      trace_cell(greater(from - band_.truncation, Float{}), to + band_.truncation, going, want);
      going &= one_surface == 0;
      from = to = back;
    }
  }

 private:
  static constexpr float kMaxRaysPerSide = 32;

  template <class Want>
  VOXWELD_INLINE void trace_cell(Float from, Float to, Int going, Want& want) const {
    const Pinhole& camera = frame_.images.camera;
    const Float width = float{kCellSide} * to * greater(camera.inverse_fx, camera.inverse_fy);
    Int rays = splat<Int>(1);
    auto step = splat<Float>(float{kCellSide});
    if (const Int wide = going & (width >= band_.ray_spacing); Lanes::any(wide)) {
      const Float more = lesser(width / band_.ray_spacing, splat<Float>(kMaxRaysPerSide));
      rays += Lanes::to_int(wide ? more : Float{});
      step /= Lanes::to_float(rays);
    }
    const Float left = Lanes::to_float(cell_x_ * kCellSide);
    const auto top = static_cast<float>(cell_y_ * kCellSide);
    const Affine3f& grid_from_camera = frame_.pose.grid_from_camera;
    const auto in_blocks = [&](const Vec3<Float>& offset) {
      return (splat<Float>(grid_from_camera.origin) + offset) * splat<Float>(1.0F / kBlockSide);
    };
    for (int row = 0; Lanes::any(going & (row < rays)); ++row) {
      for (int column = 0;; ++column) {
        const Int casting = going & (greater(row, column) < rays);
        if (!Lanes::any(casting)) break;
        const Vec3<Float> ray =
            grid_from_camera.linear(camera.ray(left + (static_cast<float>(column) + 0.5F) * step,
                                               top + (static_cast<float>(row) + 0.5F) * step));
        trace(in_blocks(ray * from), in_blocks(ray * to), casting, want);
      }
    }
  }

  /// One axis of Amanatides and Woo's traversal, over a segment's parameter from 0 to 1.
  struct Axis {
    Int position, last, direction;
    Float next, interval;

    VOXWELD_INLINE Axis(Float from, Float to)
        : position(Lanes::floor(from)),
          last(Lanes::floor(to)),
          direction(last > position ? splat<Int>(1) : splat<Int>(-1)),
          interval(1.0F / greater(magnitude(to - from), splat<Float>(1e-9F))) {
      next = magnitude(Lanes::to_float(position + greater(direction, Int{})) - from) * interval;
    }
    VOXWELD_INLINE Float crossing() const {
      return position == last ? splat<Float>(kit::numeric_limits<float>::infinity()) : next;
    }
    VOXWELD_INLINE void advance_if(Int chosen) {
      position += chosen ? direction : Int{};
      next += chosen ? interval : Float{};
    }
  };

  /// Wants every block that the segment passes. It is in blocks, counted from the camera's.
  template <class Want>
  VOXWELD_INLINE void trace(const Vec3<Float>& from, const Vec3<Float>& to, Int going,
                            Want& want) const {
    const auto if_going = [&](Float value) { return going ? value : Float{}; };
    Axis x(if_going(from.x), if_going(to.x));
    Axis y(if_going(from.y), if_going(to.y));
    Axis z(if_going(from.z), if_going(to.z));
    for (;;) {
      want(splat<Int>(frame_.pose.origin_block) + Vec3<Int>{x.position, y.position, z.position},
           going);
      going &= ((x.position ^ x.last) | (y.position ^ y.last) | (z.position ^ z.last)) != 0;
      if (!Lanes::any(going)) return;
      const Int x_first = x.crossing() <= lesser(y.crossing(), z.crossing());
      const Int y_before_z = y.crossing() <= z.crossing();
      x.advance_if(x_first);
      y.advance_if((x_first == 0) & y_before_z);
      z.advance_if((x_first | y_before_z) == 0);
    }
  }

  const Band& band_;
  const PlacedFrame& frame_;
  Int cell_x_;
  int cell_y_;
};

/// Ingests the cells of a frame whose pose is known, and traces their band. It and TraceIngested
/// are jobs for an executor's request_blocks().
struct IngestAndTrace {
  IngestDepth ingest;
  Band band;
  PlacedFrame frame;
  PlacedFrame* frame_for_update;

  template <class Lanes, class Want>
  VOXWELD_INLINE Word64 run(int left, int y, Want& want) const {
    if (left == 0 && y == 0) *frame_for_update = frame;
    Cells<Lanes> cells;
    const Word64 counts = ingest.run(left, y, cells);
    TraceBand<Lanes>(band, frame, left, y)(cells, want);
    return counts;
  }
};

/// Traces the band of cells that are already ingested. A frame without readings has none.
struct TraceIngested {
  Band band;
  const PlacedFrame* frame;

  template <class Lanes, class Want>
  VOXWELD_INLINE Word64 run(int left, int y, Want& want) const {
    if (frame->images.readings.data == nullptr) return 0;
    Cells<Lanes> cells;
    cells.read(frame->images.readings, left, y);
    TraceBand<Lanes>(band, *frame, left, y)(cells, want);
    return 0;
  }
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
