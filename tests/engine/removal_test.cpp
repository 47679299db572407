// A removal is exact, or is refused and changes nothing.
#include <gmock/gmock.h>

#include "engine/support.hpp"

namespace voxweld::test {
namespace {

class Removal : public OnDevice {
 protected:
  [[nodiscard]] Volume fused(std::span<const PosedFrame> some) const {
    Volume volume = make({.voxel_size = 0.03, .initial_blocks = 256});
    volume.integrate(some);
    return volume;
  }

  static bool is_refused(Volume& volume, const std::vector<PosedFrame>& some) {
    const Voxels before = volume.export_voxels();
    return refusal([&] { volume.remove(some); }).find("cannot be removed") != std::string::npos &&
           volume.export_voxels() == before;
  }

  const Recording pan{simulate::furnished_room(), kinect(), simulate::pan(4, 8)};
  const std::span<const PosedFrame> frames = pan.frames;
};
VOXWELD_ON_BOTH_DEVICES(Removal);

TEST_P(Removal, AFrameThatIsNotInTheMapIsRefused) {
  Volume volume = fused(frames.first(3));
  const auto refuses = [&](auto change) {
    PosedFrame posed = frames[1];
    change(posed);
    return is_refused(volume, {posed});
  };
  std::vector<std::uint16_t> edited = pan.images[1].raw_depth;
  ++edited[edited.size() / 2 + 80];
  const std::vector<float> weights(edited.size(), 0.5F);
  EXPECT_TRUE(is_refused(volume, {frames[3]}));
  EXPECT_TRUE(refuses([&](PosedFrame& p) { p.frame = frames[2].frame; }));
  EXPECT_TRUE(refuses([&](PosedFrame& p) { p.frame.depth.data = edited.data(); }));
  EXPECT_TRUE(
      refuses([&](PosedFrame& p) { p.frame.weight = ImageView(weights.data(), 160, 120); }));
  EXPECT_TRUE(refuses([](PosedFrame& p) { p.frame.max_depth = 2; }));
  EXPECT_TRUE(refuses([](PosedFrame& p) { p.frame.intrinsics.fx += 0.01; }));
  EXPECT_TRUE(
      refuses([](PosedFrame& p) { p.camera_to_world = p.camera_to_world * moved(1e-4, 0, 0); }));

  volume.remove(frames[1].frame, frames[1].camera_to_world.inverse().inverse());
  EXPECT_TRUE(is_refused(volume, {frames[1]}));
}

TEST_P(Removal, ABatchGoesWholeOrNotAtAll) {
  Volume volume = fused(frames.first(3));
  EXPECT_TRUE(is_refused(volume, {frames[0], frames[3]}));
  EXPECT_TRUE(is_refused(volume, {frames[0], frames[0]}));
  volume.remove(frames.first(2));
  EXPECT_TRUE(geometry_of(volume) == geometry_of(fused(frames.subspan(2, 1))));
}

TEST_P(Removal, OnlyFramesAfterTheLastCarvingGo) {
  Volume volume = fused(frames.first(1));
  volume.integrate(frames.subspan(1, 1), {.carve = true});
  const Voxels carved = geometry_of(volume);
  volume.integrate(frames.subspan(2, 1));
  // The knowledge travels with the voxels.
  Volume merged = fused(frames.last(1));
  merged.merge(volume);
  EXPECT_TRUE(is_refused(merged, {frames[0]}));
  EXPECT_TRUE(is_refused(merged, {frames[1]}));
  merged.remove(frames.last(2));
  EXPECT_TRUE(geometry_of(merged) == carved);
}

TEST_P(Removal, AScannerThatCarvesGivesNoFrameBack) {
  Volume volume = fused({});
  Scanner scanner(volume);
  const std::vector<TrackResult> results = track_all(scanner, pan.frames);
  EXPECT_TRUE(is_refused(volume, {{frames[3].frame, results[3].camera_to_world.value()}}));
}

}  // namespace
}  // namespace voxweld::test
