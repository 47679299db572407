// Things that move are left out of tracking and of the map.
#include <algorithm>

#include "engine/odometry.hpp"
#include "engine/private_support.hpp"

namespace voxweld::test {
namespace {

/// Two people cross a room in opposite directions, from the sixth frame on.
std::vector<simulate::Images> crossing(const simulate::Scene& room, const std::vector<Pose>& path) {
  std::vector<simulate::Images> images;
  for (int i = 0; i < std::ssize(path); ++i) {
    simulate::Scene scene = room;
    const double walked = 0.06 * (i - 5);
    for (const auto& [x, z] : {std::pair(walked - 1, 0.9), {1.2 - walked, 1.3}}) {
      if (i < 5) break;
      const auto body = simulate::person(x, z, walked);
      scene.primitives.insert(scene.primitives.end(), body.begin(), body.end());
    }
    images.push_back(simulate::render(scene, kinect(), path[i], i));
  }
  return images;
}

class Motion : public OnDevice {
 protected:
  /// The vertices that are well off the room's surface.
  [[nodiscard]] std::ptrdiff_t ghosts_in(const Volume& map, const Pose& first) const {
    const Mesh mesh = map.extract_mesh();
    return std::ranges::count_if(mesh.vertices.host(), [&](const Point& p) {
      return room.distance(first * widened(p)) > 0.15;
    });
  }

  const simulate::Scene room = simulate::furnished_room();
};
VOXWELD_ON_BOTH_DEVICES(Motion);

TEST_P(Motion, PeopleNeitherDragTheCameraNorStayInTheMap) {
  const std::vector<Pose> path = simulate::pan(40, 5);
  const std::vector<simulate::Images> images = crossing(room, path);
  // Without carving, only the masks keep them out.
  Volume tracked = make({.voxel_size = 0.02});
  Volume unmasked = make({.voxel_size = 0.02});
  Scanner scanner(tracked, {.carve = false});
  double most_moving = 0;
  for (std::size_t i = 0; i < path.size(); ++i) {
    const TrackResult result = scanner.track(images[i].frame());
    ASSERT_LT(pose_error(result, path[0], path[i]), 0.025) << i;
    most_moving = std::max(most_moving, result.moving_share);
    unmasked.integrate(images[i].frame(), *result.camera_to_world);
  }
  EXPECT_GT(most_moving, 0.3);
  EXPECT_LT(ghosts_in(tracked, path[0]), 400);
  EXPECT_GT(ghosts_in(unmasked, path[0]), 1800);
}

TEST_P(Motion, AStillRoomHasNoMask) {
  const Recording walk(room, kinect(), simulate::walk_round(30, 60));
  Volume volume = make({.voxel_size = 0.02});
  Scanner scanner(volume);
  for (const TrackResult& result : track_all(scanner, walk.frames)) {
    EXPECT_TRUE(result.camera_to_world);
    EXPECT_EQ(result.moving_share, 0);
  }
}

TEST_P(Motion, AThingThatIsPutDownJoinsTheMap) {
  simulate::Scene with_box = room;
  with_box.primitives.push_back(simulate::box({0, 0.3, 1.1}, {0.4, 0.4, 0.2}, kTextured));
  const Recording before(room, kinect(), {Pose()});
  const Recording after(with_box, kinect(), {Pose()});
  Volume volume = make({.voxel_size = 0.02});
  Scanner scanner(volume);
  for (int i = 0; i < 6; ++i) scanner.track(before.frames[0].frame);
  EXPECT_GT(scanner.track(after.frames[0].frame).moving_share, 0.05);
  EXPECT_EQ(ghosts_in(volume, {}), 0);
  for (int i = 0; i < 90; ++i) scanner.track(after.frames[0].frame);
  EXPECT_EQ(scanner.track(after.frames[0].frame).moving_share, 0);
  EXPECT_GT(ghosts_in(volume, {}), 200);
}

TEST_P(Motion, APasserByLeavesNoGhost) {
  std::vector<Pose> path = simulate::pan(45, 10);
  // The camera turns back, since only what it sees through again can fade.
  for (int i = 42; i >= 0; i -= 2) path.push_back(path[i]);
  path.insert(path.end(), 4, Pose(path[0]));
  simulate::Scene scene = room;
  scene.primitives.push_back(simulate::box({}, {0.3, 0.6, 0.2}, kTextured));
  Volume volume = make({.voxel_size = 0.02});
  Scanner scanner(volume);
  for (int i = 0; i < std::ssize(path); ++i) {
    scene.primitives.back().local_to_world = moved(i < 35 ? -0.9 + 0.055 * i : 99, 0.2, 0.9);
    const TrackResult result = scanner.track(simulate::render(scene, kinect(), path[i], i).frame());
    EXPECT_LT(pose_error(result, path[0], path[i]), 0.02) << i;
  }
  EXPECT_EQ(ghosts_in(volume, path[0]), 0);
}

TEST_P(Motion, APasserByDoesNotDragTheCameraAlong) {
  for (const int variant : {2, 3, 4, 5}) {
    simulate::Scene scene = simulate::furnished_room(variant);
    scene.primitives.push_back(simulate::box({}, {0.3, 0.6, 0.2}, kTextured));
    const std::vector<Pose> path = simulate::pan(45, 10, variant);
    Volume map = make({.voxel_size = 0.02});
    Scanner own(map);
    for (int i = 0; i < 35; ++i) {
      scene.primitives.back().local_to_world = moved(-0.9 + 0.055 * i, 0.2, 0.9);
      const TrackResult result = own.track(simulate::render(scene, kinect(), path[i], i).frame());
      ASSERT_LT(pose_error(result, path[0], path[i]), 0.02) << variant << ", frame " << i;
    }
  }
}

class Masks : public OnSharedDevice {};
VOXWELD_ON_BOTH_DEVICES(Masks);

TEST_P(Masks, WithTheFramesAndPosesTheyReproduceTheMap) {
  const auto tracked = map_of({}, 0.02);
  const auto replayed = map_of({}, 0.02);
  engine::Odometry odometry(*device, *tracked, Change::add);
  const auto tracker = device->make_tracker();
  int masks = 0;
  for (const simulate::Images& images :
       crossing(simulate::furnished_room(), simulate::pan(20, 3))) {
    const CheckedFrame frame = checked({{{images.frame(), Pose()}}})[0].frame;
    const auto [result, mask, coasted] = odometry.track(frame, std::nullopt);
    tracker->load_frame(frame);
    tracker->frame_thumbnail();
    if (!mask.empty()) {
      tracker->mask_frame(mask);
      tracker->frame_thumbnail();
      ++masks;
    }
    tracker->fuse(*replayed, to_affine(result.camera_to_world.value()), Change::add);
  }
  EXPECT_GT(masks, 5);
  EXPECT_TRUE(replayed->export_voxels() == tracked->export_voxels());
}

}  // namespace
}  // namespace voxweld::test
