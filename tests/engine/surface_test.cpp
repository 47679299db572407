// Meshes, renderings and queries, against surfaces that are known exactly.
#include <algorithm>
#include <cmath>
#include <random>

#include "engine/support.hpp"

namespace voxweld::test {
namespace {

constexpr double kVoxel = 0.01;

double median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

double color_error(const Color& a, const Color& b) {
  return std::max({std::abs(a[0] - b[0]), std::abs(a[1] - b[1]), std::abs(a[2] - b[2])});
}

double median_color_error(const Mesh& mesh, const simulate::Scene& scene) {
  std::vector<double> errors;
  for (std::size_t i = 0; i < mesh.colors.size(); i += 7) {
    errors.push_back(
        color_error(mesh.colors.host()[i], scene.color(widened(mesh.vertices.host()[i]))));
  }
  return median(errors);
}

class Surface : public OnDevice {
 protected:
  [[nodiscard]] Volume scanned(const simulate::Scene& scene, const std::vector<Pose>& path,
                               const simulate::Sensor& sensor = {}) const {
    Volume volume = make();
    volume.integrate(Recording(scene, sensor, path).frames);
    return volume;
  }
};
VOXWELD_ON_BOTH_DEVICES(Surface);

TEST_P(Surface, AnEmptyVolumeShowsNothing) {
  const Volume volume = make();
  EXPECT_TRUE(volume.extract_mesh({.min_component = 5}).vertices.empty());
  const Rendering view = volume.raycast({5, 5, 2, 1}, 5, 3, {});
  EXPECT_EQ(std::count(view.depth.host().begin(), view.depth.host().end(), 0.0F), 15);
  EXPECT_TRUE(volume.query({}).distances.empty());
}

TEST_P(Surface, OneFrameOfAWallIsOneSheetThatFacesTheCamera) {
  const Mesh mesh = scanned(wall(1.003), {Pose()}).extract_mesh();
  const MeshShape shape = shape_of(mesh);
  const double seen_area = (320 / 262.5) * (240 / 262.5) * 1.003 * 1.003;
  EXPECT_GT(shape.area, 0.95 * seen_area);
  EXPECT_LT(shape.area, seen_area);
  // Euler's formula for a disc: no hole and no second piece.
  EXPECT_EQ(std::ssize(mesh.vertices) - shape.edges + std::ssize(mesh.triangles), 1);
  EXPECT_EQ(shape.unused_vertices, 0);
  for (const Point& vertex : mesh.vertices.host()) ASSERT_NEAR(vertex[2], 1.003, 1e-4);
  for (const Point& normal : mesh.normals.host()) ASSERT_NEAR(normal[2], -1, 1e-4);
  for (const Triangle& triangle : mesh.triangles.host()) {
    const auto corner = [&](int i, int axis) {
      return mesh.vertices.host()[triangle[i]][axis] - mesh.vertices.host()[triangle[0]][axis];
    };
    ASSERT_LT(corner(1, 0) * corner(2, 1) - corner(1, 1) * corner(2, 0), 0);
  }
}

TEST_P(Surface, ASphereSeenAllRoundIsWatertight) {
  const Vec3 centre{0.013, -0.02, 0.04};
  const simulate::Scene scene{{simulate::sphere(centre, 0.25)}};
  const Mesh mesh = scanned(scene, simulate::all_round(centre, 1, 40)).extract_mesh();
  const MeshShape shape = shape_of(mesh);
  EXPECT_EQ(shape.open_edges, 0);
  EXPECT_EQ(shape.bad_edges, 0);
  EXPECT_EQ(std::ssize(mesh.vertices) - shape.edges + std::ssize(mesh.triangles), 2);
  RecordProperty("rms_voxels", std::to_string(rms_distance(mesh, scene) / kVoxel));
  EXPECT_LE(rms_distance(mesh, scene), 0.15 * kVoxel);
  for (std::size_t i = 0; i < mesh.vertices.size(); ++i) {
    double outwards = 0;
    for (int axis = 0; axis < 3; ++axis)
      outwards +=
          mesh.normals.host()[i][axis] * (mesh.vertices.host()[i][axis] - centre[axis]) / 0.25;
    ASSERT_GT(outwards, 0.9);
  }
}

TEST_P(Surface, AFurnishedRoomIsAccurateInShapeAndColor) {
  const simulate::Scene room = simulate::furnished_room();
  const simulate::Sensor registered{.camera = simulate::kinect_camera(640, 480)};
  simulate::Sensor offset = registered;
  offset.color_camera = simulate::Camera{501, 377, {380, 385, 255, 180}};
  offset.depth_to_color = Pose::from_rotation_vector({-0.05, 0.01, 0.005}, {0.01, 0.02, -0.01});
  for (const simulate::Sensor& sensor : {registered, offset}) {
    const Mesh mesh = scanned(room, simulate::full_turn(24), sensor).extract_mesh();
    const double rms = rms_distance(mesh, room);
    const double color = median_color_error(mesh, room);
    RecordProperty("rms_voxels", std::to_string(rms / kVoxel));
    RecordProperty(sensor.color_camera ? "offset_color_error" : "color_error",
                   std::to_string(color));
    EXPECT_LE(rms, 0.15 * kVoxel);
    EXPECT_LE(color, 3);
  }
}

TEST_P(Surface, EveryPatternOfSignsGivesAClosedManifold) {
  constexpr int kBlocks = 4;
  constexpr int kSide = kBlocks * kBlockSide;
  Voxels field{kVoxel, 4 * kVoxel, {}, {}, {}, {}};
  std::mt19937 random(3);
  for (int block = 0; block < kBlocks * kBlocks * kBlocks; ++block) {
    const std::array<int, 3> at{block % kBlocks, block / kBlocks % kBlocks,
                                block / kBlocks / kBlocks};
    field.blocks.push_back({at[0] - 2, at[1] - 2, at[2] - 2});
    for (int i = 0; i < kBlockVoxels; ++i) {
      const auto [low, high] =
          std::minmax({8 * at[0] + i % 8, 8 * at[1] + i / 8 % 8, 8 * at[2] + i / 64});
      const bool on_rim = low == 0 || high == kSide - 1;
      field.voxels.push_back({on_rim ? 50 : static_cast<int>(random() % 200) - 100, 1});
    }
  }
  Volume volume = make();
  volume.import_voxels(field);
  const MeshShape shape = shape_of(volume.extract_mesh());
  EXPECT_GT(shape.edges, 100000);
  EXPECT_EQ(shape.open_edges, 0);
  EXPECT_EQ(shape.bad_edges, 0);
  EXPECT_EQ(shape.unused_vertices, 0);
}

TEST_P(Surface, OppositeEndsOfTheGridDoNotMeet) {
  const auto triangles_between = [&](std::array<int, 3> inside, std::array<int, 3> outside) {
    Voxels field{kVoxel, 4 * kVoxel, {inside, outside}, {}, {}, {}};
    field.voxels.resize(kBlockVoxels, {-50, 1});
    field.voxels.resize(std::size_t{2} * kBlockVoxels, {50, 1});
    Volume volume = make();
    volume.import_voxels(field);
    return volume.extract_mesh().triangles.size();
  };
  constexpr int kLast = kBlockLimit - 1;
  EXPECT_EQ(triangles_between({kLast - 1, kLast, kLast}, {kLast, kLast, kLast}), 2 * 7 * 7);
  EXPECT_EQ(triangles_between({kLast, 0, 0}, {-kBlockLimit, 1, 0}), 0);
  EXPECT_EQ(triangles_between({0, kLast, 0}, {0, -kBlockLimit, 1}), 0);
}

TEST_P(Surface, VoxelsFinerThanPixelsLeaveNoHoles) {
  const auto shot = simulate::render(wall(0.5), {.camera = simulate::kinect_camera(24, 18)}, {});
  Volume volume = make({.voxel_size = 0.003});
  volume.integrate(shot.frame(), {});
  const Mesh mesh = volume.extract_mesh();
  EXPECT_EQ(std::ssize(mesh.vertices) - shape_of(mesh).edges + std::ssize(mesh.triangles), 1);
}

TEST_P(Surface, FiltersRemoveFloatersAndRareSightings) {
  simulate::Scene with_floater = wall(1);
  with_floater.primitives.push_back(simulate::sphere({0, 0, 0.5}, 0.03));
  Volume volume = scanned(wall(1), {Pose(), Pose()});
  volume.integrate(simulate::render(with_floater, {}, {}).frame(), {});
  const auto nearest = [&](const MeshOptions& options) {
    const Mesh mesh = volume.extract_mesh(options);
    EXPECT_EQ(shape_of(mesh).unused_vertices, 0);
    EXPECT_EQ(mesh.colors.size(), mesh.vertices.size());
    float z = 9;
    for (const Point& vertex : mesh.vertices.host()) z = std::min(z, vertex[2]);
    return z;
  };
  EXPECT_NEAR(nearest({}), 0.47, 0.005);
  EXPECT_NEAR(nearest({.min_weight = 1}), 0.47, 0.005);
  EXPECT_NEAR(nearest({.min_weight = 1.5}), 1, 0.005);
  EXPECT_NEAR(nearest({.min_component = 500}), 1, 0.005);
  EXPECT_EQ(volume.extract_cloud().points.size(), volume.extract_mesh().vertices.size());
}

TEST_P(Surface, RaycastMatchesTheSceneFromANewPose) {
  const simulate::Scene room = simulate::furnished_room(1);
  const std::vector<Pose> path = simulate::pan(8, 50);
  const Pose pose = path[4] * Pose::from_rotation_vector({0.1, -0.05, 0.3}, {0, 0.05, 0.3});
  const simulate::Camera camera = simulate::kinect_camera(131, 97);
  const simulate::Images truth = simulate::render(room, {.camera = camera}, pose);
  const Rendering view =
      scanned(room, path).raycast(camera.intrinsics, camera.width, camera.height, pose);

  std::vector<double> depth_errors;
  std::vector<double> color_errors;
  std::vector<double> alignments;
  const Intrinsics& k = camera.intrinsics;
  for (int i = 0; i < std::ssize(truth.depth); ++i) {
    if (view.depth.host()[i] == 0) continue;
    const double z = truth.depth[i];
    const int row = i / camera.width;
    Vec3 point = pose * Vec3{(i % camera.width - k.cx) * z / k.fx, (row - k.cy) * z / k.fy, z};
    depth_errors.push_back(std::abs(view.depth.host()[i] - z));
    color_errors.push_back(color_error(view.colors.host()[i], room.color(point)));
    for (int axis = 0; axis < 3; ++axis) point[axis] += 1e-3 * view.normals.host()[i][axis];
    alignments.push_back(room.signed_distance(point) / 1e-3);
  }
  ASSERT_GT(depth_errors.size(), 0.85 * truth.depth.size());
  EXPECT_LT(median(depth_errors), 0.1 * kVoxel);
  EXPECT_LT(
      std::count_if(depth_errors.begin(), depth_errors.end(), [](double e) { return e > 0.02; }),
      0.02 * depth_errors.size());
  EXPECT_LE(median(color_errors), 3);
  EXPECT_GT(median(alignments), 0.98);
}

// A GPU shares out the rays by their number. Each width is an odd number of tiles.
TEST_P(Surface, RaycastFillsEveryPixelAtAnySize) {
  const Volume volume = scanned(wall(1), {Pose()});
  for (const int side : {1, 35, 139, 203, 331}) {
    const double middle = (side - 1) / 2.0;
    const Rendering view = volume.raycast({2.0 * side, 2.0 * side, middle, middle}, side, side, {});
    ASSERT_EQ(std::ssize(view.depth), side * side);
    for (const float depth : view.depth.host()) ASSERT_NEAR(depth, 1, 1e-3) << side;
  }
}

TEST_P(Surface, RaycastReachesPastTheDepthRangeAndSkipsBackFaces) {
  const Volume volume = scanned(wall(1), {Pose()});
  const auto centre_depth = [&](const Pose& pose) {
    return volume.raycast({100, 100, 0, 0}, 1, 1, pose).depth.host()[0];
  };
  EXPECT_NEAR(centre_depth(moved(0, 0, -20)), 21, 1e-3);
  EXPECT_NEAR(centre_depth(moved(0, 0, 0.97)), 0.03, 1e-3);
  EXPECT_EQ(centre_depth(simulate::look_at({0, 0, 2}, {0, 0, 0})), 0);
}

TEST_P(Surface, QueryGivesDistanceAndGradient) {
  const std::vector<Point> points{
      {0.1F, -0.2F, 0.98F}, {-0.08F, 0.08F, 1.013F}, {0, 0, 0.5F}, {1e30F, 0, 0}, {0, NAN, 1}};
  const FieldSamples samples = scanned(wall(1), {Pose()}).query(points);
  EXPECT_NEAR(samples.distances.host()[0], 0.02, 1e-4);
  EXPECT_NEAR(samples.distances.host()[1], -0.013, 1e-4);
  EXPECT_NEAR(samples.gradients.host()[1][0], 0, 0.01);
  EXPECT_NEAR(samples.gradients.host()[1][2], -1, 0.01);
  for (int i = 2; i < 5; ++i) EXPECT_TRUE(std::isnan(samples.distances.host()[i])) << i;
}

}  // namespace
}  // namespace voxweld::test
