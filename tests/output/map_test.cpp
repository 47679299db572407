#include <gtest/gtest.h>

#include <cmath>
#include <sstream>
#include <string>

#include "io/output/map_file.hpp"
#include "io/output/map_format.hpp"
#include "io/output/zstd_stream.hpp"
#include "simulate/random.hpp"
#include "voxweld/error.hpp"
#include "voxweld/volume.hpp"

namespace voxweld {
namespace {

using simulate::Random;

// `fill` is the share of voxels that are observed.
Voxels random_map(Random& random, int blocks, double fill) {
  Voxels map;
  map.voxel_size = random.uniform(0.001, 0.1);
  map.truncation = map.voxel_size * random.uniform(2, 8);
  const auto coordinate = [&random] { return random.below(2 * kBlockLimit) - kBlockLimit; };
  const auto level = [&random] { return static_cast<std::uint16_t>(random.bits()); };
  for (int i = 0; i < blocks; ++i) map.blocks.push_back({coordinate(), coordinate(), coordinate()});
  map.voxels.resize(map.blocks.size() * kBlockVoxels);
  if (random.below(2) == 0) map.colors.resize(map.voxels.size());
  for (std::size_t i = 0; i < map.voxels.size(); ++i) {
    if (random.uniform() >= fill) continue;
    const int weight = 1 + random.below(kMaxWeight);
    map.voxels[i] = {static_cast<int>(random.uniform(-1, 1) * weight * kDistanceSteps), weight};
    if (!map.colors.empty()) map.colors[i] = {level(), level(), level(), level()};
  }
  for (int i = random.below(4); i > 0; --i) {
    map.viewpoints.push_back(Pose::from_rotation_vector(
        {random.uniform(-9, 9), 1, 2}, {random.uniform(-1, 1), random.uniform(-2, 2), 0.5}));
  }
  map.world = random.bits();
  for (int i = random.below(4); i > 0; --i) map.removable.push_back(random.bits());
  if (random.below(2) == 0) map.origin = {random.uniform(0, 1e6), random.uniform(0, 1e7), -3};
  if (random.below(2) == 0) {
    OccupancyGrid& space = map.free_space;
    space.cell_size = random.uniform(0.01, 1);
    for (int i = random.below(3); i > 0; --i)
      space.blocks.push_back({coordinate(), coordinate(), coordinate()});
    space.cells.resize(space.blocks.size() * kBlockVoxels);
    for (Voxel& cell : space.cells) {
      if (random.uniform() < fill) cell = {random.below(4), 4 + random.below(1000)};
    }
  }
  return map;
}

std::string bytes_of(const Voxels& map) {
  std::ostringstream stream;
  io::write_map(stream, map);
  return stream.str();
}

Voxels map_from(const std::string& bytes) {
  std::istringstream stream(bytes);
  return io::read_map(stream, "room.vxw");
}

testing::AssertionResult is_refused(const std::string& bytes, const std::string& cause) {
  try {
    map_from(bytes);
  } catch (const Error& error) {
    const std::string message = error.what();
    if (message.find("room.vxw: " + cause) != std::string::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << message;
  }
  return testing::AssertionFailure() << "it was read";
}

TEST(MapFormat, AnyMapComesBackExactly) {
  for (int seed = 0; seed < 100; ++seed) {
    Random random(seed);
    const int blocks = seed % 10 == 0 ? seed : random.below(4);
    const Voxels map = random_map(random, blocks, random.uniform());
    ASSERT_TRUE(map_from(bytes_of(map)) == map) << "seed " << seed;
  }
}

TEST(MapFormat, EveryCutAndEveryChangedBitIsNoticed) {
  for (int seed = 0; seed < 2; ++seed) {
    Random random(seed);
    const std::string bytes = bytes_of(random_map(random, 2, 0.005));
    ASSERT_TRUE(is_refused(bytes + '\0', "it is damaged"));
    for (std::size_t i = 1; i < bytes.size(); ++i) {
      ASSERT_TRUE(is_refused(bytes.substr(0, i), "it is cut short")) << "at " << i;
      std::string changed = bytes;
      changed[i] = static_cast<char>(changed[i] ^ (1 << random.below(8)));
      // A changed length inside the compressed data looks like a cut.
      ASSERT_TRUE(i < 8 ? is_refused(changed, "it is not a voxweld map")
                        : is_refused(changed, "it is damaged") ||
                              is_refused(changed, "it is cut short"))
          << "at " << i;
    }
  }
}

TEST(MapFormat, ImpossibleContentIsRefusedDespiteAGoodChecksum) {
  Random random(1);
  const Voxels good = random_map(random, 1, 0.1);
  const auto refuses = [&good](void (*spoil)(Voxels&)) {
    Voxels map = good;
    spoil(map);
    return is_refused(bytes_of(map), "it is damaged");
  };
  EXPECT_TRUE(refuses([](Voxels& map) { map.voxel_size = 0; }));
  EXPECT_TRUE(refuses([](Voxels& map) { map.truncation = NAN; }));
  EXPECT_TRUE(refuses([](Voxels& map) { map.blocks[0][1] = kBlockLimit; }));
  EXPECT_TRUE(refuses([](Voxels& map) { map.blocks[0][2] = -kBlockLimit - 1; }));
  EXPECT_TRUE(refuses([](Voxels& map) { map.free_space.cell_size = -1; }));
  EXPECT_TRUE(refuses([](Voxels& map) { map.origin[1] = INFINITY; }));
}

TEST(MapFormat, SectionsOfLaterVersionsArePassedOverUnlessTheyAreNeeded) {
  const auto section = [](const char* tag, const auto& content) {
    const std::uint64_t size = std::span(content).size_bytes();
    return tag + std::string(reinterpret_cast<const char*>(&size), sizeof(size)) +
           std::string(reinterpret_cast<const char*>(content.data()), size);
  };
  const std::string grid = section("GRID", std::array{0.01, 0.04});
  const std::string world = section("WRLD", std::array<std::uint64_t, 1>{7});
  const auto file = [&](const std::string& sections) {
    std::ostringstream stream;
    stream << bytes_of({}).substr(0, 16);
    io::ZstdWriter out(stream);
    const std::string content = sections + section("END ", std::string());
    out.write(std::as_bytes(std::span(content)));
    out.finish();
    return stream.str();
  };
  const std::string filler(9000, 'x');
  EXPECT_EQ(map_from(file(grid + section("note", filler) + world)).world, 7);
  EXPECT_TRUE(
      is_refused(file(grid + section("NEXT", filler) + world), "it needs the section 'NEXT'"));
  EXPECT_TRUE(is_refused(file(grid), "it is damaged (a section is missing"));
  EXPECT_TRUE(is_refused(file(grid + world + grid), "it is damaged (a section appears twice"));
  EXPECT_TRUE(
      is_refused(file(grid + world + section("VOXL", filler)), "it is damaged (a section has"));
  EXPECT_TRUE(is_refused(file(grid + world + section("BLKS", std::array{0, 0, 0})),
                         "it is damaged (a section is missing"));
  EXPECT_TRUE(is_refused(
      file(grid + world + section("FREE", std::array{0.05}) + section("FBLK", std::array{0, 0, 0})),
      "it is damaged (a section is missing"));
}

TEST(MapFormat, VoxelsMustFillTheirBlocks) {
  Random random(1);
  Voxels map = random_map(random, 1, 0.1);
  map.voxels.pop_back();
  EXPECT_THROW(bytes_of(map), std::invalid_argument);
}

TEST(MapFile, VoxelsThatNoFusionGivesAreRefused) {
  Random random(1);
  Voxels map = random_map(random, 1, 0.1);
  EXPECT_EQ(io::volume_from(map, "room.vxw", {.device = "cpu"}).block_count(), 1);
  map.voxels[0].weight = -1;
  EXPECT_THROW(io::volume_from(map, "room.vxw", {.device = "cpu"}), Error);
}

// Every later version must open this file, so never write it again. It holds 12 simulated views,
// from 0.8 m, of a sphere of one colour.
TEST(MapFile, Version1Opens) {
  const char* const file = VOXWELD_MAPS_DIR "/sphere-v1.vxw";
  const auto from_centre = [](const auto& p) {
    return std::hypot(p[0] - 0.1, p[1] + 0.2, p[2] - 0.3);
  };
  const Voxels map = io::read_map_file(file);
  EXPECT_EQ(map.voxel_size, 0.02);
  EXPECT_EQ(map.truncation, 0.06);
  EXPECT_EQ(map.blocks.size(), 32);
  EXPECT_EQ(map.world, kUnknownWorld);
  std::int64_t sum = 0;
  std::int64_t weight = 0;
  for (const Voxel& voxel : map.voxels) {
    sum += voxel.sum;
    weight += voxel.weight;
  }
  EXPECT_EQ(sum, 197239104);
  EXPECT_EQ(weight, 1046400);
  EXPECT_EQ(map.viewpoints.size(), 12);
  for (const Pose& pose : map.viewpoints) EXPECT_NEAR(from_centre(pose.translation()), 0.8, 1e-9);

  for (const Device& device : devices()) {
    SCOPED_TRACE(device.name);
    const Volume volume = Volume::load(file, {.device = device.name});
    EXPECT_TRUE(volume.export_voxels().voxels == map.voxels);
    const Mesh mesh = volume.extract_mesh();
    ASSERT_GT(mesh.colors.size(), 500);
    for (const Point& vertex : mesh.vertices.host())
      ASSERT_NEAR(from_centre(vertex), 0.15, map.voxel_size);
    for (const Color& color : mesh.colors.host()) ASSERT_EQ(color, (Color{200, 120, 40}));
  }
}

TEST(MapFile, Version1Merges) {
  Volume volume = Volume::load(VOXWELD_MAPS_DIR "/sphere-v1.vxw");
  const Voxels once = volume.export_voxels();
  volume.import_voxels(once);
  const Voxels twice = volume.export_voxels();
  for (std::size_t i = 0; i < once.voxels.size(); ++i) {
    ASSERT_EQ(twice.voxels[i].weight, 2 * once.voxels[i].weight);
  }
}

// Never write these files again either. A scanner that did not carve began each with the frame
// below, in grey, but by another rule of the voxel update.
TEST(MapFile, Version2OpensAndGivesItsFrameBackOrRefuses) {
  const std::vector<std::uint16_t> depth(std::size_t{32} * 24, 500);
  const Frame frame{.depth = {depth.data(), 32, 24}, .intrinsics = {60, 60, 15.5, 11.5}};
  for (const Device& device : devices()) {
    SCOPED_TRACE(device.name);
    Volume volume = Volume::load(VOXWELD_MAPS_DIR "/wall-v2.vxw", {.device = device.name});
    EXPECT_EQ(volume.options().voxel_size, 0.02);
    const Voxels map = volume.export_voxels();
    EXPECT_GT(map.world, kUnknownWorld);
    EXPECT_EQ(map.viewpoints, std::vector{Pose()});
    const Mesh mesh = volume.extract_mesh();
    ASSERT_GT(mesh.colors.size(), 50);
    for (const Point& vertex : mesh.vertices.host()) ASSERT_NEAR(vertex[2], 0.5, 1e-3);
    for (const Color& color : mesh.colors.host()) ASSERT_EQ(color, (Color{90, 90, 90}));
    EXPECT_THROW(volume.remove(frame, {}), std::invalid_argument);
    EXPECT_TRUE(volume.export_voxels().voxels == map.voxels);

    Volume tapered = Volume::load(VOXWELD_MAPS_DIR "/wall-v2-tapered.vxw", {.device = device.name});
    tapered.remove(frame, {});
    EXPECT_EQ(tapered.block_count(), 0);
  }
}

}  // namespace
}  // namespace voxweld
