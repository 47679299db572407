#include "model/clean.hpp"

#include <random>

#include "model/stretches.hpp"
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

TEST(Clean, WhatHangsOnALargerPartByACornerGoes) {
  // Squares of a grid: a sheet, two flaps in a chain from its corner, and two that are alone.
  constexpr int kSide = 14;
  const auto mesh_of = [](const std::vector<std::pair<int, int>>& more) {
    std::vector<std::pair<int, int>> squares = more;
    for (int i = 0; i < 36; ++i) squares.emplace_back(i % 6, i / 6);
    std::vector<Point> vertices;
    for (int y = 0; y < kSide; ++y) {
      for (int x = 0; x < kSide; ++x) vertices.push_back(narrowed({1.0 * x, 1.0 * y, 0}));
    }
    std::vector<Triangle> triangles;
    for (const auto& [x, y] : squares) {
      const int first = y * kSide + x;
      triangles.push_back({first, first + 1, first + kSide});
      triangles.push_back({first + 1, first + kSide + 1, first + kSide});
    }
    std::vector<Point> normals(vertices.size(), {0, 0, 1});
    return submesh({std::move(vertices), std::move(normals), {}, {}}, std::move(triangles));
  };
  const Mesh ragged = mesh_of({{6, 6}, {7, 6}, {6, 7}, {7, 7}, {8, 8}, {10, 0}, {11, 1}});
  EXPECT_TRUE(same_bytes(model::without_pinholes(ragged, model::all_of(ragged), 1, 1),
                         mesh_of({{10, 0}, {11, 1}})));
}

TEST(Clean, ThreadsFindTheSamePiecesAsOneDoes) {
  // So few random triangles make pieces of all sizes, each with vertices from all over.
  constexpr std::uint32_t kVertices = 40 * model::kStretch;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::vector<Triangle> triangles(kVertices / 5);
  for (Triangle& triangle : triangles) {
    for (std::int32_t& corner : triangle) corner = static_cast<std::int32_t>(random() % kVertices);
  }
  const Mesh mesh{std::vector<Point>(kVertices), {}, {}, std::move(triangles)};
  for (const int threads : {1, 5})
    EXPECT_TRUE(
        std::ranges::equal(model::label_pieces(mesh, threads).host(), label_components(mesh)));
}

TEST(Clean, ALargeMeshLosesTheSameCrumbsAndPinholesOnAnyThreads) {
  simulate::Images images = simulate::render(wall(1), exact(320, 240), {});
  for (int y = 5; y < 230; y += 11) {
    for (int x = 5; x < 310; x += 13) {
      // Holes, and specks in front of them.
      const float depth = (x + y) % 5 == 0 ? 0.8F : 0;
      for (int i = 0; i < 9; ++i) images.depth[320 * (y + i / 3) + x + i % 3] = depth;
    }
  }
  const Volume volume = fused({{images.frame(), {}}}, 0.005);
  const Mesh raw = volume.extract_mesh();
  ASSERT_GT(raw.vertices.size(), 3 * model::kStretch);
  const model::Kept kept = model::all_but_crumbs(raw, volume, 0);
  ASSERT_LT(kept.count, raw.vertices.size());

  const Mesh whole_pieces = triangles_where(raw, [&](const Triangle& triangle) {
    return kept.places.data()[triangle[0]] != model::Kept::kDropped;
  });
  const Mesh in_two_steps =
      model::without_pinholes(whole_pieces, model::all_of(whole_pieces), 0.005F, 1);
  EXPECT_GT(in_two_steps.vertices.size(), kept.count + 100);
  EXPECT_EQ(shape_of(in_two_steps).bad_edges, 0);
  for (const int threads : {1, 5})
    EXPECT_TRUE(same_bytes(model::without_pinholes(raw, kept, 0.005F, threads), in_two_steps));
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
