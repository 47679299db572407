#include "device/cpu/executor.hpp"

#include <numeric>

#include "core/stage_times.hpp"
#include "device/cpu/view_box.hpp"

namespace voxweld {
namespace {

template <class Loop>
struct WithinBox {
  std::uint32_t count;
  const BlockKey* keys;
  ViewBox box;
  Loop loop;

  void operator()(std::uint32_t block) const {
    if (box.contains(keys[block])) loop(block);
  }
};

float farthest(const Image<Reading>& readings, int threads) {
  // Positive floats order as their bits do.
  Reading greatest = 0;
#pragma omp parallel for reduction(max : greatest) num_threads(threads)
  for (int y = 0; y < readings.rows; ++y) {
    const Reading* row = &at(readings, 0, y);
    for (int x = 0; x < readings.cols; ++x) greatest = greater(greatest, row[x]);
  }
  return depth_of(greatest);
}

}  // namespace

CpuExecutor::CpuExecutor(int threads)
    : team_(threads),
      members_(static_cast<std::size_t>(threads)),
      loops_(choose_instruction_set().loops) {}

CpuExecutor::Scope CpuExecutor::enter() {
  if (StageTimes::current() != nullptr) stage_start_ = std::chrono::steady_clock::now();
  return {};
}

void CpuExecutor::end_stage(const char* name) {
  StageTimes* times = StageTimes::current();
  if (times == nullptr) return;
  const auto now = std::chrono::steady_clock::now();
  times->milliseconds[name] +=
      std::chrono::duration<double, std::milli>(now - stage_start_).count();
  stage_start_ = now;
}

void CpuExecutor::for_each(const BoundRays& loop) {
  const RayCamera& view = loop.view;
  const ViewBox box(view.pose, view.camera, view.tiles.cols * kTileSide,
                    view.tiles.rows * kTileSide, view.max_depth);
  for_each(WithinBox<BoundRays>{loop.count, view.map.keys, box, loop});
}

void CpuExecutor::for_each(const RequestCarving& loop) {
  if (loop.count == 0 || loop.frame->images.readings.data == nullptr) return;
  const Images& images = loop.frame->images;
  const ViewBox box(loop.frame->pose, images.camera, images.readings.cols, images.readings.rows,
                    farthest(images.readings, team_.size()));
  for_each(WithinBox<RequestCarving>{loop.count, loop.map.keys, box, loop});
}

void CpuExecutor::sort(const BlockKey* keys, const Array<BlockKey>& sorted) {
  copy(sorted.data(), keys, sorted.size());
  std::sort(sorted.host().begin(), sorted.host().end());
}

Word64 CpuExecutor::exclusive_sum(const Array<Word64>& values) {
  const int parts = team_.size();
  const std::span<Word64> all = values.host();
  const auto part = [&](int number) {
    const std::size_t begin = all.size() * number / parts;
    return all.subspan(begin, all.size() * (number + 1) / parts - begin);
  };
  std::vector<Word64> starts(static_cast<std::size_t>(parts));
#pragma omp parallel for num_threads(parts)
  for (int i = 0; i < parts - 1; ++i) starts[i + 1] = std::reduce(part(i).begin(), part(i).end());
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
#pragma omp parallel for num_threads(parts)
  for (int i = 0; i < parts; ++i) {
    std::exclusive_scan(part(i).begin(), part(i).end(), part(i).begin(), starts[i]);
  }
  return all.back();
}

void CpuExecutor::update_voxels(const UpdateJob& job) {
  const std::uint32_t work = job.work();
  const auto slot_at = [&](std::uint32_t i) -> Slot& {
    return job.map.slots[job.map.pending[std::min(i, work - 1)]];
  };
  team_.share(work, kLeastSteps, [&](int /*member*/, std::uint32_t begin, std::uint32_t end) {
    for (std::uint32_t i = begin; i < end; ++i) {
      __builtin_prefetch(&slot_at(i + 2));
      Slot& slot = slot_at(i);
      loops_.update_block(job, slot, slot_at(i + 1).block);
      slot.tasks = 0;
    }
  });
  job.hand_over();
}

void CpuExecutor::align(const AlignJob& job) {
  Solver solver{};
  solver.start(job.policy);
  Sums total{};
  while (!solver.finished) {
    const Estimate estimate = solver.estimate;
    const Image<Surfel>& surfels = job.frame.levels[estimate.level].surfels;
    row_sums_.resize(static_cast<std::size_t>(surfels.rows));
    // Image rows are summed apart and then in order, so the thread count cannot change the result.
    team_.share(surfels.rows, 1, [&](int /*member*/, int begin, int end) {
      for (int y = begin; y < end; ++y) {
        Sums sums = loops_.sum_residuals(job, estimate, y);
        for (int x = 0; job.wants_outlines(estimate) && x < surfels.cols; ++x) {
          add_outline(job.frame.levels[0], x, y, sums);
        }
        row_sums_[y] = sums;
      }
    });
    total = {};
    for (const Sums& row : row_sums_) {
      for (int i = 0; i < kSumCount; ++i) total[i] += row[i];
    }
    solver.advance(total);
  }
  job.finish(solver, total);
}

}  // namespace voxweld
