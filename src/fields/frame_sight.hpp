// What a depth frame sees of the occupancy grid. A cell that holds a reading is hit. Any other in
// view is clear if the frame sees past all of its corners, so one that straddles a surface or the
// edge of a shadow gets no vote.
//
// All of it follows from the readings and the pose, by correctly rounded operations.
#pragma once

#include "fields/occupancy.hpp"
#include "fusion/placed_frame.hpp"

namespace voxweld {

inline constexpr int kDepthTileSide = 16;

/// Over the cells of the readings. Positive floats order as their bits do.
struct FindFarthest {
  Image<Reading> readings;
  Image<std::uint32_t> tiles;  ///< The greatest depth in each.
  std::uint32_t* range;        ///< The greatest depth within the depth range.

  template <class Lanes>
  VOXWELD_INLINE void run(int left, int cell_y) const {
    using Int = typename Lanes::Int;
    Cells<Lanes> cells;
    cells.read(readings, left, cell_y);
    Int any{};
    Int kept{};
    VOXWELD_UNROLL
    for (int i = 0; i < kCellPixels; ++i) {
      any = greater(any, cells[i]);
      kept = greater(kept, in_range(cells[i]) ? cells[i] : Int{});
    }
    constexpr int kCellsInTile = kDepthTileSide / kCellSide;
    constexpr int kGroup = Lanes::kCount < kCellsInTile ? 1 : kCellsInTile;
    Reading most_kept = 0;
    for (int first = 0; first < Lanes::kCount && (left + first) * kCellSide < readings.cols;
         first += kGroup) {
      Reading most = 0;
      for (int lane = first; lane < first + kGroup; ++lane) {
        most = greater(most, Lanes::lane(any, lane));
        most_kept = greater(most_kept, Lanes::lane(kept, lane));
      }
      raise(at(tiles, (left + first) / kCellsInTile, cell_y / kCellsInTile), most);
    }
    raise(*range, most_kept);
  }

  VOXWELD_INLINE static void raise(std::uint32_t& most, Reading reading) {
    const auto depth = static_cast<std::uint32_t>(reading & kDepthBits);
    if (atomic_peek(most) < depth) atomic_raise(most, depth);
  }
};

/// A frame in the occupancy grid.
struct FrameInCells {
  PlacedFrame frame;
  float cell_size;
  /// Nothing deeper is seen.
  float range;

  static constexpr int kOutOfView = 31;
  static constexpr int kHidden = 32;

  /// A bit for each side of the frustum that (u z, v z, z) lies beyond.
  template <class Lanes = OneLane, class Float>
  VOXWELD_INLINE auto sides_passed(const Vec3<Float>& p) const {
    using Int = typename Lanes::Int;
    const Image<Reading>& readings = frame.images.readings;
    const auto bit = [](auto is_set, int value) { return is_set ? splat<Int>(value) : Int{}; };
    return bit(p.x < 0.0F, 1) | bit(p.x >= p.z * static_cast<float>(readings.cols), 2) |
           bit(p.y < 0.0F, 4) | bit(p.y >= p.z * static_cast<float>(readings.rows), 8) |
           bit(p.z <= 0.0F, 16);
  }

  /// The same, with kHidden unless the frame sees past the point.
  template <class Lanes, class Float>
  VOXWELD_INLINE auto sight_of(const Vec3<Float>& p) const {
    using Int = typename Lanes::Int;
    // A floor at the image's edge goes on towards the camera, just outside the view, for so long.
    constexpr float kEdgeMarginCells = 20;
    const Image<Reading>& readings = frame.images.readings;
    const Int sides = sides_passed<Lanes>(p);
    const Float inverse_z = 1.0F / greater(p.z, splat<Float>(1e-20F));
    // The last columns and rows may be padding.
    const auto pixel = [&](Float scaled, int size) {
      const auto last = splat<Float>(static_cast<float>(greater(size - kCellSide - 1, 0)));
      const Float most = sides == 0 ? splat<Float>(static_cast<float>(size - 2)) : last;
      return Lanes::to_int(clamped(scaled * inverse_z - 0.5F, Float{}, most));
    };
    const Int x = pixel(p.x, readings.cols);
    const Int y = pixel(p.y, readings.rows);
    // The nearest of the four pixels round it, since a floor may fall by cells from one to the
    // next. Less 1, no reading is the farthest.
    constexpr int kNoSign = kit::numeric_limits<Reading>::max();
    auto nearest = splat<Int>(kNoSign);
    VOXWELD_UNROLL
    for (int row = 0; row < 2; ++row) {
      struct Neighbours {
        Reading readings[2];
      };
      const Int first = (y + row) * static_cast<int>(readings.step / sizeof(Reading)) + x;
      const auto [left, right] = Lanes::load_each([&](int i) {
        return reinterpret_cast<const Neighbours*>(readings.data + Lanes::lane(first, i));
      });
      nearest = lesser(nearest, lesser((left - 1) & kNoSign, (right - 1) & kNoSign));
    }
    const Float depth =
        lesser(depth_of<Float>(nearest == kNoSign ? Int{} : nearest), splat<Float>(range));
    const Float needed = sides == 0 ? p.z : p.z + kEdgeMarginCells * cell_size;
    return sides | (((needed < depth) | (p.z <= 0.0F)) != 0 ? Int{} : splat<Int>(kHidden));
  }
};

/// Over a box of blocks. Requests those that the frame may see into.
struct RequestSeenBlocks {
  std::uint32_t count;
  FrameInCells view;
  Image<std::uint32_t> tiles;
  Vec3i low, size;
  BlockMap map;
  bool create;

