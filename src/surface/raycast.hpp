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
    const auto face = [](float towards) { return towards < 0 ? 0.0F : float{kBlockSide}; };
    const auto inverse = [](float towards) {
      return quick_divide(towards < 0 ? -1 : 1, greater(fabsf(towards), 1e-9F));
    };
    far_faces_ = {face(direction_.x), face(direction_.y), face(direction_.z)};
    inverse_direction_ = {inverse(direction_.x), inverse(direction_.y), inverse(direction_.z)};
  }

  /// The surface's depth, or 0. After a hit, `field` surrounds the point.
  VOXWELD_INLINE float cast() {
    if (range_.far_bits == 0) return 0;
    float along = quick_divide(bits_as<float>(~range_.inverted_near_bits), depth_per_voxel_);
    const float end =
        quick_divide(lesser(bits_as<float>(range_.far_bits), view_.max_depth), depth_per_voxel_);
    // Rays that share a warp all finish marching before any of them refines.
    for (float estimate = 0; march(along, end, estimate);) {
      if (refine(estimate)) return estimate * depth_per_voxel_;
    }
    return 0;
  }

  FieldReader field;

 private:
  /// Advances, by nearest voxels, to just past the next one that is close to a surface. Steps are
  /// even, so that a block's samples need not wait for each other's memory.
  VOXWELD_INLINE bool march(float& along, float end, float& estimate) {
    constexpr int kSamples = 4;
    const float step = clamped(0.6F * view_.truncation_voxels, 1.0F, 3.0F);
    const auto close =
        static_cast<int>(quick_divide(0.7F * step * kDistanceSteps, view_.truncation_voxels));
    while (along < end) {
      const Vec3f point = origin_ + direction_ * along;
      const Vec3i position = floor_to_int(point);
      const int block = field.find(block_of(position));
      const float room = to_next_block(point, position);
      if (block == kNoBlock) {
        along += room + 0.5F;
        continue;
      }
      const Voxel* voxels = view_.map.voxels(block);
      const Vec3f local = point - (block_of(position) * kBlockSide).as<float>();
      const int last = lesser(static_cast<int>(quick_divide(room, step)), kSamples - 1);
      Voxel samples[kSamples];
      VOXWELD_UNROLL
      for (int i = 0; i < kSamples; ++i) {
        const Vec3f sample = local + direction_ * (step * static_cast<float>(lesser(i, last)));
        samples[i] = voxels[index_in_block(sample.as<int>())];
      }
      int first_close = kSamples;
      Voxel found{};
      VOXWELD_UNROLL
      for (int i = kSamples - 1; i >= 0; --i) {
        const bool is_close = samples[i].sum < samples[i].weight * close;
        first_close = is_close ? i : first_close;
        found.sum = is_close ? samples[i].sum : found.sum;
        found.weight = is_close ? samples[i].weight : found.weight;
      }
      along += step * static_cast<float>(lesser(first_close, last) + 1);
      if (first_close < kSamples) {
        estimate = along - step + distance_of(found) * view_.truncation_voxels;
        return true;
      }
    }
    return false;
  }

  VOXWELD_INLINE float to_next_block(const Vec3f& point, const Vec3i& voxel) const {
    const Vec3f to_faces = (block_of(voxel) * kBlockSide).as<float>() + far_faces_ - point;
    return lesser(lesser(to_faces.x * inverse_direction_.x, to_faces.y * inverse_direction_.y),
                  to_faces.z * inverse_direction_.z);
  }

  /// Newton's method on the trilinear field. False unless it finds a surface that faces the ray.
  VOXWELD_INLINE bool refine(float& along) {
    constexpr int kMaxSteps = 3;
    constexpr float kCloseEnoughVoxels = 0.7F;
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
  Vec3f inverse_direction_{};
  Vec3f far_faces_{};  ///< Within a block, those through which the ray can leave it.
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
