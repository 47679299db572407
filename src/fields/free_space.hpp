// The occupancy grid, and the order of its stages.
#pragma once

#include <algorithm>
#include <bit>
#include <variant>

#include "device/scratch.hpp"
#include "fields/beam_sight.hpp"
#include "fields/frame_sight.hpp"
#include "frame/intake.hpp"
#include "map/voxel_map.hpp"

namespace voxweld {

/// A frame or a scan goes in by two steps. The first takes all the memory and changes no cell, so
/// the surface can be fused between them, and neither map gets what the other has no room for.
template <Executor E>
class FreeSpace {
 public:
  FreeSpace(E& executor, double cell_size, MemoryCap& cap)
      : cells(executor, {cell_size, cell_size}, kFirstBlocks, cap), executor_(executor) {}

  void prepare(const Images& images, const Affine3d& world_from_camera, Change change) {
    abandon();
    const Image<Reading>& readings = images.readings;
    const int columns = ceil_div(readings.cols, kDepthTileSide);
    const int rows = ceil_div(readings.rows, kDepthTileSide);
    const auto depths = executor_.template temporary<std::uint32_t>(columns * rows + 1);
    const auto tiles = dense_image(depths.data() + 1, columns, rows);
    executor_.zero(depths.data(), depths.size());
    executor_.for_each(
        over_cells(executor_, readings, FindFarthest{readings, tiles, depths.data()}));
    std::uint32_t range = 0;
    executor_.download(&range, depths.data(), 1);
    if (range == 0) return;

    const auto cell_size = static_cast<float>(cells.grid.voxel_size);
    const FrameInCells view{
        PlacedFrame::from(images, GridPose::from(world_from_camera, cells.grid)), cell_size,
        std::min(bits_as<float>(range), kMaxRangeCells * cell_size)};
    const auto [low, size] = blocks_round(view);
    prepared_ = view;
    pass_ = cells.store.request([&, low = low, size = size](const BlockMap& map) {
      return RequestSeenBlocks{static_cast<std::uint32_t>(size.x * size.y * size.z),
                               view,
                               tiles,
                               low,
                               size,
                               map,
                               change != Change::remove};
    });
    // It grows seldom, since that stalls a GPU.
    corners_.get(executor_, kBlockCorners, static_cast<int>(std::bit_ceil(pass_.pending)));
  }

  void prepare(PlacedBeams beams, const Affine3d& world_from_sensor, Change change) {
    abandon();
    beams.pose = GridPose::from(world_from_sensor, cells.grid);
    prepared_ = beams;
    pass_ = cells.store.request([&](const BlockMap& map) {
      return RequestCrossedBlocks{beams.count, beams, map, change != Change::remove};
    });
  }

  /// Counts what was prepared, whose readings must still be there.
  void finish(Change change) {
    const BlockMap map = cells.store.view();
    const auto blocks = static_cast<int>(pass_.pending);
    std::int32_t* corners = nullptr;
    if (const auto* const view = std::get_if<FrameInCells>(&prepared_)) {
      corners = corners_.get(executor_, kBlockCorners, blocks).data;
      const Image<Reading>& readings = view->frame.images.readings;
      executor_.for_each(
          Both(executor_.in_lanes(readings.cols, ceil_div(readings.rows, MarkReadings::kStripRows),
                                  MarkReadings{*view, map, change == Change::add_and_carve}),
               executor_.in_lanes(kBlockCorners, blocks, SeeCorners{*view, map, corners})));
    } else if (const auto* const beams = std::get_if<PlacedBeams>(&prepared_)) {
      executor_.for_each(MarkBeams{beams->count, *beams, map});
    } else {
      return;
    }
    executor_.for_each(executor_.in_lanes(kBlockVoxels, blocks, CountViews{map, corners, change}));
    executor_.end_stage("free space");
    executor_.wait();
    prepared_ = std::monostate();
    if (change == Change::remove) {
      cells.free_unobserved(pass_);
    } else {
      cells.note_weight(kClearWeight);
    }
  }

  /// Forgets what was prepared and not finished. The blocks that it added stay, empty.
  void abandon() {
    if (std::exchange(prepared_, std::monostate()).index() != 0) cells.store.abandon_pass();
  }

  VoxelMap<E> cells;

 private:
  static constexpr std::size_t kFirstBlocks = 512;
  /// A frame sees no farther along any axis, which bounds the search for its blocks.
  static constexpr float kMaxRangeCells = 2048;

  /// The lowest block of a box that holds the frustum, and the box's size.
  static std::pair<Vec3i, Vec3i> blocks_round(const FrameInCells& view) {
    const auto& [images, pose, image_from_grid] = view.frame;
    Vec3f low = pose.grid_from_camera.origin;
    Vec3f high = low;
    for (int i = 0; i < 4; ++i) {
      const Vec3f ray = images.camera.ray(static_cast<float>(i % 2 * images.readings.cols),
                                          static_cast<float>((i >> 1) * images.readings.rows));
      const Vec3f corner = pose.grid_from_camera * (ray * view.range);
      low = each_lesser(low, corner);
      high = each_greater(high, corner);
    }
    constexpr Vec3f kLimit{kMaxRangeCells, kMaxRangeCells, kMaxRangeCells};
    const Vec3i first = block_of(floor_to_int(each_greater(low - Vec3f{1, 1, 1}, kLimit * -1)));
    const Vec3i last = block_of(floor_to_int(each_lesser(high + Vec3f{1, 1, 1}, kLimit)));
    return {pose.origin_block + first, last - first + Vec3i{1, 1, 1}};
  }

  E& executor_;
  std::variant<std::monostate, FrameInCells, PlacedBeams> prepared_;
  PassCounters pass_{};
  ScratchImage<std::int32_t> corners_;
};

}  // namespace voxweld
