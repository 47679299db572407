// Loop closure on a live camera.
#include "voxweld/slam.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>

#include "engine/private_support.hpp"
#include "slam/live_map.hpp"
#include "voxweld/error.hpp"

namespace voxweld::test {
namespace {

using Poses = std::vector<std::optional<Pose>>;
using testing::HasSubstr;
using testing::ThrowsMessage;

VolumeOptions coarse() { return {.voxel_size = 0.03, .initial_blocks = 1024}; }

void track(Slam& slam, const Recording& recording, std::size_t first, std::size_t end) {
  for (std::size_t i = first; i < end; ++i) slam.track(recording.frames[i].frame);
}

auto count(const Poses& poses) {
  return std::ssize(poses) - std::ranges::count(poses, std::optional<Pose>());
}

class Live : public OnSharedDevice {
 protected:
  [[nodiscard]] bool is_fusion_of(const Volume& volume, const Poses& poses,
                                  const std::vector<PosedFrame>& frames) const {
    Volume fresh = make(coarse());
    for (std::size_t i = 0; i < poses.size(); ++i) {
      if (poses[i]) fresh.integrate(frames[i].frame, *poses[i]);
    }
    const Voxels own = volume.export_voxels();
    const Voxels expected = fresh.export_voxels();
    return !own.blocks.empty() && own.blocks == expected.blocks && own.voxels == expected.voxels;
  }

