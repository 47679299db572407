#include <algorithm>
#include <cmath>

#include "engine/support.hpp"
#include "voxweld/error.hpp"

namespace voxweld::test {
namespace {

/// A yard of 30 m with its ground at y = 1.73, a car and a tree trunk.
simulate::Scene yard() {
  return {{simulate::room({0, -3.27, 0}, {30.03, 10, 30.03}),
           simulate::box({5, 1, 3}, {4, 1.46, 1.8}), simulate::cylinder({-4, 0, 5}, 0.3, 6)}};
}

/// The scene's y points down, and a LiDAR's z up.
Pose lidar_at(double x, double z) {
  return Pose::from_rotation_vector({x, 0, z}, {std::acos(0.0), 0, 0});
}

class Beams : public OnDevice {
 protected:
  Beams() {
    for (int i = 0; i < 4; ++i) {
      poses.push_back(lidar_at(0.9 * i - 2, 0.4 * i));
      scans.push_back(simulate::lidar_scan(scene, {32, 512, 0.01}, poses.back(), i));
    }
  }

  void fuse(Volume& volume, std::initializer_list<int> numbers) const {
    for (const int i : numbers) volume.integrate_points(scans[i], poses[i]);
  }

  const simulate::Scene scene = yard();
  std::vector<Pose> poses;
  std::vector<std::vector<Point>> scans;
};
VOXWELD_ON_BOTH_DEVICES(Beams);

TEST_P(Beams, MakeASurfaceThroughThePointsAndALevelGround) {
  Volume volume = make({.voxel_size = 0.1});
  fuse(volume, {0, 1, 2, 3});
  const Mesh mesh = volume.extract_mesh();
  EXPECT_LT(rms_distance(mesh, scene), 0.02);
  int ground = 0, level = 0;
  for (std::size_t i = 0; i < mesh.vertices.size(); ++i) {
    const auto [x, y, z] = mesh.vertices.host()[i];
    if (y < 1.5 || std::hypot(x, z) > 12 || z > 0) continue;
    ++ground;
    level += mesh.normals.host()[i][1] < -0.95 ? 1 : 0;
  }
  EXPECT_GT(ground, 5000);
  EXPECT_GT(level, 0.98 * ground);

  std::vector<Point> points;
  for (const Point& point : scans[0]) points.push_back(narrowed(poses[0] * widened(point)));
  const auto is_near = [](float distance) { return std::abs(distance) < 0.05F; };
  EXPECT_GT(std::ranges::count_if(volume.query(points).distances.host(), is_near),
            0.98 * std::ssize(points));
}

TEST_P(Beams, AreExactAndRemovableBesideDepthFrames) {
  const VolumeOptions options{.voxel_size = 0.1, .initial_blocks = 16, .free_space = 0.25};
  const Recording view(scene, kinect(), {moved(5, 0.5, 0)});
  Volume first = make(options);
  fuse(first, {0, 1});
  first.integrate(view.frames);

  Volume second({.voxel_size = 0.1, .device = "cpu", .threads = 1, .free_space = 0.25});
  second.integrate(view.frames);
  fuse(second, {3, 1, 2});
  Volume third = make(options);
  fuse(third, {0});
  third.merge(second);
  for (const int i : {2, 3}) third.remove_points(scans[i], poses[i]);
  const Voxels expected = geometry_of(first);
  EXPECT_TRUE(geometry_of(third).voxels == expected.voxels);
  EXPECT_TRUE(geometry_of(third).free_space == expected.free_space);

  scans[1][7][0] += 0.001F;
  for (const int i : {1, 2})
    EXPECT_THROW(third.remove_points(scans[i], poses[i]), std::invalid_argument);
  EXPECT_THROW(third.remove_points(scans[0], poses[1]), std::invalid_argument);
  EXPECT_TRUE(geometry_of(third).voxels == expected.voxels);
}

TEST_P(Beams, LeaveNoColourWhereTheyWereTheLastToGo) {
  const Recording view(scene, kinect(), {moved(5, 0.5, 0)});
  Volume volume = make({.voxel_size = 0.1});
  volume.integrate(view.frames);
  fuse(volume, {0, 1});
  volume.remove(view.frames[0].frame, view.frames[0].camera_to_world);
  volume.remove_points(scans[0], poses[0]);
  const Voxels left = volume.export_voxels();
  ASSERT_EQ(left.colors.size(), left.voxels.size());
  for (std::size_t i = 0; i < left.voxels.size(); ++i)
    ASSERT_TRUE(left.voxels[i].weight > 0 || left.colors[i].weight == 0);
}

TEST_P(Beams, ClearTheirWayButNotTheGroundThatTheyGraze) {
  Volume volume = make({.voxel_size = 0.1, .free_space = 0.25});
  fuse(volume, {0, 1, 2, 3});
  std::vector<Point> ways, ground;
  for (const auto& [x, y, z] : scans[0]) {
    const Vec3 halfway = poses[0] * Vec3{x / 2, y / 2, z / 2};
    if (scene.signed_distance(halfway) > 0.45) ways.push_back(narrowed(halfway));
    ground.push_back(narrowed({halfway[0], 1.74, halfway[2]}));
  }
  EXPECT_EQ(std::ranges::count(volume.occupancy(ways).host(), Occupancy::free), ways.size());
  // A beam to the foot of a wall does clear a little of it, since it has no width.
  EXPECT_LT(std::ranges::count(volume.occupancy(ground).host(), Occupancy::free),
            0.005 * std::ssize(ground));
  Volume open = make({.voxel_size = 0.1, .max_depth = 20, .free_space = 0.25});
  const simulate::Scene plain{{simulate::box({0, 2.73, 0}, {200, 2, 200})}};
  open.integrate_points(simulate::lidar_scan(plain, {32, 512, 0.01}, poses[0]), poses[0]);
  EXPECT_EQ(std::ranges::count(open.occupancy(ground).host(), Occupancy::free), 0);

  const std::vector<Point> on_car{{4, 1, 2.11F}};
  EXPECT_EQ(volume.occupancy(on_car).host()[0], Occupancy::occupied);
  const Pose near = lidar_at(4, -1);
  const auto gone = simulate::lidar_scan({{scene.primitives[0]}}, {32, 512, 0.01}, near);
  for (int i = 0; i < 10; ++i) volume.integrate_points(gone, near, {.carve = true});
  EXPECT_EQ(volume.occupancy(on_car).host()[0], Occupancy::free);
}

TEST_P(Beams, CountWhatIsNoReadingOrOutOfRange) {
  Volume volume = make({.voxel_size = 0.1, .min_depth = 1, .max_depth = 50});
  const std::vector<Point> points{{0, 0, 0},  {NAN, 1, 1}, {INFINITY, 0, 0}, {0.5F, 0, 0},
                                  {0, 60, 0}, {0, 0, 5},   {-5, 0, 0}};
  const FusionResult result = volume.integrate_points(points, {});
  EXPECT_EQ(result.readings, 4);
  EXPECT_EQ(result.dropped, 2);
  EXPECT_EQ(volume.extract_mesh().triangles.size(), 4);
  EXPECT_EQ(volume.integrate_points({}, {}).readings, 0);

  for (Point& point : scans[0]) point = {1000 * point[0], 1000 * point[1], 1000 * point[2]};
  Volume in_metres = make({.voxel_size = 0.1});
  EXPECT_THROW(fuse(in_metres, {0}), Error);
  EXPECT_EQ(in_metres.block_count(), 0);
}

}  // namespace
}  // namespace voxweld::test
