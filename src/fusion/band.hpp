// Finds the blocks in a frame's truncation band. They depend on that frame alone.
#pragma once

#include "core/lanes.hpp"
#include "fusion/placed_frame.hpp"

namespace voxweld {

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

  /// Calls `want(block)` with each of them, perhaps more than once.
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
    const Int has_surface = farthest != 0;
    for (int surface = want.first_half(); surface <= want.last_half(); ++surface) {
      const Int going = surface == 0 ? has_surface : has_surface & (one_surface == 0);
      if (!Lanes::any(going)) return;
      const Float from = surface == 0 ? front : back;
      const Float to = one_surface ? back : from;
      trace_cell(greater(from - band_.truncation, Float{}), to + band_.truncation, going, want);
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
          interval(reciprocal(greater(magnitude(to - from), splat<Float>(1e-9F)))) {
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
      Lanes::for_each_distinct(
          splat<Int>(frame_.pose.origin_block) + Vec3<Int>{x.position, y.position, z.position},
          going, [&](const Vec3i& block, Int /*lanes*/) { want(block); });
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

/// Raises `*farthest`, unless that is null, to the bits of the cells' greatest depth.
template <class Lanes>
VOXWELD_INLINE void note_farthest(const Cells<Lanes>& cells, std::uint32_t* farthest) {
  if (farthest == nullptr) return;
  auto readings = cells[0];
  VOXWELD_GPU_UNROLL
  for (int i = 1; i < kCellPixels; ++i) readings = greater(readings, cells[i]);
  Reading most = 0;
  for (int i = 0; i < Lanes::kCount; ++i) most = greater(most, Lanes::lane(readings, i));
  const auto bits = static_cast<std::uint32_t>(most);
  if (atomic_peek(*farthest) < bits) atomic_raise(*farthest, bits);
}

/// Ingests the cells of a frame whose pose is known, and traces their band. It and TraceIngested
/// are jobs for a BlockRequester.
struct IngestAndTrace {
  IngestDepth ingest;
  Band band;
  PlacedFrame frame;
  PlacedFrame* frame_for_update;
  std::uint32_t* farthest;

  template <class Lanes, class Want>
  VOXWELD_INLINE Word64 run(int left, int y, Want& want) const {
    if (left == 0 && y == 0) *frame_for_update = frame;
    Cells<Lanes> cells;
    const Word64 counts = ingest.run(left, y, cells);
    note_farthest(cells, farthest);
    TraceBand<Lanes>(band, frame, left, y)(cells, want);
    return counts;
  }
};

/// Traces the band of cells that are already ingested. A frame without readings has none.
struct TraceIngested {
  Band band;
  const PlacedFrame* frame;
  std::uint32_t* farthest;

  template <class Lanes, class Want>
  VOXWELD_INLINE Word64 run(int left, int y, Want& want) const {
    if (frame->images.readings.data == nullptr) return 0;
    Cells<Lanes> cells;
    cells.read(frame->images.readings, left, y);
    note_farthest(cells, farthest);
    TraceBand<Lanes>(band, *frame, left, y)(cells, want);
    return 0;
  }
};

}  // namespace voxweld
