#include "tracking/pose_graph.hpp"

#include <numbers>

#include "engine/support.hpp"

namespace voxweld::test {
namespace {

/// Forty poses round a circle, whose measured steps each turn a little too far.
class PoseGraph : public testing::Test {
 protected:
  static constexpr std::size_t kPoses = 40;

  PoseGraph() {
    const Pose step =
        Pose::from_rotation_vector({0, 0, 0.5}, {0, 2 * std::numbers::pi / kPoses, 0});
    const Pose measured = step * Pose::from_rotation_vector({}, {0, 0.005, 0});
    for (std::size_t i = 1; i < kPoses; ++i) {
      truth.push_back(truth.back() * step);
      poses.push_back(poses.back() * measured);
      edges.push_back({i - 1, i, measured, even_information(1, 2)});
    }
  }

  void add_loop(std::size_t from, std::size_t to, const Pose& error = {}) {
    edges.push_back(
        {from, to, truth[from].inverse() * truth[to] * error, even_information(1, 2), 1e-3});
  }

  [[nodiscard]] double worst_error() const {
    double worst = 0;
    for (std::size_t i = 0; i < kPoses; ++i)
      worst = std::max(worst, separation(poses[i], truth[i]));
    return worst;
  }

  std::vector<Pose> truth{Pose()};
  std::vector<Pose> poses{Pose()};
  std::vector<Edge> edges;
};

TEST_F(PoseGraph, ALoopTakesOutTheDrift) {
  ASSERT_GT(worst_error(), 0.5);
  add_loop(0, kPoses - 1);
  EXPECT_GT(optimise(poses, edges).back(), 0.9);
  EXPECT_LT(worst_error(), 0.03);
  EXPECT_EQ(poses[0], Pose());
}

TEST_F(PoseGraph, ALoopThatTheOthersContradictIsDropped) {
  for (std::size_t i = 0; i < 4; ++i) add_loop(i, kPoses - 4 + i);
  add_loop(1, kPoses - 2, moved(1, 0, 0));
  const std::vector<double> weights = optimise(poses, edges);
  EXPECT_LT(weights.back(), 0.01);
  EXPECT_GT(weights[weights.size() - 2], 0.5);
  EXPECT_LT(worst_error(), 0.05);
}

TEST(PoseGraphs, EdgesCountByTheirInformationAndEachPartKeepsItsFirstPose) {
  const Pose far = Pose::from_rotation_vector({5, 6, 7}, {0.1, 0.2, 0.3});
  std::vector<Pose> poses{Pose(), Pose(), far, Pose(), far};
  const std::vector<Edge> edges{{0, 1, moved(1, 0, 0), even_information(3, 1)},
                                {0, 1, moved(2, 0, 0), even_information(1, 1)},
                                {2, 3, moved(0, 1, 0), even_information(1, 1)}};
  optimise(poses, edges);
  EXPECT_LT(separation(poses[1], moved(1.25, 0, 0)), 1e-6);
  EXPECT_LT(separation(poses[3], far * moved(0, 1, 0)), 1e-6);
  EXPECT_EQ(poses[2], far);
  EXPECT_EQ(poses[4], far);
}

}  // namespace
}  // namespace voxweld::test