  VOXWELD_INLINE void operator()(std::uint32_t index) const {
    const auto i = static_cast<int>(index);
    const Vec3i block = low + Vec3i{i % size.x, i / size.x % size.y, i / size.x / size.y};
    if (may_see(block)) map.request(block, 1, create);
  }

  VOXWELD_INLINE bool may_see(const Vec3i& block) const {
    constexpr float kFar = kit::numeric_limits<float>::infinity();
    Vec3f corners[8];
    int sides = FrameInCells::kOutOfView;
    float nearest = kFar;
    for (int i = 0; i < 8; ++i) {
      corners[i] = view.frame.image_from_grid * view.frame.pose.corner_of(block + corner_offset(i));
      sides &= view.sides_passed(corners[i]);
      nearest = lesser(nearest, corners[i].z);
    }
    // Rounding must not cost a reading on the block's face its cell.
    nearest -= view.cell_size / 8;
    if (sides != 0 || nearest > view.range) return false;
    if (nearest <= 0) return true;

    float left = kFar, right = -kFar, top = kFar, bottom = -kFar;
    for (const Vec3f& corner : corners) {
      left = lesser(left, corner.x / corner.z);
      right = greater(right, corner.x / corner.z);
      top = lesser(top, corner.y / corner.z);
      bottom = greater(bottom, corner.y / corner.z);
    }
    const auto tile = [](float pixel, int tile_count) {
      return static_cast<int>(
          clamped(pixel / kDepthTileSide, 0.0F, static_cast<float>(tile_count - 1)));
    };
    for (int y = tile(top - 1, tiles.rows); y <= tile(bottom + 1, tiles.rows); ++y) {
      for (int x = tile(left - 1, tiles.cols); x <= tile(right + 1, tiles.cols); ++x) {
        if (bits_as<float>(at(tiles, x, y)) > nearest) return true;
      }
    }
    return false;
  }
};

/// Over the columns of the readings, and strips of their rows.
struct MarkReadings {
  static constexpr int kStripRows = 8;

  FrameInCells view;
  BlockMap map;
  /// What the tracker has masked is in the way too, but only carving would fade its trail.
  bool marks_masked;

  template <class Lanes>
  VOXWELD_INLINE void run(int left, int strip) const {
    using Float = typename Lanes::Float;
    using Int = typename Lanes::Int;
    const Image<Reading>& readings = view.frame.images.readings;
    const GridPose& pose = view.frame.pose;
    const Int x = columns_from<Lanes>(left, readings.cols);
    CellMarker mark(map);
    Vec3<Int> marked{splat<Int>(kit::numeric_limits<int>::min()), Int{}, Int{}};
    for (int y = strip * kStripRows; y < lesser((strip + 1) * kStripRows, readings.rows); ++y) {
      const Int reading = left + Lanes::kCount <= readings.cols
                              ? Lanes::generate([&](int i) { return readings.ptr(y)[left + i]; })
                              : gather_pixels<Lanes>(readings, x, splat<Int>(y));
      const Int is_hit = ((reading & (marks_masked ? kDepthBits : kWeightBits)) != 0) &
                         (depth_of<Float>(reading) <= view.range);
      const Float depth = is_hit != 0 ? depth_of<Float>(reading) : Float{};
      const Vec3<Int> cells =
          each(pose.grid_from_camera *
                   (view.frame.images.camera.pixel_ray<Lanes>(x, splat<Int>(y)) * depth),
               Lanes::floor);
      const Int is_new =
          is_hit & (((cells.x ^ marked.x) | (cells.y ^ marked.y) | (cells.z ^ marked.z)) != 0);
      if (!Lanes::any(is_new)) continue;
      Lanes::for_each_distinct(cells, is_new, [&](const Vec3i& cell, Int lanes) {
        const auto has_sound_reading = [&] {
          for (std::uint32_t open = Lanes::bits(lanes & is_hit); open != 0; open &= open - 1) {
            const int lane = lowest_bit(open);
            if (!is_stray(Lanes::lane(x, lane), y, Lanes::lane(depth, lane))) return true;
          }
          return false;
        };
        if (!mark(pose.origin_block * kBlockSide + cell, kHitMark, has_sound_reading)) return;
        marked = {lanes ? cells.x : marked.x, lanes ? cells.y : marked.y,
                  lanes ? cells.z : marked.z};
      });
    }
  }

