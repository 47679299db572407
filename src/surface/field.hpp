// Reads the map between its voxels.
#pragma once

#include "volume/block_map.hpp"
#include "voxweld/kit/limits.hpp"

namespace voxweld {

/// Reads voxels at positions counted from an origin block, and remembers the last block.
class FieldReader {
 public:
  VOXWELD_INLINE FieldReader(const BlockMap& map, const Vec3i& origin_block)
      : map_(map), origin_(origin_block) {}

  VOXWELD_INLINE int find(const Vec3i& block) {
    if (!same(block, last_block_)) {
      last_block_ = block;
      last_number_ = map_.find(origin_ + block);
    }
    return last_number_;
  }

  /// Loads the eight voxels round a point in grid units. False if one of them is unobserved.
  VOXWELD_INLINE bool surround(const Vec3f& point) {
    const Vec3f from_centres = point - Vec3f{0.5F, 0.5F, 0.5F};
    base_ = floor_to_int(from_centres);
    fraction_ = from_centres - base_.as<float>();
    const Vec3i block = block_of(base_);
    const int leaving =
        ((base_.x & 7) == 7 ? 1 : 0) | ((base_.y & 7) == 7 ? 2 : 0) | ((base_.z & 7) == 7 ? 4 : 0);

    blocks_[0] = find(block);
    if (blocks_[0] == kNoBlock) return false;
    Voxel voxels[8];
    if (leaving == 0) {
      const Voxel* first = map_.voxels(blocks_[0]) + index_in_block(base_);
      VOXWELD_UNROLL
      for (int corner = 0; corner < 8; ++corner) {
        blocks_[corner] = blocks_[0];
        voxels[corner] = first[index_in_block(corner_offset(corner))];
      }
    } else {
      if (!find_other_blocks(block, leaving)) return false;
      VOXWELD_UNROLL
      for (int corner = 0; corner < 8; ++corner) {
        voxels[corner] =
            map_.voxels(blocks_[corner])[index_in_block(base_ + corner_offset(corner))];
      }
    }

    least_weight_ = kMaxWeight;
    for (int corner = 0; corner < 8; ++corner) {
      least_weight_ = lesser(least_weight_, voxels[corner].weight);
      distances_[corner] = distance_of(voxels[corner]);
    }
    return least_weight_ > 0;
  }

  /// In full observations, at the point last surrounded.
  VOXWELD_INLINE float weight() const { return static_cast<float>(least_weight_) / kFullWeight; }

  /// In units of the truncation, and that per voxel.
  struct Slope {
    float distance;
    Vec3f gradient;
  };

  /// Trilinear, at the point last surrounded.
  VOXWELD_INLINE Slope slope() const {
    const float* d = distances_;
    const Vec3f& f = fraction_;
    const float rows[4] = {mix(d[0], d[1], f.x), mix(d[2], d[3], f.x), mix(d[4], d[5], f.x),
                           mix(d[6], d[7], f.x)};
    const float bottom = mix(rows[0], rows[1], f.y);
    const float top = mix(rows[2], rows[3], f.y);
    return {mix(bottom, top, f.z),
            {mix(mix(d[1] - d[0], d[3] - d[2], f.y), mix(d[5] - d[4], d[7] - d[6], f.y), f.z),
             mix(rows[1] - rows[0], rows[3] - rows[2], f.z), top - bottom}};
  }

  /// From 0 to 255, at the point last surrounded. False if no voxel there has a colour.
  VOXWELD_INLINE bool color(Vec3f& rgb) const {
    if (!map_.has_color) return false;
    Vec3f sum{0, 0, 0};
    float total = 0;
    VOXWELD_UNROLL
    for (int corner = 0; corner < 8; ++corner) {
      const Vec3i offset = corner_offset(corner);
      const VoxelColor color = map_.colors(blocks_[corner])[index_in_block(base_ + offset)];
      const float share = (offset.x != 0 ? fraction_.x : 1 - fraction_.x) *
                          (offset.y != 0 ? fraction_.y : 1 - fraction_.y) *
                          (offset.z != 0 ? fraction_.z : 1 - fraction_.z) *
                          (color.weight != 0 ? 1.0F : 0.0F);
      sum = sum + Vec3i{color.red, color.green, color.blue}.as<float>() * share;
      total += share;
    }
    if (total <= 0) return false;
    rgb = sum * quick_divide(1.0F / 256, total);
    return true;
  }

 private:
  /// `leaving` has a bit for each axis along which the upper corners lie in the next block.
  VOXWELD_INLINE bool find_other_blocks(const Vec3i& block, int leaving) {
    int lowest = blocks_[0];
    VOXWELD_UNROLL
    for (int corner = 1; corner < 8; ++corner) {
      // A corner shares the block of the one before it along an axis that stays inside.
      const int staying = corner & ~leaving;
      if ((staying & 1) != 0) {
        blocks_[corner] = blocks_[corner & ~1];
      } else if ((staying & 2) != 0) {
        blocks_[corner] = blocks_[corner & ~2];
      } else if ((staying & 4) != 0) {
        blocks_[corner] = blocks_[corner & ~4];
      } else {
        blocks_[corner] = map_.find(origin_ + block + corner_offset(corner));
      }
      lowest = lesser(lowest, blocks_[corner]);
    }
    return lowest != kNoBlock;
  }

  VOXWELD_INLINE static float mix(float from, float to, float share) {
    return quick_multiply_add(to - from, share, from);
  }

  const BlockMap& map_;
  Vec3i origin_;
  Vec3i last_block_{kit::numeric_limits<int>::min(), 0, 0};
  int last_number_ = kNoBlock;
  Vec3i base_{};
  Vec3f fraction_{};
  int least_weight_ = 0;
  int blocks_[8]{};
  float distances_[8]{};
};

/// Volume::query for one point.
struct SampleField {
  std::uint32_t count;
  BlockMap map;
  Grid grid;
  const Vec3f* points;
  float* distances;
  Vec3f* gradients;

  VOXWELD_INLINE void operator()(std::uint32_t index) const {
    constexpr float kUnknown = kit::numeric_limits<float>::quiet_NaN();
    distances[index] = kUnknown;
    gradients[index] = {kUnknown, kUnknown, kUnknown};
    const Vec3d point = points[index].as<double>() * (1 / grid.voxel_size);
    if (!(fabs(point.x) + fabs(point.y) + fabs(point.z) < 3.0 * kBlockLimit * kBlockSide)) return;

    const Vec3i block = block_of(point.as<int>());
    FieldReader field(map, block);
    if (!field.surround((point - (block * kBlockSide).as<double>()).as<float>())) return;
    const FieldReader::Slope slope = field.slope();
    distances[index] = slope.distance * static_cast<float>(grid.truncation);
    gradients[index] = slope.gradient * static_cast<float>(grid.truncation / grid.voxel_size);
  }
};

}  // namespace voxweld
