// Maps and poses of different world frames are never added up.
#include <gmock/gmock.h>

#include "engine/support.hpp"
#include "voxweld/error.hpp"

namespace voxweld::test {
namespace {

class Worlds : public OnDevice {
 protected:
  [[nodiscard]] Volume empty(bool same_world = false) const {
    return make({.voxel_size = 0.02, .initial_blocks = 256, .same_world = same_world});
  }

  [[nodiscard]] Volume tracked(std::size_t first, std::size_t count = 3) const {
    Volume volume = empty();
    Scanner scanner(volume);
    for (const PosedFrame& posed : frames.subspan(first, count)) scanner.track(posed.frame);
    return volume;
  }

  /// With `from_first`, in the world of the first camera.
  [[nodiscard]] std::vector<PosedFrame> posed_in(const Pose& from_first) const {
    std::vector<PosedFrame> all = pan.frames;
    const Pose change = from_first * all[0].camera_to_world.inverse();
    for (PosedFrame& posed : all) posed.camera_to_world = change * posed.camera_to_world;
    return all;
  }

  [[nodiscard]] Volume given(const Pose& from_first) const {
    Volume volume = empty();
    volume.integrate(posed_in(from_first));
    return volume;
  }

  [[nodiscard]] Volume copy_of(const Volume& volume, bool same_world = false) const {
    Volume copy = empty(same_world);
    copy.merge(volume);
    return copy;
  }

  template <class Change>
  static bool is_refused(Volume volume, Change change) {
    const Voxels before = volume.export_voxels();
    try {
      change(volume);
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("same_world"));
      EXPECT_TRUE(volume.export_voxels() == before);
      return true;
    }
    return false;
  }

  static auto merging(const Volume& other) {
    return [&other](Volume& volume) { volume.merge(other); };
  }
  [[nodiscard]] auto fusing(const Pose& from_first) const {
    return [all = posed_in(from_first)](Volume& volume) { volume.integrate(all); };
  }

  const Recording pan{simulate::furnished_room(), kinect(), simulate::pan(6, 10)};
  const std::span<const PosedFrame> frames = pan.frames;
  const Pose turned = Pose::from_rotation_vector({0.3, -0.2, -0.5}, {0.1, 0.3, 0});
  const Pose far_off = moved(500, 0, 0);
};
VOXWELD_ON_BOTH_DEVICES(Worlds);

TEST_P(Worlds, TrackedMapsJoinOnlyIfTheyBeganOnOneFrame) {
  EXPECT_TRUE(is_refused(tracked(0), merging(tracked(1))));
  EXPECT_TRUE(is_refused(copy_of(tracked(0)), merging(copy_of(tracked(3)))));
  EXPECT_FALSE(is_refused(tracked(0), merging(tracked(0, 5))));
  EXPECT_FALSE(is_refused(copy_of(tracked(0), true), merging(tracked(1))));
}

TEST_P(Worlds, TrackedAndGivenJoinOnlyIfTheirSurfacesAgree) {
  const Volume map = tracked(0);
  for (const Pose& world : {Pose(), turned, moved(0, 0, 0.1), far_off}) {
    const bool differs = world != Pose();
    EXPECT_EQ(is_refused(copy_of(map), merging(given(world))), differs);
    EXPECT_EQ(is_refused(given(world), merging(map)), differs);
    EXPECT_EQ(is_refused(copy_of(map), fusing(world)), differs);
  }
  EXPECT_FALSE(is_refused(copy_of(map, true), fusing(far_off)));
}

TEST_P(Worlds, PosesAfterTrackingMustNotContradictTheMap) {
  EXPECT_TRUE(is_refused(tracked(0), fusing(turned)));
  EXPECT_FALSE(is_refused(tracked(0), fusing({})));
}

TEST_P(Worlds, AMapOfAnUnknownWorldJoinsUnlessItContradicts) {
  for (const Pose& world : {Pose(), turned, far_off}) {
    Voxels voxels = given(world).export_voxels();
    voxels.world = kUnknownWorld;
    EXPECT_EQ(is_refused(given({}), [&](Volume& volume) { volume.import_voxels(voxels); }),
              world == turned);
  }
}

TEST_P(Worlds, AHintPutsTrackingInTheCallersWorld) {
  Volume volume = empty();
  Scanner(volume).track(frames[0].frame, far_off);
  EXPECT_FALSE(is_refused(std::move(volume), merging(given({}))));
}

}  // namespace
}  // namespace voxweld::test
