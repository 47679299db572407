// Accuracy on real scans. bench/engine/accuracy.py has the whole table.
#include <filesystem>

#include "engine/support.hpp"
#include "voxweld/scan.hpp"

namespace voxweld::test {
namespace {

class RealScans : public OnDevice {
 protected:
  /// False, with the test skipped, if the scan is absent.
  bool load(const char* name, const ScanOptions& options = {}) {
    const auto folder = std::filesystem::path(VOXWELD_DATA_DIR) / name;
    if (!std::filesystem::exists(folder)) {
      [&] { GTEST_SKIP() << folder << " is absent"; }();
      return false;
    }
    Scan scan = open_scan(folder, options);
    while (const auto next = scan.next()) {
      pixels_.push_back(next->pixels);
      frames.push_back({next->frame, *next->camera_to_world});
    }
    return true;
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
  std::vector<std::shared_ptr<const void>> pixels_;
};
VOXWELD_ON_BOTH_DEVICES(RealScans);

TEST_P(RealScans, Kitchen) {
  if (load("7scenes-kitchen")) expect_tracked(0.024);
}

TEST_P(RealScans, EveryFourthFrameOfXyz) {
  if (load("rgbd_dataset_freiburg1_xyz", {.frames = {.step = 4}})) expect_tracked(0.02);
}

TEST_P(RealScans, FastRotation) {
  if (load("rgbd_dataset_freiburg1_rpy")) expect_tracked(0.03);
}

TEST_P(RealScans, KitchenFromGivenPoses) {
  if (!load("7scenes-kitchen", {.color = false})) return;
  Volume volume = make();
  volume.integrate(frames);
  const MeshShape shape = shape_of(volume.extract_mesh());
  EXPECT_NEAR(shape.area, 16.5, 1.5);
  EXPECT_EQ(shape.bad_edges, 0);
}

}  // namespace
}  // namespace voxweld::test
