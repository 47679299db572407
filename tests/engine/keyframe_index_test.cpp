// The two searches among keyframes, against going through them all.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <span>

#include "slam/gist_index.hpp"
#include "slam/position_index.hpp"

namespace voxweld::slam {
namespace {

TEST(GistIndex, FindsARevisitedViewAtACostThatGrowsFarSlowerThanTheScan) {
  std::mt19937 random(1);
  // Each view differs a little from the last, as along a path.
  const auto stepped = [&](Gist gist, int reach) {
    for (std::uint8_t& value : gist)
      value = std::clamp(value + static_cast<int>(random() % (2 * reach + 1)) - reach, 60, 120);
    return gist;
  };
  GistIndex index;
  std::vector<Gist> gists;
  std::vector<std::size_t> costs;
  for (const std::size_t count : {1000, 10000}) {
    while (gists.size() < count) {
      gists.push_back(stepped(gists.empty() ? Gist() : gists.back(), 4));
      index.add(gists.back());
    }
    int found = 0;
    std::size_t& cost = costs.emplace_back();
    for (int i = 0; i < 200; ++i) {
      const std::size_t wanted = random() % count;
      const auto compared = index.search(stepped(gists[wanted], 4));
      found += static_cast<int>(
          std::ranges::count(std::span(compared).first(24), wanted, &GistIndex::Neighbour::second));
      cost += compared.size();
    }
    EXPECT_GE(found, 190) << count;
  }
  EXPECT_LT(costs[1], 3 * costs[0]);
}

TEST(PositionIndex, FindsAllWithinTheRadiusAndFewOthers) {
  std::mt19937 random(2);
  const auto anywhere = [&] {
    const auto coordinate = [&] { return static_cast<double>(random() % 2000) / 100 - 10; };
    return Pose::from_rotation_vector({coordinate(), coordinate(), coordinate()}, {});
  };
  PositionIndex index(0.7);
  std::vector<Pose> cameras(3000);
  for (std::size_t i = 0; i < cameras.size(); ++i) index.add(cameras[i] = anywhere(), i);
  for (int trial = 0; trial < 50; ++trial) {
    const Pose centre = anywhere();
    const std::vector<std::size_t> found = index.near(centre, 2);
    for (std::size_t i = 0; i < cameras.size(); ++i) {
      const auto [x, y, z] = (centre.inverse() * cameras[i]).translation();
      const double distance = std::hypot(x, y, z);
      if (distance >= 2 && distance < 5) continue;
      ASSERT_EQ(std::ranges::count(found, i), distance < 2 ? 1 : 0);
    }
  }
}

}  // namespace
}  // namespace voxweld::slam
