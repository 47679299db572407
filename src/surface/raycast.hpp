// Finds the surface along a camera's rays.
#pragma once

#include "core/camera.hpp"
#include "core/image.hpp"
#include "surface/field.hpp"

namespace voxweld {

inline constexpr int kTileSide = 4;

/// The depths between which a tile of pixels can meet a block. Both are kept so that they only
/// rise, and zeros mean no block.
struct alignas(8) TileRange {
  std::uint32_t inverted_near_bits;
  std::uint32_t far_bits;
};

struct RayCamera {
  BlockMap map;
  GridPose pose;
  Pinhole camera;
  Image<TileRange> tiles;
  float max_depth;
  float truncation_voxels;
};

/// Widens the ranges of the tiles that one block covers.
struct BoundRays {
  std::uint32_t count;
  RayCamera view;

  VOXWELD_INLINE void operator()(std::uint32_t number) const {
    const Affine3f& m = view.pose.camera_from_grid;
    const Vec3f centre =
        m * (view.pose.corner_of(block_at(view.map.keys[number])) + Vec3f{4, 4, 4});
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
    for (int y = top; y <= bottom && left <= right; ++y) {
      for (int x = left; x <= right; ++x) {
        TileRange& tile = at(view.tiles, x, y);
        atomic_raise(tile.inverted_near_bits, ~bits_as<std::uint32_t>(near));
        atomic_raise(tile.far_bits, bits_as<std::uint32_t>(high.z));
      }
    }
  }
};

/// One pixel's ray. It passes through surfaces that face away from it.
class Ray {
 public:
  VOXWELD_INLINE Ray(const RayCamera& view, int x, int y)
      : field(view.map, view.pose.origin_block),
        view_(view),
        origin_(view.pose.grid_from_camera.origin),
        range_(at(view.tiles, x / kTileSide, y / kTileSide)) {
    const Vec3f per_metre = view.pose.grid_from_camera.linear(view.camera.pixel_ray(x, y));
    depth_per_voxel_ = quick_inverse_root(dot(per_metre, per_metre));
    direction_ = per_metre * depth_per_voxel_;
  }

  /// The surface's depth, or 0. After a hit, `field` surrounds the point.
  VOXWELD_INLINE float cast() {
    if (range_.far_bits == 0) return 0;
    float along = quick_divide(bits_as<float>(~range_.inverted_near_bits), depth_per_voxel_);
    const float end =
        quick_divide(lesser(bits_as<float>(range_.far_bits), view_.max_depth), depth_per_voxel_);
    bool inside = false;
    while (along < end) {
      // Rays that share a warp all finish marching before any of them refines.
      float estimate = 0;
      if (!march(along, end, inside, estimate)) return 0;
      if (refine(estimate)) return estimate * depth_per_voxel_;
    }
    return 0;
  }

  FieldReader field;

 private:
  /// Advances, by nearest voxels, to just past the next entry into a surface.
  VOXWELD_INLINE bool march(float& along, float end, bool& inside, float& estimate) {
    const float blind_step = greater(0.5F * view_.truncation_voxels, 1.0F);
    float before = -1;  // The last sample's distance, if that was observed free space.
    float step = 0;
    while (along < end) {
      const Vec3f point = origin_ + direction_ * along;
      const Vec3i position = floor_to_int(point);
      const int block = field.find(block_of(position));
      const Voxel voxel =
          block != kNoBlock ? view_.map.voxels(block)[index_in_block(position)] : Voxel{};
      if (voxel.weight == 0) {
        along += block == kNoBlock ? to_next_block(point, position) : blind_step;
        before = -1;
        inside = false;
        continue;
      }
      const float distance = distance_of(voxel) * view_.truncation_voxels;
      const bool entered = distance < 0 && !inside;
      inside = distance < 0;
      if (entered) {
        estimate =
            along + (before >= 0 ? quick_divide(step * distance, before - distance) : distance);
        along += 1;
        return true;
      }
      before = distance;
      step = greater(0.8F * fabsf(distance), 1.0F);
      along += step;
    }
    return false;
  }

  VOXWELD_INLINE float to_next_block(const Vec3f& point, const Vec3i& voxel) const {
    const auto to_face = [](float from, int index, float direction) {
      const auto face = static_cast<float>((index & ~7) + (direction > 0 ? kBlockSide : 0));
      return fabsf(direction) > 1e-6F ? quick_divide(face - from, direction) : 2.0F * kBlockSide;
    };
    return lesser(lesser(to_face(point.x, voxel.x, direction_.x),
                         to_face(point.y, voxel.y, direction_.y)),
                  to_face(point.z, voxel.z, direction_.z)) +
           0.1F;
  }

  /// Newton's method on the trilinear field. False unless it finds a surface that faces the ray.
  VOXWELD_INLINE bool refine(float& along) {
    constexpr int kMaxSteps = 3;
    constexpr float kCloseEnoughVoxels = 0.4F;
    constexpr float kMaxStepVoxels = 2;
    for (int i = 0; i < kMaxSteps; ++i) {
      if (!field.surround(origin_ + direction_ * along)) return false;
      const FieldReader::Slope slope = field.slope();
      const float descent = -dot(slope.gradient, direction_);
      if (!(descent > 1e-4F)) return false;
      const float step = quick_divide(slope.distance, descent);
      along += clamped(step, -kMaxStepVoxels, kMaxStepVoxels);
      if (fabsf(step) < (i + 1 < kMaxSteps ? kCloseEnoughVoxels : kMaxStepVoxels)) return along > 0;
    }
    return false;
  }

  const RayCamera& view_;
  Vec3f origin_;
  Vec3f direction_{};
  float depth_per_voxel_;
  TileRange range_;
};

/// Volume::raycast for one pixel.
struct RenderPixel {
  RayCamera view;
  Image<float> depths;
  Image<Vec3f> normals;
  Image<Vec3<std::uint8_t>> colors;  ///< Null if the map has no colour.

  VOXWELD_INLINE void operator()(int x, int y) const {
    Ray ray(view, x, y);
    const float depth = ray.cast();
    at(depths, x, y) = depth;
    at(normals, x, y) = depth > 0 ? normalized(ray.field.slope().gradient) : Vec3f{0, 0, 0};
    if (colors.data == nullptr) return;
    Vec3f rgb{0, 0, 0};
    if (depth > 0) ray.field.color(rgb);
    at(colors, x, y) = (rgb + Vec3f{0.5F, 0.5F, 0.5F}).as<int>().as<std::uint8_t>();
  }
};

}  // namespace voxweld
