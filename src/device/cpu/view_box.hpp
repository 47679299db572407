// Rules out most of a large map before a loop over its blocks projects them.
#pragma once

#include <algorithm>
#include <limits>

#include "fusion/band.hpp"

namespace voxweld {

/// An axis-aligned box of blocks around all that a camera sees, up to a depth.
class ViewBox {
 public:
  ViewBox(const GridPose& pose, const Pinhole& camera, int width, int height, float max_depth) {
    // Those loops test a block's bounding box, which reaches 1.5 blocks from its centre.
    constexpr double kMargin = 3;
    const Affine3d blocks_from_camera = Affine3d{{1.0 / kBlockSide, 0, 0},
                                                 {0, 1.0 / kBlockSide, 0},
                                                 {0, 0, 1.0 / kBlockSide},
                                                 pose.origin_block.as<double>()} *
                                        pose.grid_from_camera.as<double>();
    const double blocks_per_metre = std::sqrt(dot(blocks_from_camera.z, blocks_from_camera.z));
    const double depth =
        std::min(max_depth, std::numeric_limits<float>::max()) + kMargin / blocks_per_metre;

    Vec3d low = blocks_from_camera.origin;
    Vec3d high = low;
    for (const double u : {0, width}) {
      for (const double v : {0, height}) {
        const Vec3d ray{(u - camera.cx) / camera.fx, (v - camera.cy) / camera.fy, 1};
        const Vec3d corner = blocks_from_camera * (ray * depth);
        low = {lesser(low.x, corner.x), lesser(low.y, corner.y), lesser(low.z, corner.z)};
        high = {greater(high.x, corner.x), greater(high.y, corner.y), greater(high.z, corner.z)};
      }
    }
    const Vec3d margin{kMargin, kMargin, kMargin};
    low_ = nearest_block(low - margin);
    size_ = (nearest_block(high + margin) - low_).as<std::uint32_t>();
  }

  [[nodiscard]] bool contains(BlockKey key) const {
    const auto offset = (block_at(key) - low_).as<std::uint32_t>();
    return offset.x <= size_.x && offset.y <= size_.y && offset.z <= size_.z;
  }

 private:
  static Vec3i nearest_block(const Vec3d& point) {
    const auto limited = [](double value) {
      return static_cast<int>(std::floor(std::clamp<double>(value, -kBlockLimit, kBlockLimit)));
    };
    return {limited(point.x), limited(point.y), limited(point.z)};
  }

  Vec3i low_;
  Vec3<std::uint32_t> size_;
};

}  // namespace voxweld
