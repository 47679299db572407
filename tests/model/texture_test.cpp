#include <functional>

#include "frame/jpeg.hpp"
#include "model/raster.hpp"
#include "model/support.hpp"

namespace voxweld::test {
namespace {

using Truth = std::function<Color(const Vec3&)>;

/// The RMS difference in 8-bit levels, at many points of the triangles
/// to which `truth` gives a colour other than black.
double error_of(const Model& model, const Truth& truth) {
  const Texture& texture = model.texture;
  model::Raster<Color> atlas(texture.width, texture.height);
  unsigned char* const pixels = atlas.pixels.data()->data();
  decode_jpeg(texture.jpeg.host(), {pixels, atlas.width, atlas.height, 3}, pixels);
  double squares = 0;
  double count = 0;
  for (std::size_t face = 0; face < model.mesh.triangles.size(); ++face) {
    const auto corners = model::corners_of(model.mesh, model.mesh.triangles.data()[face]);
    const int samples = static_cast<int>(model::length(model::area_vector(corners)) * 3000) + 1;
    for (int k = 1; k <= samples; ++k) {
      const auto root = static_cast<float>(std::sqrt((k - 0.5) / samples));
      const auto along = static_cast<float>(std::fmod(k * 0.618, 1));
      const std::array shares{1 - root, root * along, root * (1 - along)};
      Vec3f point{}, place{}, color{};
      for (int i = 0; i < 3; ++i) {
        const auto [u, v] = texture.coordinates.data()[texture.triangles.data()[face][i]];
        point = point + corners[i] * shares[i];
        place = place + Vec3f{u * static_cast<float>(atlas.width),
                              v * static_cast<float>(atlas.height), 0} *
                            shares[i];
      }
      atlas.round_about(place.x, place.y, [&](int x, int y, float weight) {
        color = color + model::to_vector(atlas(x, y)) * weight;
      });
      const Color wanted = truth(widened(model::to_point(point)));
      if (wanted == Color{}) continue;
      squares += std::pow(model::length(color - model::to_vector(wanted)), 2) / 3;
      ++count;
    }
  }
  EXPECT_GT(count, 300);
  return std::sqrt(squares / count);
}

Model textured(const std::vector<PosedFrame>& fuse, const std::vector<PosedFrame>& paint,
               double voxel_size, const ModelOptions& options = {}) {
  const Volume volume = fused(fuse, voxel_size);
  Keyframes keyframes(volume);
  for (const PosedFrame& posed : paint) keyframes.add(posed.frame, posed.camera_to_world);
  return {volume, keyframes, options};
}

const simulate::Scene& poster_wall() {
  static const simulate::Scene scene = wall(1, kTextured);
  return scene;
}

Color on_the_wall(const Vec3& point) {
  return std::abs(point[0]) < 0.4 && std::abs(point[1]) < 0.3 ? poster_wall().color(point)
                                                              : Color{};
}

TEST(Texture, ARoomHasItsColorsInAnyFrameAndAtAnySize) {
  const simulate::Scene room = simulate::furnished_room();
  const Recording recording(room, exact(160, 120), simulate::pan(8, 90));
  const Pose transform = Pose::from_rotation_vector({30, -20, 10}, {1, 2, 0.5});
  const Truth truth = [&](const Vec3& point) { return room.color(transform.inverse() * point); };
  const Model model = textured(recording.frames, recording.frames, 0.02, {.transform = transform});
  EXPECT_LT(error_of(model, truth), 9);
  const Model small = textured(recording.frames, recording.frames, 0.02,
                               {.transform = transform, .texture_size = 256});
  EXPECT_GT(model.texture.width, 256);
  EXPECT_LE(std::max(small.texture.width, small.texture.height), 256);
  EXPECT_LT(error_of(small, truth), 12);
}

TEST(Texture, DetailFinerThanAVoxelComesFromTheSharpestFrameAtFullSize) {
  // Stripes of 2 cm, in colour of four times the depth's size.
  const auto stripes = [](double x, double contrast) {
    const auto level = static_cast<std::uint8_t>(128 + contrast * std::sin(x * 314.16));
    return Color{level, level, level};
  };
  const simulate::Images images = simulate::render(wall(1), exact(160, 120), {});
  const Intrinsics k = images.frame().intrinsics.scaled(4, 4);
  model::Raster<Color> sharp(640, 480);
  model::Raster<Color> blurred(640, 480);
  sharp.for_each([&](int x, int y) {
    sharp(x, y) = stripes((x - k.cx) / k.fx, 90);
    blurred(x, y) = stripes((x - k.cx) / k.fx / 8, 20);
  });
  std::vector<PosedFrame> frames(3, {images.frame(), {}});
  for (int i = 0; i < 3; ++i)
    frames[i].frame.color = {(i == 1 ? sharp : blurred).pixels.data()->data(), 640, 480, 3};
  std::vector<Color> grey(1, {128, 128, 128});
  PosedFrame plain = frames[0];
  plain.frame.color = {grey.data()->data(), 1, 1, 3};
  const Model model = textured({plain}, frames, 0.04);
  EXPECT_LT(error_of(model,
                     [&](const Vec3& p) {
                       return on_the_wall(p) == Color{} ? Color{} : stripes(p[0], 90);
                     }),
            12);
}

TEST(Texture, ExposureIsLevelledAndAPoseThatIsOffIsAligned) {
  const Recording recording(poster_wall(), exact(320, 240), line(3, {0.02, 0, 0}));
  simulate::Sensor darker = exact(320, 240);
  darker.exposure = 0.7;
  Recording odd(poster_wall(), darker, {Pose::from_rotation_vector({}, {0.015, -0.02, 0.01})});
  odd.frames[0].camera_to_world = {};
  EXPECT_LT(error_of(textured(recording.frames, odd.frames, 0.01), on_the_wall), 2.5);
}

TEST(Texture, NothingThatMovedOrIsMaskedIsPainted) {
  const Recording recording(poster_wall(), exact(160, 120), line(3, {0.02, 0, 0}));
  simulate::Scene visited = poster_wall();
  visited.primitives.push_back(simulate::box({0, 0, 0.7}, {0.02, 1, 0.02}, {{255, 0, 0}}));
  Recording passing(visited, exact(160, 120), {Pose()});
  EXPECT_LT(error_of(textured(recording.frames, passing.frames, 0.01), on_the_wall), 2.5);

  // Now only its mask tells of it.
  std::vector<std::uint8_t> mask;
  for (const float depth : passing.images[0].depth) mask.push_back(depth < 0.9 ? 0 : 255);
  passing.frames[0].frame.depth = recording.frames[0].frame.depth;
  passing.frames[0].frame.weight = {mask.data(), 160, 120};
  EXPECT_LT(error_of(textured(recording.frames, passing.frames, 0.01), on_the_wall), 2.5);
}

TEST(Texture, WhatNoKeyframeSeesHasTheFusedColor) {
  const Recording recording(poster_wall(), exact(160, 120), {Pose(), moved(2, 0, 0)});
  EXPECT_LT(error_of(textured(recording.frames, {recording.frames[1]}, 0.01), on_the_wall), 3);
}

TEST(Texture, KeyframesGrowWithThePlacesAndNotWithTheFrames) {
  const Recording recording(poster_wall(), exact(80, 60), line(40, {0.01, 0, 0}));
  const Volume volume = fused(recording.frames, 0.01);
  Keyframes keyframes(volume);
  Frame bare = recording.frames[0].frame;
  bare.color = {};
  keyframes.add(bare, {});
  EXPECT_TRUE(Model(volume, keyframes).texture.empty());
  for (const PosedFrame& posed : recording.frames)
    keyframes.add(posed.frame, posed.camera_to_world);
  EXPECT_EQ(keyframes.size(), 4);
  EXPECT_THAT(refusal([&] { Model(volume, keyframes, {.texture_size = 8}); }),
              HasSubstr("texture_size"));
}

}  // namespace
}  // namespace voxweld::test