  const Recording turn{simulate::furnished_room(), kinect(), simulate::pan(40, 80)};
};
VOXWELD_ON_BOTH_DEVICES(Live);

TEST_P(Live, TheFinishedMapIsAFreshFusionAndRunsRepeatWhereverFramesAreKept) {
  std::vector<Voxels> maps;
  std::vector<Poses> paths;
  for (const std::size_t frame_memory : {std::size_t{1} << 30, std::size_t{0}}) {
    Volume volume = make(coarse());
    Slam slam(volume, {.frame_memory = frame_memory});
    Poses as_tracked;
    for (const PosedFrame& posed : turn.frames)
      as_tracked.push_back(slam.track(posed.frame).camera_to_world);
    EXPECT_TRUE(is_fusion_of(slam.volume(), as_tracked, turn.frames));
    EXPECT_TRUE(slam.finish().empty());
    EXPECT_EQ(count(slam.poses()), 40);
    EXPECT_EQ(slam.poses()[0], Pose());
    EXPECT_TRUE(is_fusion_of(volume, slam.poses(), turn.frames));
    EXPECT_NO_THROW(volume.remove(turn.frames[7].frame, *slam.poses()[7]));
    maps.push_back(volume.export_voxels());
    paths.push_back(as_tracked);
  }
  EXPECT_EQ(maps[0], maps[1]);
  EXPECT_EQ(paths[0], paths[1]);
}

TEST_P(Live, ALoopMovesOneFrameAtATimeAndTheMapStaysExact) {
  simulate::Sensor sensor = kinect();
  sensor.bias = 0.02;
  const Recording walk(simulate::corridor_ring(24), sensor, simulate::walk_ring(24, 0.12, 215));
  const VolumeOptions options = make(coarse()).options();
  const auto other = engine::open_device(options.device, 2);
  const auto map = other->make_map({{0.03, 0.12}, 1024});
  engine::World world(*other, *map, map->grid(), options);
  FairMutex mutex;
  slam::FrameStore store(*device, 1, 1 << 20, std::filesystem::temp_directory_path());
  slam::PathEstimator estimator(*device, options, nullptr, true);
  slam::LiveMap live({*other, *map, world, mutex}, store, estimator, true);
  const auto misplaced = [&] {
    int frames = 0;
    for (std::size_t i = 0; i < std::min(live.fused_poses().size(), walk.frames.size()); ++i)
      frames += separation(*live.fused_poses()[i], *estimator.main_pose(i)) > 0.03 ? 1 : 0;
    return frames;
  };
  int most_misplaced = 0;
  // The lens is then covered, while the map catches up.
  const simulate::Images blank = render({}, sensor, {});
  for (std::size_t i = 0; i < 460; ++i) {
    const auto before = live.fused_poses();
    const slam::HeldFrame held =
        store.add(check_frame(i < 215 ? walk.frames[i].frame : blank.frame(), options));
    estimator.track(held, {});
    ASSERT_EQ(live.add_latest(held).has_value(), i < 215);
    int moved = 0;
    for (std::size_t k = 0; k < i; ++k) moved += before[k] != live.fused_poses()[k] ? 1 : 0;
    ASSERT_LE(moved, 1);
    most_misplaced = std::max(most_misplaced, misplaced());
  }
  EXPECT_GT(most_misplaced, 50);
  EXPECT_EQ(misplaced(), 0);
  EXPECT_LE(store.memory_bytes(), 2 << 20);

  const std::lock_guard lock(mutex);
  const auto fresh = device->make_map({map->grid(), 1024});
  slam::MaskedFuser fuser;
  for (std::size_t i = 0; i < 215; ++i) {
    fuser.add({*device, *fresh, world, mutex},
              {check_frame(walk.frames[i].frame, options), *live.fused_poses()[i]},
              estimator.frames()[i].mask.unpacked(), Change::add, false);
  }
  EXPECT_TRUE(map->export_voxels().voxels == fresh->export_voxels().voxels);
}

TEST_P(Live, TheVolumeShowsTheLargestSegmentAloneAndFinishGivesTheOthers) {
  const Recording other(simulate::furnished_room(2), kinect(), simulate::pan(15, 30));
  Volume volume = make(coarse());
  Slam slam(volume);
  track(slam, other, 0, 15);
  std::vector<TrackResult> results;
  results.reserve(turn.frames.size());
  for (const PosedFrame& posed : turn.frames) results.push_back(slam.track(posed.frame));
  EXPECT_EQ(count_status(results, TrackStatus::lost), 15);
  EXPECT_EQ(results[15].status, TrackStatus::started);
  std::vector<PosedFrame> frames = other.frames;
  frames.insert(frames.end(), turn.frames.begin(), turn.frames.end());
  EXPECT_EQ(count(slam.poses()), 40);
  EXPECT_TRUE(is_fusion_of(volume, slam.poses(), frames));

  const std::vector<Segment> segments = slam.finish();
  ASSERT_EQ(segments.size(), 1);
  EXPECT_EQ(count(segments[0].poses), 15);
  EXPECT_TRUE(is_fusion_of(segments[0].volume, segments[0].poses, frames));
  EXPECT_TRUE(is_fusion_of(volume, slam.poses(), frames));
}

TEST_P(Live, FramesJoinAMapThatTheVolumeHeldEvenThoseFromBeforeTheyMetIt) {
  const Recording wide(simulate::furnished_room(), kinect(), simulate::pan(50, 150));
  Volume volume = make(coarse());
  volume.integrate(std::span(wide.frames).last(12));
  const Voxels before = volume.export_voxels();
  Slam slam(volume);
  EXPECT_EQ(slam.track(wide.frames[0].frame).status, TrackStatus::lost);
  track(slam, wide, 1, 45);
  slam.finish();
  const Poses poses = slam.poses();
  ASSERT_EQ(count(poses), 45);
  for (std::size_t i = 0; i < 45; ++i)
    EXPECT_LT(separation(*poses[i], wide.frames[i].camera_to_world), 0.04) << i;
  for (std::size_t i = 0; i < 45; ++i) volume.remove(wide.frames[i].frame, *poses[i]);
  EXPECT_TRUE(volume.export_voxels().voxels == before.voxels);
}

TEST_P(Live, AFullMapIsAnErrorThatLeavesItValid) {
  VolumeOptions options = coarse();
  options.initial_blocks = 64;
  options.max_memory = 3 << 20;
  Volume volume = make(options);
  Slam slam(volume);
  EXPECT_THROW(track(slam, turn, 0, 40), OutOfMemory);
  EXPECT_GT(volume.extract_mesh().triangles.size(), 1000);
  const Poses poses = slam.poses();
  EXPECT_GT(count(poses), 0);
  EXPECT_THROW(track(slam, turn, 39, 40), OutOfMemory);
  EXPECT_EQ(slam.poses(), poses);
  try {
    slam.finish();
  } catch (const OutOfMemory&) {
    EXPECT_TRUE(slam.finish().empty());
  }
  EXPECT_NO_THROW(volume.remove(turn.frames[0].frame, *slam.poses()[0]));
}

TEST_P(Live, NothingElseMayChangeTheVolumeUntilItIsFinished) {
  Volume volume = make(coarse());
  const auto integrate = [&] { volume.integrate(turn.frames[0].frame, {}); };
  {
    const Slam abandoned(volume);
    EXPECT_THAT(integrate, ThrowsMessage<Error>(HasSubstr("finish()")));
    EXPECT_THROW(Slam{volume}, Error);
    EXPECT_THROW(Scanner(volume).track(turn.frames[0].frame), Error);
  }
  Slam slam(volume);
  EXPECT_TRUE(slam.finish().empty());
  EXPECT_THAT([&] { slam.track(turn.frames[0].frame); },
              ThrowsMessage<Error>(HasSubstr("finished")));
  EXPECT_NO_THROW(integrate());
}

TEST_P(Live, AFrameThatIsRefusedIsNotCounted) {
  Volume volume = make(coarse());
  Slam slam(volume);
  const Pose world = moved(10, 0, 0);
  EXPECT_EQ(slam.track(turn.frames[0].frame, world).camera_to_world, world);
  EXPECT_THAT(refusal([&] { slam.track(turn.frames[1].frame); }), HasSubstr("odometry is missing"));
  EXPECT_THAT(refusal([&] { slam.track({}, world); }), HasSubstr("depth"));
  EXPECT_EQ(slam.poses(), Poses{world});
  Volume other = make(coarse());
  EXPECT_THAT([&] { Slam(other, {.spill_folder = "/no/such/folder"}); },
              ThrowsMessage<Error>(HasSubstr("/no/such/folder: No such file")));
}

TEST(SlamOnAFullDisk, RefusesFurtherFramesAndLosesNone) {
  const Recording turn(simulate::furnished_room(), kinect(), simulate::pan(20, 40));
  Volume volume({.voxel_size = 0.03, .device = "cpu", .initial_blocks = 1024});
  Slam slam(volume, {.frame_memory = 0});
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit none{0, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &none);
  std::string error;
  try {
    track(slam, turn, 0, 20);
  } catch (const Error& thrown) {
    error = thrown.what();
  }
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(error, HasSubstr("File too large. See spill_folder"));
  slam.finish();
  EXPECT_EQ(count(slam.poses()), 12);
  EXPECT_NO_THROW(volume.remove(turn.frames[11].frame, *slam.poses()[11]));
}

}  // namespace
}  // namespace voxweld::test
