#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "engine/support.hpp"

namespace voxweld::test {
namespace {

/// Each triangle with all that its corners hold.
using Soup = std::multiset<std::array<std::tuple<Point, Point, Color>, 3>>;

void add_triangles(const Mesh& mesh, Soup& soup) {
  for (const Triangle& triangle : mesh.triangles.host()) {
    Soup::value_type corners;
    std::ranges::transform(triangle, corners.begin(), [&](int i) {
      return std::tuple(mesh.vertices.host()[i], mesh.normals.host()[i], mesh.colors.host()[i]);
    });
    soup.insert(corners);
  }
}

/// What a viewer keeps.
struct Patches {
  MeshUpdates catch_up(const Volume& volume, double min_weight = 0) {
    MeshUpdates updates = volume.mesh_updates(revision, min_weight);
    revision = updates.revision;
    if (updates.starts_over) meshes.clear();
    for (const PatchKey& key : updates.removed) meshes.erase(key);
    for (const auto& [key, mesh] : updates.changed) meshes[key] = mesh;
    return updates;
  }

  [[nodiscard]] bool are(const Mesh& mesh) const {
    Soup parts, whole;
    for (const auto& [key, patch] : meshes) add_triangles(patch, parts);
    add_triangles(mesh, whole);
    return parts == whole;
  }

  std::uint64_t revision = 0;
  std::map<PatchKey, Mesh> meshes;
};

class Updates : public OnDevice {
 protected:
  const Recording turn{simulate::furnished_room(), kinect(80, 60), simulate::full_turn(12)};
};
VOXWELD_ON_BOTH_DEVICES(Updates);

TEST_P(Updates, AddUpToTheWholeMeshAfterAnySeriesOfChanges) {
  for (const unsigned seed : {1, 2, 3}) {
    std::mt19937 random(seed);
    std::uniform_real_distribution<double> place(-2, 2);
    Volume volume = make({.voxel_size = 0.04, .initial_blocks = 64});
    const double min_weight = seed == 3 ? 1.5 : 0;
    Patches patches;
    std::vector<PosedFrame> removable;
    std::size_t removed = 0;
    for (int step = 0; step < 20; ++step) {
      const PosedFrame& posed = turn.frames[random() % turn.frames.size()];
      const unsigned kind = random() % 8;
      if (kind < 2 && !removable.empty()) {
        volume.remove(removable.back().frame, removable.back().camera_to_world);
        removable.pop_back();
      } else if (kind == 2) {
        volume.erase(
            {.center = {place(random), 0, place(random)}, .radius = 2, .outside = step % 2 == 0});
        removable.clear();
      } else if (kind == 3) {
        volume.integrate(posed.frame, posed.camera_to_world * moved(0, 0, 0.5), {.carve = true});
        removable.clear();
      } else {
        volume.integrate(posed.frame, posed.camera_to_world);
        removable.push_back(posed);
      }
      // A reader need not ask after every change.
      if (random() % 3 == 0) continue;
      removed += patches.catch_up(volume, min_weight).removed.size();
      ASSERT_TRUE(patches.are(volume.extract_mesh({min_weight}))) << seed << ", " << step;
    }
    EXPECT_GT(removed, 0);
  }
}

TEST_P(Updates, FollowTheChangeAndNotTheMap) {
  Volume volume = make({.voxel_size = 0.03});
  for (int room = 0; room < 8; ++room)
    volume.integrate(turn.frames[0].frame, moved(9.6 * room, 0, 0));
  Patches patches;
  const std::size_t all = patches.catch_up(volume).changed.size();
  EXPECT_TRUE(patches.catch_up(volume).changed.empty());
  volume.erase({.center = {0, 0, -50}, .radius = 1});
  EXPECT_TRUE(patches.catch_up(volume).changed.empty());

  Volume other = make({.voxel_size = 0.03});
  other.integrate(turn.frames[0].frame, {});
  volume.merge(other);
  EXPECT_LE(patches.catch_up(volume).changed.size(), all / 7);
  EXPECT_TRUE(patches.are(volume.extract_mesh()));
  volume.erase({});
  patches.catch_up(volume);
  EXPECT_TRUE(patches.meshes.empty());
}

TEST_P(Updates, ListThousandsOfPatchesOnceEach) {
  Volume volume = make({.voxel_size = 0.1});
  for (int room = 0; room < 400; ++room)
    volume.integrate(turn.frames[0].frame, moved(12.8 * room, 0, 0));
  const MeshUpdates updates = volume.mesh_updates(0);
  std::set<PatchKey> keys;
  std::size_t triangles = 0;
  for (const auto& [key, mesh] : updates.changed) {
    keys.insert(key);
    triangles += mesh.triangles.size();
  }
  EXPECT_GT(keys.size(), 1000);
  EXPECT_EQ(keys.size(), updates.changed.size());
  EXPECT_EQ(triangles, volume.extract_mesh().triangles.size());
}

TEST_P(Updates, EachPatchHoldsJustItsOwnVertices) {
  Volume volume = make({.voxel_size = 0.03});
  volume.integrate(turn.frames);
  const MeshUpdates updates = volume.mesh_updates(0);
  EXPECT_TRUE(updates.starts_over && updates.removed.empty());
  EXPECT_GT(updates.changed.size(), 20);
  for (const auto& [key, mesh] : updates.changed) {
    EXPECT_EQ(shape_of(mesh).unused_vertices, 0);
    for (const Point& vertex : mesh.vertices.host()) {
      for (int axis = 0; axis < 3; ++axis)
        ASSERT_NEAR(vertex[axis] / 0.03, 32 * key[axis] + 16.5, 16.01);
    }
  }
  EXPECT_NE(refusal([&] { return volume.mesh_updates(updates.revision + 1); }).find("since is"),
            std::string::npos);
}

}  // namespace
}  // namespace voxweld::test
