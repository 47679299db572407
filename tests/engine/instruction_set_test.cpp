// Every instruction set that this CPU has gives the same bits as the baseline.
#include <cstdlib>

#include "engine/support.hpp"
#include "voxweld/error.hpp"

namespace voxweld::test {
namespace {

std::optional<Volume> volume_with(const char* instruction_set) {
  setenv("VOXWELD_SIMD", instruction_set, 1);
  std::optional<Volume> volume;
  try {
    volume.emplace(VolumeOptions{.voxel_size = 0.03, .device = "cpu"});
  } catch (const Error& absent) {
    std::printf("not compared: %s\n", absent.what());
  }
  unsetenv("VOXWELD_SIMD");
  return volume;
}

template <class Work>
void expect_same_everywhere(Work result_of) {
  const auto expected = result_of(volume_with("baseline").value());
  for (const char* name : {"avx2", "avx512"}) {
    if (auto volume = volume_with(name)) {
      EXPECT_TRUE(result_of(std::move(*volume)) == expected) << name;
    }
  }
}

// Rows of whole packs, of whole cells that leave a pack part empty, and of broken cells.
constexpr std::pair<int, int> kSizes[] = {{128, 96}, {212, 160}, {101, 75}};

TEST(InstructionSets, FuseAndCarveAlike) {
  for (const auto& [width, height] : kSizes) {
    SCOPED_TRACE(width);
    const Recording pan(simulate::furnished_room(), kinect(width, height), simulate::pan(6, 80));
    expect_same_everywhere([&](Volume volume) {
      const FusionResult counts = volume.integrate(pan.frames);
      volume.integrate(pan.frames[0].frame, moved(0, 0, 0.5), {.carve = true});
      EXPECT_GT(volume.block_count(), 100);
      return std::pair(counts.readings, volume.export_voxels());
    });
  }
}

TEST(InstructionSets, TrackAlike) {
  for (const auto& [width, height] : kSizes) {
    SCOPED_TRACE(width);
    const Recording pan(simulate::furnished_room(), kinect(width, height), simulate::pan(4, 4));
    expect_same_everywhere([&](Volume volume) {
      Scanner scanner(volume);
      const std::vector<TrackResult> results = track_all(scanner, pan.frames);
      EXPECT_EQ(count_poses(results), 4);
      return std::pair(results.back().camera_to_world, volume.export_voxels());
    });
  }
}

TEST(InstructionSets, MeshAlike) {
  const Recording pan(simulate::furnished_room(), kinect(128, 96), simulate::pan(6, 80));
  expect_same_everywhere([&](Volume volume) {
    volume.integrate(pan.frames);
    const Mesh mesh = volume.extract_mesh();
    EXPECT_GT(mesh.triangles.size(), 1000);
    const auto copy = [](const auto& array) {
      return std::vector(array.host().begin(), array.host().end());
    };
    return std::tuple(copy(mesh.vertices), copy(mesh.normals), copy(mesh.colors),
                      copy(mesh.triangles));
  });
}

TEST(InstructionSets, AnUnknownOneIsRefused) { EXPECT_FALSE(volume_with("mmx")); }

}  // namespace
}  // namespace voxweld::test
