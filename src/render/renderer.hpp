// The stages of a raycast: bound the rays, then cast them.
#pragma once

#include "device/scratch.hpp"
#include "map/voxel_map.hpp"
#include "render/views.hpp"

namespace voxweld {

/// Serves every map of its executor. Results stay in the executor's memory.
template <Executor E>
class Renderer {
 public:
  explicit Renderer(E& executor) : executor_(executor) {}

  Rendering render(VoxelMap<E>& map, const Pinhole& camera, int width, int height,
                   const Affine3d& world_from_camera) {
    const std::size_t pixels = static_cast<std::size_t>(width) * static_cast<std::size_t>(height);
    const auto depths = executor_.template temporary<float>(pixels);
    const auto normals = executor_.template temporary<Point>(pixels);
    const auto colors =
        executor_.template temporary<Color>(map.store.view().has_color ? pixels : 0);
    const RayCamera view = bound(map, camera, width, height, world_from_camera,
                                 static_cast<float>(kMaxRangeVoxels * map.grid.voxel_size));
    cast_rays(executor_, RenderView{view, dense_image(depths.data(), width, height),
                                    dense_image(as_vectors(normals.data()), width, height),
                                    dense_image(as_vectors(colors.data()), width, height)});
    return {width, height, depths, normals, colors};
  }

  /// Fills the level's samples.
  void sample(VoxelMap<E>& map, const Level& level, const Affine3d& world_from_camera,
              float max_depth, bool with_color) {
    const Image<Sample>& samples = level.samples;
    const RayCamera view =
        bound(map, level.camera, samples.cols, samples.rows, world_from_camera, max_depth);
    cast_rays(executor_, SampleMap{view, samples, with_color});
  }

 private:
  RayCamera bound(VoxelMap<E>& map, const Pinhole& camera, int width, int height,
                  const Affine3d& world_from_camera, float max_depth) {
    const BlockIndex index = map.index();
    if (++views_ == 0) {
      tiles_ = {};
      ++views_;
    }
    RayCamera view{map.store.view(),
                   GridPose::from(world_from_camera, map.grid),
                   camera,
                   tiles_.get(executor_, ceil_div(width, kTileSide), ceil_div(height, kTileSide)),
                   max_depth,
                   static_cast<float>(map.grid.truncation / map.grid.voxel_size),
                   views_};
    if constexpr (requires { executor_.instruction_set(); }) view.close = map.close_voxels();
    visit_blocks(executor_, index, BoundRays{view});
    return view;
  }

  E& executor_;
  ScratchImage<TileRange> tiles_;
  std::uint32_t views_ = 0;
};

}  // namespace voxweld
