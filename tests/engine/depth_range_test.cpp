// By default every reading that is good enough to fuse is kept, at any scale.
#include <gmock/gmock.h>

#include <random>

#include "engine/support.hpp"
#include "voxweld/error.hpp"

namespace voxweld::test {
namespace {

constexpr int kWidth = 80;
constexpr int kHeight = 60;
constexpr int kPixels = kWidth * kHeight;

Frame frame_of(const std::vector<float>& depth) {
  return {.depth = {depth.data(), kWidth, kHeight}, .intrinsics = {500, 500, 39.5, 29.5}};
}

class DepthRange : public OnDevice {};
VOXWELD_ON_BOTH_DEVICES(DepthRange);

TEST_P(DepthRange, NearAndFarWallsAreKeptAtAnyScale) {
  for (const double scale : {0.01, 1.0, 1000.0}) {
    for (const double distance : {0.07, 6.0, 17.0}) {
      const std::vector<float> depth(kPixels, static_cast<float>(scale * distance));
      Volume volume = make({.voxel_size = 0.01 * scale, .initial_blocks = 64});
      EXPECT_EQ(volume.integrate(frame_of(depth), {}).dropped, 0) << scale << " " << distance;
      if (distance < 1) continue;
      const Mesh mesh = volume.extract_mesh();
      ASSERT_FALSE(mesh.vertices.empty());
      EXPECT_NEAR(mesh.vertices.host()[0][2] / scale, distance, 1e-3);
    }
  }
}

TEST_P(DepthRange, FarNoiseTakesNoBlocksButAFarSlopeIsKept) {
  std::vector<float> clean(kPixels, 2);
  std::fill_n(clean.begin(), 20 * kWidth, 0);
  for (int i = 0; i < 8 * kWidth; ++i) clean[i] = 12 + 0.05F * static_cast<float>(i % kWidth);
  std::vector<float> noisy = clean;
  std::mt19937 random(1);
  std::uniform_real_distribution<float> far(9, 30);
  int strays = 0;
  // Dense, and then one to a cell.
  for (int i = 8 * kWidth; i < 20 * kWidth; i += i < 16 * kWidth ? 1 : 17, ++strays) {
    noisy[i] = far(random);
  }
  Volume expected = make();
  Volume volume = make();
  EXPECT_EQ(expected.integrate(frame_of(clean), {}).dropped, 0);
  EXPECT_EQ(volume.integrate(frame_of(noisy), {}).dropped, strays);
  EXPECT_EQ(volume.block_count(), expected.block_count());
  EXPECT_EQ(make({.max_depth = 30}).integrate(frame_of(noisy), {}).dropped, 0);
  EXPECT_EQ(make({.max_depth = 10}).integrate(frame_of(clean), {}).dropped, 8 * kWidth);
}

TEST_P(DepthRange, FineVoxelsKeepANoisyRoom) {
  std::vector<float> depth(kPixels);
  std::mt19937 random(1);
  for (float& z : depth) z = std::normal_distribution<float>(3.5F, 0.02F)(random);
  EXPECT_EQ(make({.voxel_size = 0.003}).integrate(frame_of(depth), {}).dropped, 0);
}

TEST_P(DepthRange, DepthInOtherUnitsIsRefused) {
  for (const float wrong : {2000.0F, 0.002F}) {
    std::vector<float> depth(kPixels, wrong);
    std::fill_n(depth.begin(), kPixels / 4, 1);
    Volume volume = make();
    EXPECT_THAT([&] { volume.integrate(frame_of(depth), {}); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("depth_scale")));
    EXPECT_EQ(volume.block_count(), 0);
  }
}

}  // namespace
}  // namespace voxweld::test
