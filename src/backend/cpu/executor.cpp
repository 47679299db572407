#include "backend/cpu/executor.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <numeric>
#include <string>

#include "core/stage_times.hpp"
#include "voxweld/error.hpp"

namespace voxweld {

CpuExecutor::CpuExecutor(int threads) : threads_(threads), loops_(choose_instruction_set().loops) {}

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

std::shared_ptr<void> CpuExecutor::allocate_bytes(std::size_t bytes, bool zeroed) {
  if (bytes == 0) return {};
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  constexpr std::size_t kCacheLine = 64;
  const std::size_t alignment = bytes >= kHugePage ? kHugePage : kCacheLine;
  // A large calloc takes no memory until it is touched, so room to grow into is free.
  std::size_t space = bytes + alignment;
  void* start = zeroed ? std::calloc(space, 1) : std::malloc(space);
  if (start == nullptr) {
    throw OutOfMemory("the host has no memory for " + std::to_string(bytes) + " more bytes");
  }
  std::shared_ptr<void> owner(start, [](void* memory) { std::free(memory); });
  std::align(alignment, bytes, start, space);
#ifdef MADV_HUGEPAGE
  // A block is a page of its own, so with small pages every block would miss the TLB.
  if (alignment == kHugePage) madvise(start, bytes, MADV_HUGEPAGE);
#endif
  return {std::move(owner), start};
}

void CpuExecutor::sort(const BlockKey* keys, const Array<BlockKey>& sorted) {
  copy(sorted.data(), keys, sorted.size());
  std::sort(sorted.host().begin(), sorted.host().end());
}

Word64 CpuExecutor::exclusive_sum(const Array<Word64>& values) {
  const std::span<Word64> all = values.host();
  std::exclusive_scan(all.begin(), all.end(), all.begin(), Word64{0});
  return all.back();
}

void CpuExecutor::update_voxels(const UpdateJob& job) {
  in_chunks(job.work(), [&](std::uint32_t begin, std::uint32_t end) {
    for (std::uint32_t i = begin; i < end; ++i) {
      Slot& slot = job.map.slots[job.map.pending[i]];
      loops_.update_block(job, slot,
                          job.map.slots[job.map.pending[std::min(i + 1, end - 1)]].block);
      slot.tasks = 0;
    }
  });
  job.hand_over();
}

void CpuExecutor::align(const AlignJob& job) {
  Solver solver{};
  solver.start(job.color_role);
  Sums total{};
  while (!solver.finished) {
    const Estimate estimate = solver.estimate;
    const Image<Surfel>& surfels = job.frame.levels[estimate.level].surfels;
    row_sums_.resize(static_cast<std::size_t>(surfels.rows));
    // Rows are summed apart and then in order, so the thread count cannot change the result.
#pragma omp parallel for schedule(static, 1) num_threads(threads_)
    for (int y = 0; y < surfels.rows; ++y) {
      const PixelResiduals residuals = job.residuals(estimate);
      Sums sums{};
      for (int x = 0; x < surfels.cols; ++x) residuals.add(x, y, sums);
      row_sums_[y] = sums;
    }
    total = {};
    for (const Sums& row : row_sums_) {
      for (int i = 0; i < kSumCount; ++i) total[i] += row[i];
    }
    solver.advance(total);
  }
  job.finish(solver, total);
}

}  // namespace voxweld
