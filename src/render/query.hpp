#pragma once

#include "render/field.hpp"
#include "voxweld/kit/limits.hpp"

namespace voxweld {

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
    FieldReader<OneLane> field(map, block);
    if (field.surround((point - (block * kBlockSide).as<double>()).as<float>(), 1) == 0) return;
    const auto slope = field.slope();
    distances[index] = slope.distance * static_cast<float>(grid.truncation);
    gradients[index] = slope.gradient * static_cast<float>(grid.truncation / grid.voxel_size);
  }
};

}  // namespace voxweld
