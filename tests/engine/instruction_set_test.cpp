// Every instruction set that this CPU has gives the same bits as the baseline.
#include <cstdlib>

#include "engine/support.hpp"
#include "voxweld/error.hpp"

namespace voxweld::test {
namespace {

Volume volume_with(const std::string& instruction_set) {
  setenv("VOXWELD_SIMD", instruction_set.c_str(), 1);
  const std::shared_ptr<void> restore(nullptr, [](void*) { unsetenv("VOXWELD_SIMD"); });
  return Volume({.voxel_size = 0.03, .device = "cpu", .free_space = 0.1});
}

class InstructionSets : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    try {
      volume_with(GetParam());
    } catch (const Error& absent) {
      GTEST_SKIP() << absent.what();
    }
  }

  template <class Work>
  static void expect_as_baseline(Work result_of) {
    EXPECT_TRUE(result_of(volume_with(GetParam())) == result_of(volume_with("baseline")));
  }
};
INSTANTIATE_TEST_SUITE_P(, InstructionSets, testing::Values("avx2", "avx512"),
                         [](const auto& instance) { return instance.param; });

// Rows of whole packs, of whole cells that leave a pack part empty, and of broken cells.
constexpr std::pair<int, int> kSizes[] = {{128, 96}, {212, 160}, {101, 75}};

TEST_P(InstructionSets, FuseAndCarveAlike) {
  for (const auto& [width, height] : kSizes) {
    SCOPED_TRACE(width);
    const Recording pan(simulate::furnished_room(), kinect(width, height), simulate::pan(6, 80));
    expect_as_baseline([&](Volume volume) {
      const FusionResult counts = volume.integrate(pan.frames);
      volume.integrate(pan.frames[0].frame, moved(0, 0, 0.5), {.carve = true});
      EXPECT_GT(volume.block_count(), 100);
      return std::pair(counts.readings, volume.export_voxels());
    });
  }
}

TEST_P(InstructionSets, TrackAlike) {
  for (const auto& [width, height] : kSizes) {
    SCOPED_TRACE(width);
    const Recording pan(simulate::furnished_room(), kinect(width, height), simulate::pan(4, 4));
    expect_as_baseline([&](Volume volume) {
      Scanner scanner(volume);
      const std::vector<TrackResult> results = track_all(scanner, pan.frames);
      EXPECT_EQ(count_poses(results), 4);
      return std::pair(results.back().camera_to_world, volume.export_voxels());
    });
  }
}

TEST_P(InstructionSets, RemoveAlike) {
  const Recording pan(simulate::furnished_room(), kinect(101, 75), simulate::pan(3, 20));
  expect_as_baseline([&](Volume volume) {
    volume.integrate(pan.frames);
    volume.remove(pan.frames[1].frame, pan.frames[1].camera_to_world);
    return volume.export_voxels();
  });
}

TEST_P(InstructionSets, MeshAlike) {
  const Recording pan(simulate::furnished_room(), kinect(128, 96), simulate::pan(6, 80));
  expect_as_baseline([&](Volume volume) {
    volume.integrate(pan.frames);
    const Mesh mesh = volume.extract_mesh();
    EXPECT_GT(mesh.triangles.size(), 1000);
    return std::tuple(copied(mesh.vertices), copied(mesh.normals), copied(mesh.colors),
                      copied(mesh.triangles));
  });
}

TEST(InstructionSet, AnUnknownOneIsRefused) { EXPECT_THROW(volume_with("mmx"), Error); }

}  // namespace
}  // namespace voxweld::test
