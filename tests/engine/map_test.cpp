// Moving voxels between volumes, the memory cap, and sharing a volume between threads.
#include <gmock/gmock.h>

#include <thread>

#include "engine/support.hpp"
#include "voxweld/error.hpp"

namespace voxweld::test {
namespace {

using testing::HasSubstr;

class Maps : public OnDevice {
 protected:
  [[nodiscard]] Volume fused(std::size_t first, std::size_t count,
                             VolumeOptions options = {}) const {
    options.voxel_size = 0.03;
    Volume volume = make(options);
    volume.integrate(frames().subspan(first, count));
    return volume;
  }

  static std::span<const PosedFrame> frames() {
    static const Recording recording(simulate::furnished_room(), kinect(), simulate::full_turn(16));
    return recording.frames;
  }
};
VOXWELD_ON_BOTH_DEVICES(Maps);

TEST_P(Maps, ExportThenImportIsExact) {
  const Volume original = fused(0, 16);
  ASSERT_GT(original.block_count(), 1024);
  Volume copy = fused(0, 0, {.initial_blocks = 1});
  copy.merge(original);
  EXPECT_TRUE(copy.export_voxels() == original.export_voxels());
  EXPECT_TRUE(same_bytes(copy.extract_mesh(), original.extract_mesh()));
}

TEST_P(Maps, MergedPartsEqualOneRun) {
  Volume merged = fused(10, 3);
  merged.merge(fused(0, 10));
  merged.integrate(frames().subspan(13));
  EXPECT_TRUE(geometry_of(merged) == geometry_of(fused(0, 16)));
}

TEST_P(Maps, InconsistentVoxelsAreRefused) {
  Volume volume = fused(0, 1);
  const Voxels good = volume.export_voxels();
  const auto refused = [&](auto spoil) {
    Voxels voxels = good;
    spoil(voxels);
    return refusal([&] { volume.import_voxels(voxels); });
  };
  EXPECT_THAT(refused([](Voxels& v) { v.voxel_size = 0.02; }), HasSubstr("voxel size 0.02"));
  EXPECT_THAT(refused([](Voxels& v) { v.voxels.pop_back(); }), HasSubstr("blocks need"));
  EXPECT_THAT(refused([](Voxels& v) { v.blocks[3] = v.blocks[0]; }), HasSubstr("twice"));
  EXPECT_THAT(refused([](Voxels& v) { v.blocks[0][1] = kBlockLimit; }), HasSubstr("out of range"));
  EXPECT_THAT(refused([](Voxels& v) { v.voxels[9] = {600, 1}; }), HasSubstr("sum 600"));
  EXPECT_TRUE(volume.export_voxels() == good);
}

TEST_P(Maps, AtTheCapTheMapHoldsWholeFramesAndStillWorks) {
  constexpr std::size_t kCap = 6 << 20;
  Volume capped = fused(0, 0, {.max_memory = kCap});
  std::size_t count = 0;
  const auto fill = [&] {
    for (; count < frames().size(); ++count) capped.integrate(frames().subspan(count, 1));
  };
  ASSERT_THROW(fill(), OutOfMemory);
  ASSERT_GT(count, 1);
  EXPECT_LE(capped.memory_bytes(), kCap);
  EXPECT_GT(capped.memory_bytes(), 0.9 * kCap);
  EXPECT_THROW(capped.merge(fused(0, 16)), OutOfMemory);

  Volume expected = fused(0, count);
  EXPECT_TRUE(geometry_of(capped) == geometry_of(expected));
  capped.integrate(frames().first(1));
  expected.integrate(frames().first(1));
  EXPECT_TRUE(same_bytes(capped.extract_mesh(), expected.extract_mesh()));
}

TEST_P(Maps, ViewpointsGrowWithSpaceNotWithFrames) {
  Volume volume = fused(0, 1);
  const std::uint16_t nothing = 0;
  const Frame blank{.depth = {&nothing, 1, 1}, .intrinsics = {1, 1, 0, 0}};
  for (int i = 0; i < 200; ++i) volume.integrate(blank, moved(0.0025 * i, 0, 0));
  EXPECT_LE(volume.export_voxels().viewpoints.size(), 3);
}

TEST_P(Maps, ThreadsTakeTurns) {
  Volume shared = fused(0, 0, {.threads = 1, .initial_blocks = 1});
  const auto work = [&](std::size_t first) {
    for (std::size_t i = first; i < frames().size(); i += 2) {
      shared.integrate(frames().subspan(i, 1));
      if (i % 5 == 0) (void)shared.extract_mesh();
    }
  };
  std::thread other(work, 1);
  work(0);
  other.join();
  EXPECT_TRUE(geometry_of(shared) == geometry_of(fused(0, 16)));
}

}  // namespace
}  // namespace voxweld::test
