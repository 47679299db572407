#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <memory>
#include <vector>

#include "job/fuse.hpp"
#include "job/live_view.hpp"
#include "simulate/simulate.hpp"

namespace voxweld {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr int kFrames = 6;

VolumeOptions coarse() { return {.voxel_size = 0.04, .device = "cpu"}; }

std::vector<ScanFrame> recording() {
  const simulate::Scene scene = simulate::furnished_room();
  const simulate::Sensor sensor{.camera = simulate::kinect_camera(160, 120)};
  std::vector<ScanFrame> frames;
  for (const Pose& pose : simulate::pan(kFrames, 5)) {
    const auto images = std::make_shared<simulate::Images>(simulate::render(scene, sensor, pose));
    const double seconds = 100 + 0.25 * static_cast<double>(frames.size());
    frames.push_back({images->frame(), frames.size(), seconds, "live", pose, images});
  }
  return frames;
}

/// Like a camera, it does not say how many frames will come.
class MemorySource : public io::FrameSource {
 public:
  explicit MemorySource(std::vector<ScanFrame> frames) : frames_(std::move(frames)) {
    if (frames_[0].camera_to_world) info_.poses_source = "odometry";
  }

  [[nodiscard]] const ScanInfo& info() const override { return info_; }
  std::optional<ScanFrame> next(std::vector<FrameProblem>& /*problems*/) override {
    return next_ < frames_.size() ? std::optional(frames_[next_++]) : std::nullopt;
  }

  void rewind() override { next_ = 0; }

 private:
  std::vector<ScanFrame> frames_;
  ScanInfo info_;
  std::size_t next_ = 0;
};

class Job : public testing::Test, public job::Observer {
 protected:
  Job() {
    std::string name = (fs::temp_directory_path() / "voxweld-XXXXXX").string();
    folder = mkdtemp(name.data());
    options.volume = coarse();
  }
  ~Job() override { fs::remove_all(folder); }

  [[nodiscard]] bool interrupted() const override { return done_ == stop_after; }
  void on_progress(std::size_t done, std::optional<std::size_t> total, std::size_t) override {
    EXPECT_FALSE(total);
    done_ = done;
  }

  job::Run run() {
    const auto open = [this](const ScanOptions&) { return std::make_unique<MemorySource>(frames); };
    return job::fuse(open, options, *this);
  }

  fs::path folder;
  std::vector<ScanFrame> frames = recording();
  job::FuseOptions options;
  std::optional<std::size_t> stop_after;

 private:
  std::size_t done_ = 0;
};

TEST_F(Job, FusesASourceOfUnknownLengthToItsOutputs) {
  options.save_map = folder / "map.vxw";
  options.trajectory = folder / "path.txt";
  options.surface.mesh = folder / "mesh.ply";
  const job::Run result = run();
  EXPECT_THAT(result.outputs.errors(), ElementsAre());
  EXPECT_GT(fs::file_size(options.surface.mesh), 12 * result.triangles);

  Volume expected(coarse());
  std::ifstream path(options.trajectory);
  for (const ScanFrame& frame : frames) {
    expected.integrate(frame.frame, *frame.camera_to_world);
    std::string row;
    ASSERT_TRUE(std::getline(path, row));
    EXPECT_EQ(std::stod(row), frame.timestamp);
  }
  EXPECT_TRUE(Volume::load(options.save_map, coarse()).export_voxels().voxels ==
              expected.export_voxels().voxels);
}

TEST_F(Job, TracksASourceWithoutPoses) {
  for (ScanFrame& frame : frames) frame.camera_to_world.reset();
  const job::Run result = run();
  EXPECT_TRUE(result.plan.track);
  EXPECT_EQ(result.log.fused, kFrames);
}

TEST_F(Job, SkipsAFrameThatLacksItsPoseUnlessStrict) {
  frames[2].camera_to_world.reset();
  const job::Run result = run();
  ASSERT_EQ(result.log.problems.size(), 1);
  EXPECT_EQ(result.log.problems[0].position, 2);
  options.scan.strict = true;
  EXPECT_THROW(run(), Error);
}

TEST_F(Job, WritesWhatItHasWhenInterrupted) {
  options.save_map = folder / "map.vxw";
  stop_after = 2;
  const job::Run result = run();
  EXPECT_EQ(result.log.fused, 2);
  EXPECT_THAT(result.outputs.warnings(), ElementsAre(HasSubstr("interrupted after 2 frames.")));
  EXPECT_GT(Volume::load(options.save_map, coarse()).block_count(), 0);
}

TEST_F(Job, DoesNotReplayAnEndlessSourceWhenMemoryRunsOut) {
  options.volume.voxel_size = 0.01;
  options.volume.max_memory = 2 << 20;
  const job::Run result = run();
  EXPECT_THAT(result.outputs.errors(), ElementsAre(HasSubstr("stopped after 0 frames:")));
}

TEST_F(Job, AViewerThatNeverAnswersHoldsNoFrameUp) {
  // It answers the greeting, reads the first line of news, and leaves a file to say so.
  const fs::path stuck = folder / "stuck";
  io::set_helper_command(
      {"/bin/sh", "-c", R"(read line; head -c 8 /dev/zero >&0; read line; : >"$0"; exec sleep 600)",
       stuck});
  job::LiveView view(false, {}, coarse());
  io::set_helper_command({});
  for (bool was_stuck = false; !was_stuck; std::this_thread::yield()) {
    was_stuck = fs::exists(stuck);
    for (const ScanFrame& frame : frames) view.show(frame, TrackStatus::tracked, Pose());
  }
  // It keeps the newest frame, and the one that it was sending.
  const auto is_held = [](const ScanFrame& frame) { return frame.pixels.use_count() > 1; };
  EXPECT_LE(std::ranges::count_if(frames, is_held), 2);
  EXPECT_TRUE(is_held(frames.back()));
}

TEST_F(Job, AViewNeedsThePythonPackage) {
  options.record = folder / "run.rrd";
  EXPECT_THAT([this] { run(); },
              testing::ThrowsMessage<Error>(HasSubstr(R"(pip install ".[view]")")));
  EXPECT_TRUE(fs::is_empty(folder));
}

}  // namespace
}  // namespace voxweld
