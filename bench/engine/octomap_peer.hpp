#pragma once

#include <octomap/OcTree.h>

#include "io/pixel_value.hpp"

namespace voxweld::bench {

class OctomapPeer {
 public:
  OctomapPeer(double cell_size, double max_depth) : tree_(cell_size), max_depth_(max_depth) {}

  void load(const Frame& frame, const Pose& camera_to_world) {
    const auto as_point = [](const std::array<double, 3>& p) {
      return octomap::point3d(static_cast<float>(p[0]), static_cast<float>(p[1]),
                              static_cast<float>(p[2]));
    };
    const Intrinsics& k = frame.intrinsics;
    cloud_.clear();
    for (int y = 0; y < frame.depth.height; ++y) {
      for (int x = 0; x < frame.depth.width; ++x) {
        const double z = io::pixel_value(frame.depth, x, y) / frame.depth_scale.value();
        if (z > 0 && z <= max_depth_)
          cloud_.push_back(as_point(camera_to_world *
                                    std::array{(x - k.cx) / k.fx * z, (y - k.cy) / k.fy * z, z}));
      }
    }
    origin_ = as_point(camera_to_world.translation());
  }

  /// At its fastest it thins the points to cells first, and leaves its inner nodes out of date.
  void insert(bool at_its_fastest) {
    tree_.insertPointCloud(cloud_, origin_, -1, at_its_fastest, at_its_fastest);
  }

 private:
  octomap::OcTree tree_;
  double max_depth_;
  octomap::Pointcloud cloud_;
  octomap::point3d origin_;
};

}  // namespace voxweld::bench
