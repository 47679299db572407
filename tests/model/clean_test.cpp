#include "model/support.hpp"

namespace voxweld::test {
namespace {

Mesh cleaned(const Volume& volume, ModelOptions options = {}) {
  options.triangles = kAllTriangles;
  return Model(volume, options).mesh;
}

bool has_vertex_near(const Mesh& mesh, const Vec3f& place) {
  return std::ranges::any_of(mesh.vertices.host(), [&](const Point& vertex) {
    return model::length(model::to_vector(vertex) - place) < 0.05F;
  });
}

TEST(Clean, WhatOneFrameOfManySawGoesAndASmallRealThingStays) {
  simulate::Scene scene = wall(1);
  scene.primitives.push_back(simulate::sphere({0.1, 0, 0.7}, 0.016));
  simulate::Scene glitch = scene;
  glitch.primitives.push_back(simulate::sphere({-0.1, 0, 0.7}, 0.025));
  Volume volume = fused(Recording(scene, exact(160, 120), line(8, {0.005, 0, 0})).frames, 0.01);
  volume.integrate(Recording(glitch, exact(160, 120), {Pose()}).frames);

  const Mesh mesh = cleaned(volume);
  EXPECT_TRUE(has_vertex_near(mesh, {0.1F, 0, 0.7F}));
  EXPECT_FALSE(has_vertex_near(mesh, {-0.1F, 0, 0.7F}));
  EXPECT_LT(pieces_of(mesh), pieces_of(volume.extract_mesh()));
  const Mesh raw = cleaned(volume, {.min_component = 0});
  EXPECT_TRUE(has_vertex_near(raw, {-0.1F, 0, 0.7F}));
  EXPECT_TRUE(same_bytes(raw, volume.extract_mesh()));
  EXPECT_EQ(pieces_of(cleaned(volume, {.min_component = 200})), 1);

  const Mesh once = cleaned(fused(Recording(glitch, exact(160, 120), {Pose()}).frames, 0.01));
  EXPECT_EQ(pieces_of(once), 3);
}

TEST(Clean, PinholesCloseAndRealHolesStay) {
  simulate::Images images = simulate::render(wall(1), exact(160, 120), {});
  const auto without = [&](int left, int side) {
    for (int y = 50; y < 50 + side; ++y) std::fill_n(&images.depth[160 * y + left], side, 0);
    return fused({{images.frame(), {}}}, 0.01);
  };
  without(20, 12);
  const MeshShape with_hole = shape_of(without(20, 12).extract_mesh());
  without(60, 2);
  const Volume volume = without(100, 2);
  ASSERT_GT(shape_of(volume.extract_mesh()).open_edges, with_hole.open_edges);

  const MeshShape closed = shape_of(cleaned(volume));
  EXPECT_EQ(closed.open_edges, with_hole.open_edges);
  EXPECT_EQ(closed.bad_edges, 0);
  EXPECT_NEAR(closed.area, with_hole.area, 1e-4);
}

TEST(Clean, ABoxIsCutOutInTheModelsFrame) {
  const Volume volume = fused(Recording(wall(1), exact(80, 60), {Pose()}).frames, 0.02);
  const std::array box{Point{9.9F, -0.2F, 0}, Point{10.3F, 0.1F, 2}};
  const Mesh mesh = cleaned(volume, {.transform = moved(10, 0, 0), .crop = box});
  EXPECT_NEAR(shape_of(mesh).area, 0.4 * 0.3, 0.025);
  EXPECT_EQ(shape_of(mesh).unused_vertices, 0);
  EXPECT_TRUE(cleaned(volume, {.crop = box}).triangles.empty());
  EXPECT_THAT(refusal([&] {
                cleaned(volume, {.crop = std::array{box[1], box[0]}});
              }),
              HasSubstr("crop"));
}

TEST(Clean, AnEmptyMapGivesAnEmptyModel) {
  const Model model(fused({}, 0.01), {.object = true});
  EXPECT_TRUE(model.mesh.triangles.empty());
  EXPECT_TRUE(model.texture.empty());
}

}  // namespace
}  // namespace voxweld::test
