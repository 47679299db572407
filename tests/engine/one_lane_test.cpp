// The forms of the stages that a GPU thread runs, here on the CPU, against the SIMD packs.
#include <functional>

#include "device/cpu/executor.hpp"
#include "engine/engine.hpp"
#include "engine/private_support.hpp"

namespace voxweld {
namespace {

/// It has no chunks either, so it also shows that those hide no block.
struct OneLaneExecutor : CpuExecutor {
  static constexpr std::size_t kCheapSteps = std::size_t{1} << 30;
  static constexpr bool kHasQuickAtomics = true;
  using CpuExecutor::CpuExecutor;

  template <class Job>
  [[nodiscard]] auto in_lanes(int width, int height, const Job& job) const {
    return OverPixels(width, height, [job](int x, int y, auto&... more) {
      return job.template run<OneLane>(x, y, more...);
    });
  }
};

template <class Visitor>
void visit_blocks(OneLaneExecutor& executor, const BlockIndex& index, const Visitor& visitor) {
  ASSERT_EQ(index.chunk_count, 0);
  executor.for_each(VisitNewest(index, visitor));
}

template <class Job>
void cast_rays(OneLaneExecutor& executor, const Job& job) {
  const Image<TileRange>& tiles = job.view.tiles;
  executor.for_each(executor.in_lanes(tiles.cols * kTileSide, tiles.rows * kTileSide, job));
}

void update_voxels(OneLaneExecutor& /*executor*/, const UpdateJob& job) {
  for (std::uint32_t i = 0; i < job.work(); ++i) {
    Slot& slot = job.map.slots[job.map.pending[i]];
    for (int voxel = 0; voxel < kSlabVoxels; ++voxel)
      (job.map.has_color ? update_column<true> : update_column<false>)(job, slot, voxel);
    job.finish(slot, slot.block);
  }
  job.hand_over();
}

}  // namespace

template <>
class BlockRequester<OneLaneExecutor> {
 public:
  explicit BlockRequester(OneLaneExecutor& /*executor*/) {}

  template <class Loop, class... Beside>
  void run(const Loop& loop, const BlockRequest& request, const Beside&... beside) {
    Half first{request, 0};
    Half second{request, 1};
    for (std::uint32_t i = 0; i < loop.count; ++i) {
      request.reading_counts() += loop(i, first);
      loop(i, second);
    }
    (CpuExecutor(1).for_each(beside), ...);
  }

 private:
  struct Half {
    BlockRequest request;
    int half;

    [[nodiscard]] int first_half() const { return half; }
    [[nodiscard]] int last_half() const { return half; }
    void operator()(const Vec3i& block) const {
      request.map.request(block, request.task, request.create);
    }
  };
};

template <>
class AlignRunner<OneLaneExecutor> {
 public:
  explicit AlignRunner(OneLaneExecutor& /*executor*/) {}

  void run(const AlignJob& job) {
    Solver solver{};
    gauss_newton(job, solver, *this);
  }

  static void once_for_each_solver(auto work) { work(); }
  static bool is_first() { return true; }

  void add_up(const AlignJob& job, const Estimate& estimate) {
    const Image<Surfel>& surfels = job.frame.levels[estimate.level].surfels;
    total = {};
    for (int y = 0; y < surfels.rows; ++y) {
      Sums row{};
      for (int x = 0; x < surfels.cols; ++x) {
        job.add_residuals<OneLane>(estimate, x, y, row);
        if (job.wants_outlines(estimate)) add_outline(job.frame.levels[0], x, y, row);
      }
      for (int i = 0; i < kSumCount; ++i) total[i] += row[i];
    }
  }

  Sums total{};
};

namespace test {
namespace {

class OneLaneForms : public testing::Test {
 protected:
  struct Side {
    std::shared_ptr<engine::Device> device;
    std::unique_ptr<engine::Map> map = device->make_map({{0.007, 0.028}, 64, 0, 0.1});
  };

  void fuse(std::span<const PosedFrame> frames, Change change) {
    const FusionResult counts = one_lane.map->fuse(checked(frames), change);
    EXPECT_EQ(packs.map->fuse(checked(frames), change).readings, counts.readings);
  }

