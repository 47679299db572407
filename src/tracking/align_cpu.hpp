#pragma once

#include <vector>

#include "device/cpu/executor.hpp"
#include "tracking/align_job.hpp"

namespace voxweld {

/// A row adds up in kRunLength lanes on every instruction set, so that they all round alike.
struct SumRow {
  using Signature = Sums(const AlignJob&, const Estimate&, int);

  template <class Lanes>
  static Sums run(const AlignJob& job, const Estimate& estimate, int y) {
    using Quad [[gnu::vector_size(16), gnu::may_alias]] = float;
    constexpr int kCount = Lanes::kCount;
    constexpr int kPacks = kRunLength / kCount;
    SumsOf<typename Lanes::Float> parts[kPacks]{};
    for (int x = 0; x < job.frame.levels[estimate.level].surfels.cols; x += kCount) {
      job.add_residuals<Lanes>(estimate, x, y, parts[x / kCount % kPacks]);
    }

    Sums sums;
    for (int i = 0; i < kSumCount; ++i) {
      const auto quad = [&](int first) {
        return reinterpret_cast<const Quad*>(&parts[first / kCount][i])[first % kCount / 4];
      };
      const Quad four = (quad(0) + quad(4)) + (quad(8) + quad(12));
      sums[i] = (four[0] + four[1]) + (four[2] + four[3]);
    }
    return sums;
  }
};

/// The calling thread runs gauss_newton(), and shares out only the sums.
template <>
class AlignRunner<CpuExecutor> {
 public:
  explicit AlignRunner(CpuExecutor& executor) : executor_(executor) {}

  void run(const AlignJob& job);

  template <class Work>
  static void once_for_each_solver(Work work) {
    work();
  }

  static bool is_first() { return true; }

  void add_up(const AlignJob& job, const Estimate& estimate);

  Sums total{};

 private:
  CpuExecutor& executor_;
  std::vector<Sums> row_sums_;
};

}  // namespace voxweld
