#include <algorithm>
#include <cmath>
#include <random>

#include "engine/support.hpp"

namespace voxweld::test {
namespace {

constexpr double kCell = 0.05;

Vec3 centre_of(const ClearanceGrid& grid, int index) {
  const std::array cell{index % grid.size[0], index / grid.size[0] % grid.size[1],
                        index / grid.size[0] / grid.size[1]};
  Vec3 centre = grid.origin;
  for (int axis = 0; axis < 3; ++axis) centre[axis] += cell[axis] * grid.cell_size;
  return centre;
}

std::vector<Point> centres_of(const ClearanceGrid& grid) {
  std::vector<Point> centres(grid.distances.size());
  for (int i = 0; i < std::ssize(centres); ++i) centres[i] = narrowed(centre_of(grid, i));
  return centres;
}

class Clearance : public OnDevice {
 protected:
  Volume scanned(const simulate::Scene& scene, const std::vector<Pose>& path) {
    Volume volume = make({.voxel_size = 0.05, .free_space = kCell});
    volume.integrate(Recording(scene, {simulate::kinect_camera(160, 120)}, path).frames);
    return volume;
  }

  std::mt19937 random{1};
};
VOXWELD_ON_BOTH_DEVICES(Clearance);

TEST_P(Clearance, IsTheDistanceToTheNearestObstacleThatASearchFinds) {
  const Volume volume = scanned(simulate::furnished_room(), simulate::walk_round(8, 315));
  const Vec3 low{-1.93, 0.11, 0.4}, high{-0.5, 1.4, 1.52};
  const std::vector<Point> around =
      centres_of(volume.clearance_grid({-2.6, -0.6, -0.3}, {0.2, 2.1, 2.2}));
  const std::vector<Occupancy> states = copied(volume.occupancy(around));
  for (const bool unknown_is_free : {false, true}) {
    const ClearanceOptions options{0.57, unknown_is_free};
    const ClearanceGrid grid = volume.clearance_grid(low, high, options);
    EXPECT_EQ(grid.size, (std::array{29, 26, 22}));
    const FieldSamples samples = volume.clearance(centres_of(grid), options);
    int open = 0;
    for (int i = 0; i < 150; ++i) {
      const auto index = static_cast<int>(random() % grid.distances.size());
      const auto [x, y, z] = centre_of(grid, index);
      double nearest = options.max_distance;
      for (std::size_t j = 0; j < around.size(); ++j) {
        if (states[j] == Occupancy::free || (states[j] == Occupancy::unknown && unknown_is_free))
          continue;
        nearest = std::min(nearest, length({around[j][0] - x, around[j][1] - y, around[j][2] - z}));
      }
      ASSERT_NEAR(grid.distances.host()[index], nearest, 1e-6);
      ASSERT_NEAR(samples.distances.host()[index], nearest, 1e-5);
      open += nearest > 2 * kCell ? 1 : 0;
    }
    EXPECT_GT(open, 10);
  }
}

TEST_P(Clearance, IsWithinACellOfTheScenesAndRisesAwayFromIt) {
  const simulate::Scene ball{{simulate::sphere({0.01, 0.02, 0.03}, 0.4)}};
  const Volume volume = scanned(ball, simulate::all_round({}, 1.5, 20));
  std::uniform_real_distribution<float> place(-1, 1);
  std::vector<Point> points(2000);
  for (Point& point : points) point = {place(random), place(random), place(random)};
  const auto [distances, gradients] = volume.clearance(points, {.unknown_is_free = true});
  for (std::size_t i = 0; i < points.size(); ++i) {
    const double truth = ball.signed_distance(widened(points[i]));
    if (truth < 0) continue;
    ASSERT_NEAR(distances.host()[i], truth, kCell);
    double outwards = 0;
    for (int axis = 0; axis < 3; ++axis) outwards += gradients.host()[i][axis] * points[i][axis];
    if (truth > 4 * kCell) {
      ASSERT_NEAR(outwards / length(widened(points[i])), 1, 0.15);
    }
  }
}

TEST_P(Clearance, PointsFarApartGetWhatEachGetsAlone) {
  Volume volume = make({.voxel_size = 0.05, .free_space = kCell});
  const Recording view(wall(2.02), {simulate::kinect_camera(80, 60)}, {Pose()});
  std::vector<Point> points{{NAN, 0, 0}, {0, 1e30F, 0}, {300, 0, 0}};
  for (const float x : {-2000.0F, 0.0F, 40.0F}) {
    volume.integrate(view.frames[0].frame, moved(x, x, 0));
    points.push_back({x, x, 1.525F});
  }
  const auto [distances, gradients] = volume.clearance(points, {1, true});
  EXPECT_TRUE(std::isnan(distances.host()[0]));
  EXPECT_EQ(distances.host()[1], 1);
  EXPECT_EQ(distances.host()[2], 1);
  for (int i = 3; i < 6; ++i) {
    EXPECT_NEAR(distances.host()[i], 0.5, 1e-5);
    EXPECT_NEAR(gradients.host()[i][2], -1, 1e-4);
  }
  EXPECT_EQ(volume.clearance(points).distances.host()[2], 0);
  EXPECT_TRUE(volume.clearance({}).distances.empty());
}

TEST_P(Clearance, RefusesWhatIsPastItsLimits) {
  const Volume volume = make({.free_space = kCell});
  const auto refused = [&](const Vec3& high, double max_distance) {
    return refusal([&] { return volume.clearance_grid({}, high, {max_distance}); });
  };
  EXPECT_EQ(refused({1, 1, 1}, 26),
            "max_distance is 26, but must be above 0 and at most 512 cells: 25.6 m");
  EXPECT_EQ(refused({1, -1, 1}, 1), "the box runs from 0 to -1 along y, but must rise");
  EXPECT_NE(refused({1, 1, 0.01}, 1).find("holds no cell's centre"), std::string::npos);
  EXPECT_NE(refused({1e5, 1e5, 1e5}, 1).find("more than 2^28 cells"), std::string::npos);
  EXPECT_NE(refused({1, 1, INFINITY}, 1).find("8 million cells"), std::string::npos);
}

}  // namespace
}  // namespace voxweld::test
