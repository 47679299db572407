// What a LiDAR's beams see of the occupancy grid.
#pragma once

#include "fields/occupancy.hpp"
#include "fusion/beams.hpp"

namespace voxweld {

/// Amanatides and Woo's traversal. Calls `visit(cell)` for the unit cells on a segment, in order,
/// until that returns false.
template <class Visit>
VOXWELD_INLINE void walk_cells(const Vec3f& from, const Vec3f& to, Visit visit) {
  struct Axis {
    int position, last;
    float next, interval;

    VOXWELD_INLINE Axis(float start, float end)
        : position(floor_to_int(start)),
          last(floor_to_int(end)),
          next(kit::numeric_limits<float>::infinity()),
          interval(1 / greater(magnitude(end - start), 1e-9F)) {
      const int face = position + (last > position ? 1 : 0);
      if (position != last) next = magnitude(static_cast<float>(face) - start) * interval;
    }
    VOXWELD_INLINE void advance() {
      position += last > position ? 1 : -1;
      next = position != last ? next + interval : kit::numeric_limits<float>::infinity();
    }
  };
  Axis x(from.x, to.x);
  Axis y(from.y, to.y);
  Axis z(from.z, to.z);
  while (visit(Vec3i{x.position, y.position, z.position}) &&
         (x.position != x.last || y.position != y.last || z.position != z.last)) {
    if (x.next <= lesser(y.next, z.next)) {
      x.advance();
    } else if (y.next <= z.next) {
      y.advance();
    } else {
      z.advance();
    }
  }
}

struct RequestCrossedBlocks {
  std::uint32_t count;
  PlacedBeams beams;
  BlockMap map;
  bool create;

  VOXWELD_INLINE void operator()(std::uint32_t index) const {
    if (!beams.has(index)) return;
    constexpr float kScale = 1.0F / kBlockSide;
    walk_cells(beams.sensor() * kScale, beams.end(index) * kScale, [&](const Vec3i& block) {
      map.request(beams.pose.origin_block + block, 1, create);
      return true;
    });
  }
};

struct MarkBeams {
  std::uint32_t count;
  PlacedBeams beams;
  BlockMap map;

  VOXWELD_INLINE void operator()(std::uint32_t index) const {
    if (!beams.has(index)) return;
    const Vec3i first_cell = beams.pose.origin_block * kBlockSide;
    const Vec3f end = beams.end(index);
    const Vec3f normal = beams.normals[index];
    // A grazing beam is in the cells of its surface long before it ends, and must not clear them.
    constexpr float kNoiseCells = 0.25F;
    const float reach =
        (magnitude(normal.x) + magnitude(normal.y) + magnitude(normal.z)) / 2 + kNoiseCells;
    CellMarker mark(map);
    walk_cells(beams.sensor(), end, [&](const Vec3i& cell) {
      if (dot(normal, cell.as<float>() + Vec3f{0.5F, 0.5F, 0.5F} - end) <= reach) return false;
      mark(first_cell + cell, kCrossedMark);
      return true;
    });
    mark(first_cell + floor_to_int(end), kHitMark);
  }
};

}  // namespace voxweld
