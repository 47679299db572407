// Accuracy on real scans. bench/engine/accuracy.py has the whole table.
#include <filesystem>

#include "engine/support.hpp"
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
