// Finds the depths between which rays need to search.
#pragma once

#include "core/camera.hpp"
#include "map/close_voxels.hpp"
#include "map/visible.hpp"

namespace voxweld {

inline constexpr int kTileSide = 4;

/// The depths between which a tile of pixels can meet a block. Both are kept so that they only
/// rise. Their high halves number the view that wrote them, so no view has to clear them.
struct alignas(16) TileRange {
  Word64 inverted_near_bits;
  Word64 far_bits;
};

struct RayCamera {
  BlockMap map;
  GridPose pose;
  Pinhole camera;
  Image<TileRange> tiles;
  float max_depth;
  float truncation_voxels;
  /// Above that of any earlier view with these tiles.
  std::uint32_t number;
  CloseVoxels close{};
};

/// A visitor of the blocks in view. It widens the ranges of the tiles that one covers.
struct BoundRays {
  RayCamera view;

  VOXWELD_INLINE Frustum frustum() const {
    return {view.pose, view.camera, view.tiles.cols * kTileSide, view.tiles.rows * kTileSide,
            view.max_depth};
  }

  VOXWELD_INLINE void operator()(const Vec3i& block) const {
    const Affine3f& m = view.pose.camera_from_grid;
    const Vec3f centre = m * (view.pose.corner_of(block) + Vec3f{4, 4, 4});
    const Vec3f reach = m.reach() * 4;
    const Vec3f low = centre - reach;
    const Vec3f high = centre + reach;
    if (high.z <= 0 || low.z >= view.max_depth) return;

    const float near = greater(low.z, 1e-3F * reach.z);
    const float inverse_near = quick_divide(1, near);
    const float inverse_far = quick_divide(1, high.z);
    const auto first_tile = [&](float side, float focal, float middle, int tiles) {
      const float pixel = side * (side < 0 ? inverse_near : inverse_far) * focal + middle;
      return floor_to_int(clamped(pixel * (1.0F / kTileSide), 0.0F, static_cast<float>(tiles)));
    };
    const auto last_tile = [&](float side, float focal, float middle, int tiles) {
      const float pixel = side * (side > 0 ? inverse_near : inverse_far) * focal + middle;
      return floor_to_int(
          clamped(pixel * (1.0F / kTileSide), -1.0F, static_cast<float>(tiles - 1)));
    };
    const Pinhole& camera = view.camera;
    const int left = first_tile(low.x, camera.fx, camera.cx, view.tiles.cols);
    const int right = last_tile(high.x, camera.fx, camera.cx, view.tiles.cols);
    const int top = first_tile(low.y, camera.fy, camera.cy, view.tiles.rows);
    const int bottom = last_tile(high.y, camera.fy, camera.cy, view.tiles.rows);
    const Word64 stamp = Word64{view.number} << 32;
    for (int y = top; y <= bottom && left <= right; ++y) {
      for (int x = left; x <= right; ++x) {
        TileRange& tile = at(view.tiles, x, y);
        atomic_raise(tile.inverted_near_bits, stamp | ~bits_as<std::uint32_t>(near));
        atomic_raise(tile.far_bits, stamp | bits_as<std::uint32_t>(high.z));
      }
    }
  }
};

}  // namespace voxweld
