#include <numbers>

#include "model/support.hpp"

namespace voxweld::test {
namespace {

using simulate::box;
using simulate::cylinder;
constexpr double kPi = std::numbers::pi;

/// The things stand on the table, whose top is y = 0.
Volume scanned(const std::vector<simulate::Primitive>& things, double degrees = 360) {
  simulate::Scene scene = simulate::pawn_on_table();
  scene.primitives.resize(scene.primitives.size() - 3);
  scene.primitives.insert(scene.primitives.end(), things.begin(), things.end());
  Recording recording(scene, kinect(240, 180), simulate::orbit({0, -0.1, 0}, 0.55, 24, degrees));
  for (PosedFrame& posed : recording.frames) posed.frame.max_depth = 1.2;
  return fused(recording.frames, 0.005);
}

/// Returns its volume.
double expect_solid(const Model& model) {
  const Mesh mesh = model::transformed(model.mesh, model.upright);
  EXPECT_EQ(shape_of(mesh).open_edges, 0);
  EXPECT_EQ(shape_of(mesh).bad_edges, 0);
  EXPECT_EQ(pieces_of(mesh), 1);
  double volume = 0;
  double base = 0;
  for (const Triangle& triangle : mesh.triangles.host()) {
    const auto [a, b, c] = model::corners_of(mesh, triangle);
    volume += dot(a, cross(b, c)) / 6;
    EXPECT_GT(a.z, -1e-5);
    if (std::max({a.z, b.z, c.z}) < 1e-5) base -= model::area_vector({a, b, c}).z;
  }
  EXPECT_GT(base, 0.002);
  return volume;
}

TEST(Object, ABoxAndACanHaveTheirVolumesWithoutTheirNeighbour) {
  const simulate::Primitive neighbour = box({0.3, -0.03, 0.2}, {0.1, 0.06, 0.1});
  simulate::Primitive askew = box({}, {0.2, 0.16, 0.14});
  askew.local_to_world = Pose::from_rotation_vector({0, -0.08, 0}, {0, 0.4, 0});
  for (const auto& [thing, truth] :
       {std::pair(askew, 0.2 * 0.16 * 0.14),
        {cylinder({0, -0.1, 0}, 0.08, 0.2), kPi * 0.08 * 0.08 * 0.2}}) {
    const Volume volume = scanned({thing, neighbour});
    EXPECT_NEAR(expect_solid(Model(volume, {.object = true, .triangles = kAllTriangles})) / truth,
                1, 0.03);
    const Model light(volume, {.object = true});
    EXPECT_NEAR(expect_solid(light) / truth, 1, 0.03);
    EXPECT_LT(rms_distance(light.full_mesh, {{thing}}), 0.002);
  }
}

TEST(Object, AStoolKeepsItsSeatAndTheRoomBetweenItsLegs) {
  std::vector<simulate::Primitive> stool{box({0, -0.16, 0}, {0.22, 0.04, 0.22})};
  for (const double x : {-0.08, 0.08}) {
    for (const double z : {-0.08, 0.08}) stool.push_back(box({x, -0.07, z}, {0.035, 0.14, 0.035}));
  }
  const Volume volume = scanned(stool);
  const double truth = 0.22 * 0.04 * 0.22 + 4 * 0.035 * 0.14 * 0.035;
  // No camera sees under the seat.
  EXPECT_NEAR(expect_solid(Model(volume, {.object = true})) / truth, 1.1, 0.25);
  const Model coarse(volume, {.object = true, .triangles = 200});
  EXPECT_EQ(shape_of(coarse.mesh).bad_edges + shape_of(coarse.mesh).open_edges, 0);
  EXPECT_LT(coarse.mesh.triangles.size(), 1000);
}

TEST(Object, ASideThatNoCameraSawIsClosed) {
  const Model model(scanned({cylinder({0, -0.1, 0}, 0.08, 0.2)}, 120), {.object = true});
  // It is closed rather flatly, which takes a slice off the can.
  EXPECT_NEAR(expect_solid(model) / (kPi * 0.08 * 0.08 * 0.2), 0.87, 0.13);
}

TEST(Object, CamerasThatCircleNothingAreRefused) {
  const auto refusal_of = [](const std::vector<Pose>& path) {
    const Volume volume =
        fused(Recording(simulate::furnished_room(), kinect(80, 60), path).frames, 0.05);
    return failure([&] { Model(volume, {.object = true}); });
  };
  EXPECT_THAT(refusal_of(simulate::full_turn(12)), HasSubstr("look apart"));
  EXPECT_THAT(refusal_of(line(3, {0.3, 0, 0})), HasSubstr("one way"));
  EXPECT_THAT(failure([] { Model(scanned({}), {.object = true}); }), HasSubstr("finds nothing"));
}

}  // namespace
}  // namespace voxweld::test
