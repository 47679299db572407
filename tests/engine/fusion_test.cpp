// Fusion is exact: neither order, batching, threads nor removal leaves a trace.
#include <gmock/gmock.h>

#include <algorithm>
#include <random>
#include <set>

#include "engine/support.hpp"

namespace voxweld::test {
namespace {

const std::vector<PosedFrame>& room_frames() {
  static const Recording recording(simulate::furnished_room(), kinect(), simulate::pan(20, 80));
  return recording.frames;
}

class Fusion : public OnDevice {
 protected:
  [[nodiscard]] Volume fused(const std::vector<PosedFrame>& frames,
                             VolumeOptions options = {}) const {
    options.voxel_size = 0.03;
    Volume volume = make(options);
    for (const PosedFrame& posed : frames) volume.integrate(posed.frame, posed.camera_to_world);
    return volume;
  }
};
VOXWELD_ON_BOTH_DEVICES(Fusion);

TEST_P(Fusion, OrderDoesNotMatter) {
  std::vector<PosedFrame> shuffled = room_frames();
  std::shuffle(shuffled.begin(), shuffled.end(), std::mt19937(1));
  const Volume in_order = fused(room_frames());
  const Volume out_of_order = fused(shuffled);
  ASSERT_GT(in_order.block_count(), 300);
  EXPECT_TRUE(geometry_of(in_order) == geometry_of(out_of_order));
  EXPECT_EQ(in_order.export_voxels().viewpoints, out_of_order.export_voxels().viewpoints);
}

TEST_P(Fusion, ABatchEqualsItsFrames) {
  Volume batched = fused({}, {.initial_blocks = 1});
  const FusionResult total = batched.integrate(room_frames());
  Volume single = fused({});
  std::int64_t readings = 0;
  for (const PosedFrame& posed : room_frames())
    readings += single.integrate(posed.frame, posed.camera_to_world).readings;
  EXPECT_TRUE(batched.export_voxels() == single.export_voxels());
  EXPECT_EQ(total.readings, readings);
}

TEST_P(Fusion, RemovingFramesRestoresTheGeometry) {
  const std::vector<PosedFrame>& all = room_frames();
  Volume volume = fused(all);
  for (std::size_t i = 0; i < 12; ++i) volume.remove(all[i].frame, all[i].camera_to_world);
  EXPECT_TRUE(geometry_of(volume) == geometry_of(fused({all.begin() + 12, all.end()})));
  for (std::size_t i = 12; i < all.size(); ++i) volume.remove(all[i].frame, all[i].camera_to_world);
  EXPECT_EQ(volume.block_count(), 0);
  EXPECT_TRUE(volume.export_voxels() == fused({}).export_voxels());
  EXPECT_TRUE(volume.extract_mesh().triangles.empty());
}

TEST_P(Fusion, RemovingAFrameTakesItsColorOut) {
  const auto red = simulate::render(wall(1, {{200, 10, 10}}), {}, {});
  const auto blue = simulate::render(wall(1, {{10, 10, 200}}), {}, {});
  Volume volume = fused({{red.frame(), {}}, {blue.frame(), {}}});
  EXPECT_EQ(volume.extract_mesh().colors.host().front(), (Color{105, 10, 105}));
  volume.remove(blue.frame(), {});
  EXPECT_EQ(volume.extract_mesh().colors.host().front(), (Color{200, 10, 10}));
}

TEST_P(Fusion, ThreadsAndStartingCapacityDoNotMatter) {
  const Volume plain = fused(room_frames(), {.threads = 1});
  const Volume grown = fused(room_frames(), {.threads = 3, .initial_blocks = 1});
  EXPECT_TRUE(plain.export_voxels() == grown.export_voxels());
  EXPECT_TRUE(same_bytes(plain.extract_mesh(), grown.extract_mesh()));
}

TEST_P(Fusion, OnlyTheBandsBlocksAreTouched) {
  const auto near = simulate::render(wall(0.6), {}, {});
  const auto far = simulate::render(wall(2), {}, {});
  Volume volume = make();
  volume.integrate(near.frame(), {});
  const Voxels before = volume.export_voxels();
  // The band from 0.56 to 0.64 m meets two layers of blocks at most.
  for (const auto& block : before.blocks) EXPECT_NEAR(block[2], 7, 1);
  volume.integrate(far.frame(), {});
  const Voxels after = volume.export_voxels();
  EXPECT_TRUE(std::equal(before.voxels.begin(), before.voxels.end(), after.voxels.begin()));
}

TEST_P(Fusion, ExactUpToTheCapAndSafeBeyondIt) {
  const std::vector<float> depth(16, 0.22F);
  const Frame frame{.depth = {depth.data(), 4, 4}, .intrinsics = {40, 40, 1.5, 1.5}};
  Volume volume = make({.threads = 1});
  volume.integrate(frame, {});
  const Voxels once = geometry_of(volume);
  const auto times = [&](int count) {
    Voxels voxels = once;
    for (Voxel& voxel : voxels.voxels) voxel = {voxel.sum * count, voxel.weight * count};
    return voxels;
  };
  // Those deep behind the surface weigh less, and are still far from the cap.
  const auto full_voxels_are_capped = [&] {
    return std::ranges::equal(geometry_of(volume).voxels, times(65535).voxels,
                              [](const Voxel& voxel, const Voxel& capped) {
                                return voxel == capped || capped.weight < 65535 * kFullWeight;
                              });
  };
  const Voxel largest{kFullWeight * kDistanceSteps, kFullWeight};
  ASSERT_GT(std::count(once.voxels.begin(), once.voxels.end(), largest), 0);

  volume.import_voxels(times(65500));
  volume.remove(frame, {});
  EXPECT_TRUE(geometry_of(volume) == times(65500));
  volume.integrate(std::vector<PosedFrame>(35, {frame, {}}));
  EXPECT_TRUE(geometry_of(volume) == times(65535));
  volume.integrate(std::vector<PosedFrame>(20, {frame, {}}));
  volume.merge(volume);
  EXPECT_TRUE(full_voxels_are_capped());
  const Voxels capped = geometry_of(volume);
  EXPECT_THAT(refusal([&] { volume.remove(frame, {}); }), testing::HasSubstr("cap"));
  EXPECT_TRUE(geometry_of(volume) == capped);
}

TEST_P(Fusion, FarFromTheOriginIsAsExactAsNearIt) {
  // A whole number of blocks away.
  const Pose away = moved(0.24 * 200000, -0.24 * 300000, 0);
  const PosedFrame& posed = room_frames()[3];
  const Voxels here = fused({posed}).export_voxels();
  const Voxels there = fused({{posed.frame, away * posed.camera_to_world}}).export_voxels();
  ASSERT_EQ(here.blocks.size(), there.blocks.size());
  EXPECT_EQ(there.blocks[0][0] - here.blocks[0][0], 200000);
  EXPECT_TRUE(here.voxels == there.voxels);
}

TEST_P(Fusion, AThinBoardKeepsItsThickness) {
  for (const double middle : {0.002, 0.006}) {
    const simulate::Scene board{{simulate::box({0, 0, middle}, {0.6, 0.6, 0.02})}};
    Volume volume = make();
    volume.integrate(Recording(board, {}, simulate::all_round({}, 1, 24)).frames);
    const Mesh mesh = volume.extract_mesh();
    double sum = 0;
    int count = 0;
    for (const auto& [x, y, z] : mesh.vertices.host()) {
      if (std::max(std::abs(x), std::abs(y)) > 0.2) continue;
      sum += 2 * std::abs(z - middle);
      ++count;
    }
    EXPECT_GE(count, 2 * 40 * 40);
    EXPECT_NEAR(sum / count, 0.02, 0.003);
  }
}

TEST_P(Fusion, ARoadSeenAtAGrazingAngleHasNoHoles) {
  const simulate::Sensor sensor{.camera = {620, 188, {360, 360, 310, 92}}, .color = false};
  for (const double height : {1.6, 1.625, 1.65, 1.68}) {
    const simulate::Scene road{{simulate::box({0, height + 1, 0}, {12, 2, 200})}};
    Volume volume = make({.voxel_size = 0.1, .max_depth = 30});
    volume.integrate(Recording(road, sensor, line(10, {0, 0, 1})).frames);
    const Mesh mesh = volume.extract_mesh();
    std::set<std::pair<int, int>> covered;
    for (const auto& [x, y, z] : mesh.vertices.host()) {
      if (std::abs(x) < 2 && z > 8 && z < 15 && std::abs(y - height) < 0.03)
        covered.emplace(std::floor(x * 5), std::floor(z * 5));
    }
    EXPECT_EQ(covered.size(), 20 * 35) << height;
  }
}

TEST_P(Fusion, CarvingRemovesAGhostAndKeepsTheRoom) {
  const simulate::Scene room = simulate::furnished_room();
  simulate::Scene visited = room;
  visited.primitives.push_back(simulate::box({0, 0, 1}, {0.3, 0.3, 0.2}));
  const Recording with_box(visited, kinect(), std::vector<Pose>(10));
  const Recording without(room, kinect(), std::vector<Pose>(12));
  const auto ghost_and_rest = [&](bool carve) {
    Volume volume = make({.voxel_size = 0.02});
    volume.integrate(with_box.frames, {.carve = carve});
    volume.integrate(without.frames, {.carve = carve});
    const Mesh mesh = volume.extract_mesh();
    const auto vertices = mesh.vertices.host();
    const double ghost = std::count_if(vertices.begin(), vertices.end(), [](const Point& p) {
      return length({p[0], p[1], p[2] - 1}) < 0.3;
    });
    return std::pair(ghost, static_cast<double>(vertices.size()) - ghost);
  };
  const auto [ghost, rest] = ghost_and_rest(false);
  const auto [carved_ghost, carved_rest] = ghost_and_rest(true);
  EXPECT_GT(ghost, 150);
  EXPECT_EQ(carved_ghost, 0);
  EXPECT_GT(carved_rest, 0.99 * rest);
}

}  // namespace
}  // namespace voxweld::test
