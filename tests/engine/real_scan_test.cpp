// Accuracy on real scans. bench/engine/accuracy.py has the whole table.
#include <algorithm>
#include <filesystem>

#include "engine/support.hpp"
#include "slam/two_pass.hpp"
#include "voxweld/scan.hpp"

namespace voxweld::test {
namespace {

class RealScans : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (!std::filesystem::exists(data_)) GTEST_SKIP() << "the real scans are not in " << data_;
  }

  /// Throws for a scan that is absent, so that no test can pass by skipping it.
  void load(const char* name, const ScanOptions& options = {}) {
    Scan scan = open_scan(data_ / name, options);
    while (const auto next = scan.next()) {
      pixels_.push_back(next->pixels);
      frames.push_back({next->frame, *next->camera_to_world});
    }
  }

  void expect_tracked(double max_ate) {
    Volume volume = make();
    Scanner scanner(volume);
    const auto results = track_all(scanner, frames);
    EXPECT_EQ(count_poses(results), frames.size());
    EXPECT_LE(ate(results, frames), max_ate);
  }

  /// Plays the thirds in that order, with loop closure.
  void expect_joined(const std::array<std::size_t, 3>& order, double max_ate) {
    Volume volume = make();
    TwoPass passes(volume);
    std::vector<PosedFrame> played;
    for (const std::size_t third : order) {
      for (std::size_t i = third * frames.size() / 3; i < (third + 1) * frames.size() / 3; ++i)
        passes.track(played.emplace_back(frames[i]).frame, nullptr, std::nullopt);
    }
    const slam::Path& path = passes.close_loops();
    EXPECT_EQ(count_poses(path.frames), frames.size());
    EXPECT_EQ(std::ranges::max(path.segments), 0);
    EXPECT_LE(ate(path.frames, played), max_ate);
  }

  std::vector<PosedFrame> frames;

 private:
  std::filesystem::path data_ = VOXWELD_DATA_DIR;
  std::vector<std::shared_ptr<const void>> pixels_;
};
VOXWELD_ON_BOTH_DEVICES(RealScans);

TEST_P(RealScans, Kitchen) {
  load("7scenes-kitchen");
  expect_tracked(0.024);
}

TEST_P(RealScans, EveryFourthFrameOfXyz) {
  load("rgbd_dataset_freiburg1_xyz", {.frames = {.step = 4}});
  expect_tracked(0.02);
}

TEST_P(RealScans, FastRotation) {
  load("rgbd_dataset_freiburg1_rpy");
  expect_tracked(0.03);
}

TEST_P(RealScans, APictureThatMirrorsAWindow) {
  load("icl-nuim-kt2");
  expect_tracked(0.0015);
}

TEST_P(RealScans, Crowd) {
  load("bonn-crowd");
  expect_tracked(0.03);
}

// The limits of these three are 1.2 times the whole scan's error.
TEST_P(RealScans, FramesBeforeAPlaceHoldsAreKeptThoughTheyShowTheBacksOfThings) {
  load("rgbd_dataset_freiburg1_xyz");
  expect_joined({0, 2, 1}, 0.0121);
}

TEST_P(RealScans, ColourLeadsFromTheStartOfALaterSegment) {
  load("rgbd_dataset_freiburg1_rpy");
  expect_joined({2, 1, 0}, 0.0194);
}

TEST_P(RealScans, AWalkJoinsUpThoughItsBestDepthComesLast) {
  load("hololens");
  expect_joined({2, 1, 0}, 0.0312);
}

TEST_P(RealScans, AFewFramesThatCoastedAreNotJoinedToTheRest) {
  load("hololens", {.color = false});
  Volume volume = make();
  TwoPass passes(volume);
  std::vector<PosedFrame> played(frames.begin() + 123, frames.begin() + 176);
  played.insert(played.end(), frames.begin() + 130, frames.begin() + 170);
  for (const PosedFrame& posed : played) passes.track(posed.frame, nullptr, std::nullopt);
  slam::Path path = passes.close_loops();
  for (std::size_t i = 0; i < played.size(); ++i) {
    if (path.segments[i] != 0) path.frames[i].camera_to_world.reset();
  }
  EXPECT_GT(count_poses(path.frames), 50);
  EXPECT_LT(ate(path.frames, played), 0.03);
}

TEST_P(RealScans, KitchenFromGivenPoses) {
  load("7scenes-kitchen", {.color = false});
  Volume volume = make();
  volume.integrate(frames);
  const MeshShape shape = shape_of(volume.extract_mesh());
  EXPECT_NEAR(shape.area, 16.5, 1.5);
  EXPECT_EQ(shape.bad_edges, 0);
}

}  // namespace
}  // namespace voxweld::test
