// Maps and poses of different world frames are aligned or refused, and never just added up.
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
  static bool is_refused(Volume volume, const Change& change) {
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

TEST_P(Worlds, TrackedMapsAreAlignedUnlessTheyBeganOnOneFrame) {
  const Pose truth = frames[0].camera_to_world.inverse() * frames[3].camera_to_world;
  EXPECT_LT(separation(copy_of(tracked(0)).merge(copy_of(tracked(3))), truth), 0.015);
  EXPECT_EQ(tracked(0).merge(tracked(0, 5)), Pose());
  EXPECT_EQ(copy_of(tracked(0), true).merge(tracked(1)), Pose());
}

TEST_P(Worlds, TrackedAndGivenAreAlignedUnlessTheirSurfacesAgree) {
  const Volume map = tracked(0);
  for (const Pose& world : {Pose(), turned, moved(0, 0, 0.1), far_off}) {
    const bool differs = world != Pose();
    EXPECT_LE(separation(copy_of(map).merge(given(world)) * world, {}), differs ? 0.015 : 0);
    EXPECT_LE(separation(given(world).merge(map), world), differs ? 0.015 : 0);
    EXPECT_EQ(is_refused(copy_of(map), fusing(world)), differs);
  }
  EXPECT_FALSE(is_refused(copy_of(map, true), fusing(far_off)));
}

TEST_P(Worlds, AnAlignedMapAddsWhatItAloneShowsAsOneSheetInItsColours) {
  const simulate::Scene room = simulate::furnished_room();
  const Recording wide(room, kinect(), simulate::pan(40, 200));
  Volume merged = empty();
  merged.integrate(std::span(wide.frames).first(22));
  Volume later = empty();
  Scanner scanner(later, {.carve = false});
  for (const PosedFrame& posed : std::span(wide.frames).last(22)) scanner.track(posed.frame);
  EXPECT_LT(separation(merged.merge(later), wide.frames[18].camera_to_world), 0.015);
  Volume whole = empty();
  whole.integrate(wide.frames);
  const Mesh mesh = merged.extract_mesh();
  EXPECT_NEAR(shape_of(mesh).area / shape_of(whole.extract_mesh()).area, 1, 0.05);
  EXPECT_LT(rms_distance(mesh, room), 1.3 * rms_distance(whole.extract_mesh(), room));
  double error = 0;
  for (std::size_t i = 0; i < mesh.vertices.size(); i += 50)
    error += std::abs(mesh.colors.host()[i][0] - room.color(widened(mesh.vertices.host()[i]))[0]);
  EXPECT_LT(50 * error / static_cast<double>(mesh.vertices.size()), 8);
}

TEST_P(Worlds, MapsOfOtherRoomsOrOfAPlaceThatRepeatsAreRefused) {
  const auto scanned = [&](const simulate::Scene& scene, const std::vector<Pose>& path,
                           bool is_tracked) {
    const Recording recording(scene, kinect(), path);
    Volume volume = empty();
    volume.integrate(recording.frames);
    Voxels voxels = volume.export_voxels();
    voxels.world = is_tracked ? 7 : kGivenWorld;
    volume = empty();
    volume.import_voxels(voxels);
    return volume;
  };
  for (const int seed : {1, 2}) {
    EXPECT_TRUE(is_refused(
        given({}), merging(scanned(simulate::furnished_room(seed), simulate::pan(6, 60), true))));
  }
  std::vector<Pose> row(16);
  for (int i = 0; i < 16; ++i)
    row[i] = simulate::look_at({0.5 * i - 1.5, 0, 0}, {0.5 * i - 1.5, 0.7, 2});
  const simulate::Scene rooms = simulate::identical_rooms(4);
  const Volume one = scanned(rooms, {simulate::look_at({12, 0, 0}, {12, 0.7, 2})}, true);
  EXPECT_THAT([&] { scanned(rooms, row, false).merge(one); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("more than one way")));
}

TEST_P(Worlds, PosesAfterTrackingMustNotContradictTheMap) {
  EXPECT_TRUE(is_refused(tracked(0), fusing(turned)));
  EXPECT_FALSE(is_refused(tracked(0), fusing({})));
}

TEST_P(Worlds, AMapOfAnUnknownWorldIsAlignedOnlyIfItContradicts) {
  for (const Pose& world : {Pose(), turned, far_off}) {
    Voxels voxels = given(world).export_voxels();
    voxels.world = kUnknownWorld;
    EXPECT_EQ(given({}).import_voxels(voxels) != Pose(), world == turned);
  }
}

TEST_P(Worlds, AHintPutsTrackingInTheCallersWorld) {
  Volume volume = empty();
  Scanner(volume).track(frames[0].frame, far_off);
  EXPECT_EQ(volume.merge(given({})), Pose());
}

}  // namespace
}  // namespace voxweld::test