  const Recording pan{simulate::furnished_room(), kinect(101, 75), simulate::pan(5, 60)};
  Side one_lane{std::make_shared<engine::Engine<OneLaneExecutor>>(1)};
  Side packs{engine::open_cpu(2)};
};

TEST_F(OneLaneForms, UpdateToTheSameBits) {
  fuse(pan.frames, Change::add);
  ASSERT_GT(packs.map->block_count(), 8 * CpuExecutor::kCheapSteps);
  const std::vector<PosedFrame> moved_on{{pan.frames[0].frame, moved(0, 0, 0.5)}};
  fuse(moved_on, Change::add_and_carve);
  fuse(std::span(pan.frames).last(1), Change::remove);
  EXPECT_TRUE(one_lane.map->export_voxels() == packs.map->export_voxels());
  EXPECT_TRUE(same_bytes(one_lane.map->extract_mesh({}), packs.map->extract_mesh({})));
}

TEST_F(OneLaneForms, ScatterBeamsToTheSameBits) {
  const Pose pose = Pose::from_rotation_vector({0.2, 0, 0.1}, {1.4, 0.2, 0});
  const std::vector<Point> points =
      simulate::lidar_scan(simulate::furnished_room(), {16, 256}, pose);
  for (Side* side : {&one_lane, &packs}) {
    for (const auto& [at, change] :
         {std::pair(pose, Change::add), {Pose(), Change::add}, {Pose(), Change::remove}})
      side->map->fuse_points({points, at, 0.1F, 10, Memory::host, nullptr}, change);
  }
  ASSERT_GT(packs.map->block_count(), 1000);
  EXPECT_TRUE(one_lane.map->export_voxels() == packs.map->export_voxels());
}

TEST_F(OneLaneForms, RaycastToTheSameBits) {
  fuse(pan.frames, Change::add);
  const auto view_of = [&](Side& side) {
    const Rendering view =
        side.map->raycast(Pinhole::from(pan.frames[0].frame.intrinsics), 101, 75,
                          pan.frames[2].camera_to_world * moved(0.1, 0, 0.2), Memory::host);
    return std::tuple(copied(view.depth), copied(view.normals), copied(view.colors));
  };
  const auto expected = view_of(packs);
  EXPECT_LT(std::ranges::count(std::get<0>(expected), 0.0F), 1500);
  EXPECT_TRUE(view_of(one_lane) == expected);

  // The packs remember where a block's surface is, so each kind of change must reach them.
  const Voxels first = packs.map->export_voxels();
  const std::vector<PosedFrame> moved_on{{pan.frames[2].frame, moved(0, 0, 0.03)}};
  const std::function<void(engine::Map&)> changes[] = {
      [&](auto& map) { map.fuse(checked(std::span(pan.frames).first(2)), Change::remove); },
      [&](auto& map) { map.fuse(checked(moved_on), Change::add_and_carve); },
      [&](auto& map) {
        map.erase({.high = {INFINITY, 0, INFINITY}});
      },
      [&](auto& map) { map.import_voxels(first); }};
  for (const auto& change : changes) {
    const auto before = view_of(packs);
    change(*one_lane.map);
    change(*packs.map);
    EXPECT_FALSE(view_of(packs) == before);
    EXPECT_TRUE(view_of(one_lane) == view_of(packs));
  }
}

TEST_F(OneLaneForms, AlignAlikeButForTheOrderOfTheirSums) {
  fuse(pan.frames, Change::add);
  const Pose& truth = pan.frames[2].camera_to_world;
  const auto aligned = [&](Side& side) {
    const auto tracker = side.device->make_tracker();
    tracker->load_frame(checked(pan.frames)[2].frame);
    return tracker->align(*side.map, truth * moved(0.02, -0.01, 0.02),
                          {kAlignOptions.noise, 1, ColorRole::leading, true, 0.1F});
  };
  const engine::Alignment ours = aligned(one_lane);
  const engine::Alignment expected = aligned(packs);
  EXPECT_LT(separation(to_pose(ours.fit.world_from_camera), truth), 0.01);
  EXPECT_LT(
      separation(to_pose(ours.fit.world_from_camera), to_pose(expected.fit.world_from_camera)),
      1e-4);
  EXPECT_NEAR(ours.fit.inlier_share, expected.fit.inlier_share, 1e-3);
  EXPECT_NEAR(ours.fit.correlation, expected.fit.correlation, 1e-3);
  for (int i = 0; i < 36; i += 7)
    EXPECT_NEAR(ours.information[i] / expected.information[i], 1, 0.01);
}

}  // namespace
}  // namespace test
}  // namespace voxweld
