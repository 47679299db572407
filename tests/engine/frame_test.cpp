// What a frame and a pose may be, and how the rest is refused.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>

#include "engine/support.hpp"
#include "voxweld/error.hpp"

namespace voxweld::test {
namespace {

using testing::HasSubstr;

constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();

class Frames : public OnDevice {
 protected:
  static constexpr int kWidth = 80;
  static constexpr int kHeight = 60;
  static constexpr std::size_t kPixels = std::size_t{kWidth} * kHeight;

  [[nodiscard]] Voxels fused(const Frame& frame) const {
    Volume volume = make({.voxel_size = 0.04});
    volume.integrate(frame, {});
    return volume.export_voxels();
  }

  const simulate::Images images =
      simulate::render(simulate::furnished_room(), kinect(kWidth, kHeight), {});
};
VOXWELD_ON_BOTH_DEVICES(Frames);

TEST_P(Frames, EveryDepthTypeAndLayoutGivesTheSameMap) {
  const Voxels expected = fused(images.frame());
  ASSERT_FALSE(expected.blocks.empty());
  Frame frame = images.frame();

  std::vector<float> metres;
  metres.reserve(images.raw_depth.size());
  for (const float millimetres : images.raw_depth) metres.push_back(millimetres / 1000);
  frame.depth = ImageView(metres.data(), kWidth, kHeight);
  frame.depth_scale.reset();
  EXPECT_TRUE(fused(frame) == expected);

  // Doubles, in millimetres, transposed and upside down.
  std::vector<double> turned(kPixels);
  for (std::size_t i = 0; i < kPixels; ++i)
    turned[i % kWidth * kHeight + kHeight - 1 - i / kWidth] = images.raw_depth[i];
  frame.depth = ImageView(&turned[kHeight - 1], kWidth, kHeight);
  frame.depth.row_stride = -8;
  frame.depth.pixel_stride = 8 * kHeight;
  frame.depth_scale = 1000;
  EXPECT_TRUE(fused(frame) == expected);
}

TEST_P(Frames, EveryColorLayoutGivesTheSameMap) {
  const Voxels expected = fused(images.frame());
  ASSERT_FALSE(expected.colors.empty());
  std::vector<float> planes(3 * kPixels);
  std::vector<std::uint8_t> rgba(4 * kPixels, 7);
  for (std::size_t i = 0; i < 3 * kPixels; ++i) {
    planes[i % 3 * kPixels + i / 3] = static_cast<float>(images.color[i]) / 255;
    rgba[i / 3 * 4 + i % 3] = images.color[i];
  }
  Frame frame = images.frame();
  frame.color = ImageView(rgba.data(), kWidth, kHeight, 4);
  EXPECT_TRUE(fused(frame) == expected);
  frame.color = ImageView(planes.data(), kWidth, kHeight);
  frame.color.channels = 3;
  frame.color.channel_stride = 4 * kPixels;
  EXPECT_TRUE(fused(frame) == expected);
}

TEST_P(Frames, MissingReadingsAndMaskedPixelsAddNothing) {
  std::vector<float> depth(kPixels, 1.5F);
  std::vector<float> holes = depth;
  const auto mask = std::make_unique<bool[]>(kPixels);
  const float kinds[] = {0, 65535, kNaN, kInfinity, -kInfinity, -1};
  for (std::size_t i = 0; i < kPixels; ++i) {
    mask[i] = i % kWidth >= 30;
    if (!mask[i]) holes[i] = kinds[i % 6];
  }
  const Frame with_holes{.depth = {holes.data(), kWidth, kHeight},
                         .intrinsics = images.frame().intrinsics};
  Frame masked = with_holes;
  masked.depth.data = depth.data();
  masked.weight = ImageView(mask.get(), kWidth, kHeight);
  EXPECT_TRUE(fused(with_holes) == fused(masked));

  const FusionResult result = make({.max_depth = kInfinity}).integrate(with_holes, {});
  EXPECT_EQ(result.readings, 50 * kHeight);
  EXPECT_EQ(result.dropped, 0);
}

TEST_P(Frames, ReadingsOutOfRangeAreCounted) {
  std::vector<std::uint16_t> depth(kPixels, 4000);
  std::fill_n(depth.begin(), 100, 99);
  std::fill_n(depth.begin() + 100, 200, 4001);
  std::fill_n(depth.begin() + 300, 50, 65535);
  Frame frame{.depth = {depth.data(), kWidth, kHeight}, .intrinsics = images.frame().intrinsics};
  Volume volume = make({.voxel_size = 0.04, .min_depth = 0.1, .max_depth = 4});
  const FusionResult result = volume.integrate(frame, {});
  EXPECT_EQ(result.readings, kPixels - 50);
  EXPECT_EQ(result.dropped, 300);
  frame.max_depth = 5;
  EXPECT_EQ(volume.integrate(frame, {}).dropped, 100);
}

TEST_P(Frames, WeightsAreQuantised) {
  const std::vector<float> weights(kPixels, 0.26F);
  Frame frame = images.frame();
  frame.weight = ImageView(weights.data(), kWidth, kHeight);
  int heaviest = 0;
  for (const Voxel& voxel : fused(frame).voxels) heaviest = std::max(heaviest, voxel.weight);
  EXPECT_EQ(heaviest, 17);
}

TEST_P(Frames, AnySizeWorksAndCamerasMayChange) {
  const simulate::Scene scene = wall(1);
  Volume volume = make();
  Scanner scanner(volume);
  for (const auto& [width, height] : {std::pair{161, 119}, {37, 53}, {1, 1}, {3, 2}, {323, 241}}) {
    const auto shot =
        simulate::render(scene, {.camera = simulate::kinect_camera(width, height)}, {});
    EXPECT_EQ(scanner.track(shot.frame()).camera_to_world.has_value(), width > 3) << width;
    EXPECT_EQ(volume.integrate(shot.frame(), {}).readings, width * height);
  }
  EXPECT_LT(rms_distance(volume.extract_mesh(), scene), 2e-4);
}

TEST_P(Frames, BadFramesAreRefusedByName) {
  Volume volume = make();
  const auto refused = [&](auto spoil) {
    Frame frame = images.frame();
    spoil(frame);
    return refusal([&] { volume.integrate(frame, {}); });
  };
  EXPECT_THAT(refused([](Frame& f) { f.depth = {}; }), HasSubstr("depth has no pixels"));
  EXPECT_THAT(refused([](Frame& f) { f.depth.type = PixelType::uint8; }),
              HasSubstr("depth is uint8"));
  EXPECT_THAT(refused([](Frame& f) { f.depth.width = 20000; }), HasSubstr("depth is 20000x60"));
  EXPECT_THAT(refused([](Frame& f) { f.depth.row_stride = 161; }), HasSubstr("stride"));
  EXPECT_THAT(refused([](Frame& f) { f.intrinsics.fy = -480; }), HasSubstr("fy=-480"));
  EXPECT_THAT(refused([](Frame& f) {
                f.intrinsics = {0.8, 1.1, 0.5, 0.5};
              }),
              HasSubstr("in pixels"));
  EXPECT_THAT(refused([](Frame& f) { f.depth_scale = 0; }), HasSubstr("depth_scale is 0"));
  EXPECT_THAT(refused([](Frame& f) { f.color.channels = 2; }), HasSubstr("color has 2 channels"));
  EXPECT_THAT(refused([](Frame& f) {
                f.weight = ImageView(static_cast<const std::uint8_t*>(f.color.data), 8, 6);
              }),
              HasSubstr("weight is 8x6"));
  EXPECT_THAT(refused([](Frame& f) { f.depth.memory = Memory::cuda; }), HasSubstr("GPU"));
  EXPECT_THAT(refusal([&] { volume.integrate(images.frame(), moved(5e5, 0, 0)); }),
              HasSubstr("from the origin"));
  EXPECT_EQ(volume.block_count(), 0);
}

TEST(Options, BadOnesAreRefusedByName) {
  const auto refused = [](const VolumeOptions& options) {
    return refusal([&] { const Volume volume(options); });
  };
  EXPECT_THAT(refused({.voxel_size = 0}), HasSubstr("voxel_size is 0"));
  EXPECT_THAT(refused({.truncation = 4}), HasSubstr("truncation is 4"));
  EXPECT_THAT(refused({.min_depth = 5, .max_depth = 4}), HasSubstr("min_depth is 5"));
  EXPECT_THAT(refused({.device = "gpu"}), HasSubstr("device is 'gpu'"));
  EXPECT_THAT(refused({.threads = -1}), HasSubstr("threads is -1"));
  EXPECT_THROW(Volume({.device = "cuda:99"}), Error);
  EXPECT_EQ(Volume().options().device, has_gpu() ? devices()[1].name : "cpu");
}

TEST(Poses, ComposeInvertAndConvert) {
  const Pose pose = Pose::from_rotation_vector({1, 2, 3}, {0, 0, M_PI / 2});
  const auto near = [](const auto& values) {
    return testing::Pointwise(testing::DoubleNear(1e-12), values);
  };
  EXPECT_THAT((pose * Vec3{1, 0, 0}), near(Vec3{1, 3, 3}));
  EXPECT_THAT((pose * moved(1, 0, 0)).translation(), near(Vec3{1, 3, 3}));
  EXPECT_THAT((pose.inverse() * pose).matrix(), near(Pose().matrix()));
  EXPECT_THAT(pose.quaternion(), near(std::array{0.0, 0.0, M_SQRT1_2, M_SQRT1_2}));
  EXPECT_THAT(pose.rotation_vector(), near(Vec3{0, 0, M_PI / 2}));
  EXPECT_EQ(Pose::from_matrix(pose.matrix()), pose);

  const Pose rough = Pose::from_matrix({1.001, 0, 0, 1, 0, 0.999, 0, 2, 0, 0, 1, 3, 0, 0, 0, 1});
  EXPECT_THAT(rough.matrix(), near(moved(1, 2, 3).matrix()));
}

TEST(Poses, MatricesThatAreNotRigidAreRefused) {
  const auto refused = [](const std::array<double, 16>& rows) {
    return refusal([&] { Pose::from_matrix(rows); });
  };
  EXPECT_THAT(refused({1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 2, 3, 1}), HasSubstr("transposed"));
  EXPECT_THAT(refused({2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 1}), HasSubstr("scales"));
  EXPECT_THAT(refused({1, 0, 0, 0, 0, -1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}), HasSubstr("mirrors"));
  EXPECT_THAT(refused({1, 0, 0, kNaN, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}),
              HasSubstr("not finite"));
}

}  // namespace
}  // namespace voxweld::test
