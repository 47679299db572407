#include "model/support.hpp"

namespace voxweld::test {
namespace {

/// The RMS distance from its triangles' middles to the scene, by area.
double error_of(const Mesh& mesh, const simulate::Scene& scene) {
  double squares = 0;
  for (const Triangle& triangle : mesh.triangles.host()) {
    const auto corners = model::corners_of(mesh, triangle);
    const double distance = scene.distance(widened(model::to_point(model::centroid(corners))));
    squares += distance * distance * model::length(model::area_vector(corners));
  }
  return std::sqrt(squares / shape_of(mesh).area);
}

TEST(Simplify, ARoomStaysWithinAFractionOfAVoxel) {
  const simulate::Scene room = simulate::furnished_room();
  simulate::Sensor sensor = exact(160, 120);
  sensor.color = false;
  const Volume volume = fused(Recording(room, sensor, simulate::pan(6, 100)).frames, 0.02);
  const Model model(volume);
  EXPECT_LT(5 * model.mesh.triangles.size(), model.full_mesh.triangles.size());
  EXPECT_LT(error_of(model.mesh, room), error_of(model.full_mesh, room) + 0.2 * 0.02);
  EXPECT_NEAR(shape_of(model.mesh).area / shape_of(model.full_mesh).area, 1, 0.04);

  for (const std::size_t most : {30000, 2000, 100}) {
    const std::size_t count = Model(volume, {.triangles = most}).mesh.triangles.size();
    EXPECT_LE(count, most);
    EXPECT_GT(count, most / 2);
  }
  EXPECT_THAT(refusal([&] { Model(volume, {.triangles = 0}); }), HasSubstr("triangles"));
}

TEST(Simplify, ALongWallHasNoCrackAndLosesNoBump) {
  simulate::Scene scene = wall(0.5);
  scene.primitives.push_back(simulate::box({11, 0, 0.5}, {0.08, 0.08, 0.03}));
  const Model model(fused(Recording(scene, exact(80, 60), line(60, {0.35, 0, 0})).frames, 0.01));
  const MeshShape light = shape_of(model.mesh);
  const MeshShape full = shape_of(model.full_mesh);
  const auto euler = [](const Mesh& mesh, const MeshShape& shape) {
    return std::ssize(mesh.vertices) - shape.edges + std::ssize(mesh.triangles);
  };
  EXPECT_LT(50 * model.mesh.triangles.size(), model.full_mesh.triangles.size());
  EXPECT_EQ(euler(model.mesh, light), euler(model.full_mesh, full));
  EXPECT_EQ(pieces_of(model.mesh), 1);
  EXPECT_LT(error_of(model.mesh, scene), 0.001);
  EXPECT_NEAR(std::ranges::min(model.mesh.vertices.host(), {}, [](Point p) { return p[2]; })[2],
              0.485, 0.002);
}

TEST(Simplify, VertexColorsKeepAPosterOnAFlatWall) {
  simulate::Scene scene = wall(1, {{230, 230, 230}});
  scene.primitives.push_back(simulate::box({0.1, 0, 1}, {0.3, 0.2, 1e-4}, {{20, 20, 20}}));
  const Model model(fused(Recording(scene, exact(160, 120), {Pose()}).frames, 0.01));
  double dark = 0;
  for (const Triangle& triangle : model.mesh.triangles.host()) {
    const double area = model::length(model::area_vector(model::corners_of(model.mesh, triangle)));
    for (const std::int32_t corner : triangle)
      dark += area / 3 * (230 - model.mesh.colors.data()[corner][0]) / 210;
  }
  EXPECT_NEAR(dark, 0.3 * 0.2, 0.012);
  EXPECT_LT(10 * model.mesh.triangles.size(), model.full_mesh.triangles.size());
}

}  // namespace
}  // namespace voxweld::test
