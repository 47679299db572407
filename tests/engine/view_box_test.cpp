// The CPU's shortcut past the blocks that a camera cannot see.
#include "device/cpu/view_box.hpp"

#include <gtest/gtest.h>

#include <random>

namespace voxweld {
namespace {

constexpr Grid kGrid{0.01, 0.04};
constexpr Pinhole kCamera{300, 280, 200, 100, 1.0F / 300, 1.0F / 280};

BlockKey key_at(const Vec3d& point) {
  const auto block = [](double metres) {
    return static_cast<int>(std::floor(metres / (kBlockSide * kGrid.voxel_size)));
  };
  return key_of({block(point.x), block(point.y), block(point.z)});
}

TEST(ViewBox, HoldsAllThatIsInViewAndNothingFarAway) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> any(-1, 1);
  for (int trial = 0; trial < 200; ++trial) {
    const Vec3d turn = Vec3d{any(random), any(random), any(random)} * 0.57;
    const Affine3d pose = Affine3d::rigid(turn, std::sqrt(1 - dot(turn, turn)),
                                          Vec3d{any(random), any(random), any(random)} * 1000);
    const ViewBox box(GridPose::from(pose, kGrid), kCamera, 320, 240, 4);
    for (const int x : {0, 160, 319}) {
      for (const int y : {0, 120, 239}) {
        const Vec3d ray = kCamera.pixel_ray(x, y).as<double>();
        for (const double depth : {0.0, 2.0, 4.0}) {
          EXPECT_TRUE(box.contains(key_at(pose * (ray * depth)))) << trial;
        }
        EXPECT_FALSE(box.contains(key_at(pose * (ray * 20)))) << trial;
      }
    }
  }
}

TEST(ViewBox, AnEndlessViewReachesTheEdgeOfTheMap) {
  const ViewBox box(GridPose::from(Affine3d::identity(), kGrid), kCamera, 320, 240, INFINITY);
  EXPECT_TRUE(box.contains(key_of({0, 0, kBlockLimit - 1})));
  EXPECT_FALSE(box.contains(key_of({0, 0, -10})));
}

}  // namespace
}  // namespace voxweld