  /// Whether a reading stands alone, or hangs between an outline and what lies behind it.
  VOXWELD_INLINE bool is_stray(int x, int y, float depth) const {
    // Depth rises by so many pixels' widths only where the rays are within 7 degrees of a surface.
    constexpr float kMostSlope = 8;
    const Images& images = view.frame.images;
    const float step = kMostSlope * depth * images.camera.inverse_fx;
    const float near = greater(step, view.cell_size);
    const auto rise = [&](int dx, int dy) {
      const Reading next =
          contains(images.readings, x + dx, y + dy) ? at(images.readings, x + dx, y + dy) : 0;
      return next != 0 ? depth_of(next) - depth : kit::numeric_limits<float>::quiet_NaN();
    };
    bool has_neighbour = false;
    for (int dy = 0; dy < 2; ++dy) {
      const float before = rise(dy - 1, -dy);
      const float after = rise(1 - dy, dy);
      if ((before < -step && after > step) || (before > step && after < -step)) return true;
      has_neighbour |= magnitude(before) <= near || magnitude(after) <= near;
    }
    // A wire may run aslant.
    for (int i = 0; i < 4 && !has_neighbour; ++i)
      has_neighbour = magnitude(rise(2 * (i & 1) - 1, (i & 2) - 1)) <= near;
    return !has_neighbour;
  }
};

inline constexpr int kCornerSide = kBlockSide + 1;
/// The corners of a block's cells, by z, y, x, padded to whole packs.
inline constexpr int kBlockCorners = 736;

/// Over the corners of the pending blocks.
struct SeeCorners {
  FrameInCells view;
  BlockMap map;
  std::int32_t* sights;

  template <class Lanes>
  VOXWELD_INLINE void run(int first, int pending) const {
    using Float = typename Lanes::Float;
    using Int = typename Lanes::Int;
    const Int index = Lanes::iota() + first;
    const Int row = index / kCornerSide;
    const Vec3<Int> corner{index - row * kCornerSide, row % kCornerSide, row / kCornerSide};
    const Vec3f start = view.frame.pose.corner_of(block_at(map.slots[map.pending[pending]].key));
    const Int sight = view.sight_of<Lanes>(view.frame.image_from_grid *
                                           (splat<Float>(start) + each(corner, Lanes::to_float)));
    memcpy(sights + static_cast<std::size_t>(pending) * kBlockCorners + first, &sight,
           sizeof sight);
  }
};

/// Over the cells of the pending blocks. Without `sights`, only marks count.
struct CountViews {
  BlockMap map;
  const std::int32_t* sights;
  Change change;

  template <class Lanes>
  VOXWELD_INLINE void run(int first, int pending) const {
    using Int = typename Lanes::Int;
    Int seen{};
    if (sights != nullptr) {
      const Vec3i cell = voxel_in_block(first);
      const std::int32_t* const corners = sights +
                                          static_cast<std::size_t>(pending) * kBlockCorners +
                                          cell.x + kCornerSide * (cell.y + kCornerSide * cell.z);
      auto all = splat<Int>(FrameInCells::kOutOfView);
      Int some{};
      VOXWELD_UNROLL
      for (int i = 0; i < 8; ++i) {
        const Vec3i offset = corner_offset(i);
        const std::int32_t* const own =
            corners + offset.x + kCornerSide * (offset.y + kCornerSide * offset.z);
        const Int sight =
            Lanes::generate([own](int lane) { return own[lane + lane / kBlockSide]; });
        all &= sight;
        some |= sight;
      }
      seen = some == 0 ? splat<Int>(kClearWeight) : splat<Int>(1);
      seen = (all | (some & FrameInCells::kHidden)) == 0 ? seen : Int{};
    }
    Slot& slot = map.slots[map.pending[pending]];
    count_views<Lanes>(map.voxels(slot.block) + first, seen, change);
    if (first == 0) slot.tasks = 0;
  }
};

}  // namespace voxweld
