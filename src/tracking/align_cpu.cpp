#include "tracking/align_cpu.hpp"

namespace voxweld {

void AlignRunner<CpuExecutor>::run(const AlignJob& job) {
  Solver solver{};
  gauss_newton(job, solver, *this);
}

void AlignRunner<CpuExecutor>::add_up(const AlignJob& job, const Estimate& estimate) {
  const auto sum_row = compiled_for<SumRow>(executor_.instruction_set());
  const Image<Surfel>& surfels = job.frame.levels[estimate.level].surfels;
  row_sums_.resize(static_cast<std::size_t>(surfels.rows));
  // Rows are summed apart and then in order, so the thread count cannot change the result.
  executor_.team().share(surfels.rows, 1, [&](int /*member*/, int begin, int end) {
    for (int y = begin; y < end; ++y) {
      Sums sums = sum_row(job, estimate, y);
      for (int x = 0; job.wants_outlines(estimate) && x < surfels.cols; ++x) {
        add_outline(job.frame.levels[0], x, y, sums);
      }
      row_sums_[y] = sums;
    }
  });
  Sums all{};
  for (const Sums& row : row_sums_) {
    for (int i = 0; i < kSumCount; ++i) all[i] += row[i];
  }
  total = all;
}

}  // namespace voxweld
