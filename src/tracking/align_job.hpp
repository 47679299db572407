// One alignment, from the first sums to the verdict.
#pragma once

#include "fusion/placed_frame.hpp"
#include "tracking/outlines.hpp"
#include "tracking/residuals.hpp"
#include "tracking/solver.hpp"

namespace voxweld {

/// A lower triangle, by rows. Aligned, so that a GPU sends it to the host in wide stores.
struct alignas(16) Hessian {
  float values[24];
};

/// What the host reads after an alignment.
struct AlignReport {
  Fit fit;
  Hessian hessian;
  Word64 reading_counts;
};

struct AlignJob {
  Pyramid frame;
  Pyramid view;
  Affine3d guess;
  Affine3f start = Affine3f::identity();
  AlignOptions options;
  Grid grid;
  Images images;
  Word64* reading_counts;
  PlacedFrame* placed;
  AlignReport* report;

  template <class Lanes, class Float>
  VOXWELD_INLINE void add_residuals(const Estimate& estimate, int left, int y,
                                    SumsOf<Float>& sums) const {
    voxweld::add_residuals<Lanes>(frame.levels[estimate.level], view.levels[estimate.level],
                                  estimate, options.noise, left, y, sums);
  }

  /// Whether add_outline() is to run over the frame's level too.
  VOXWELD_INLINE bool wants_outlines(const Estimate& estimate) const {
    return estimate.level == 0 && images.colors.data != nullptr;
  }

  /// Reports the fit, and places the frame for fusion if it needs no second look.
  VOXWELD_INLINE void finish(const Solver& solver, const Sums& sums) const {
    const Image<Surfel>& finest = frame.levels[0].surfels;
    Hessian hessian{};
    VOXWELD_UNROLL
    for (int i = 0; i < kGradient - kHessian; ++i) hessian.values[i] = sums[kHessian + i];
    report->hessian = hessian;
    const Fit fit = solver.fit(sums, guess, finest.cols * finest.rows);
    *placed = fit.needs_no_second_look()
                  ? PlacedFrame::from(images, GridPose::from(fit.world_from_camera, grid))
                  : PlacedFrame{};
    report->fit = fit;
    report->reading_counts = *reading_counts;
    *reading_counts = 0;
  }
};

/// The Gauss-Newton loop. Every thread that `threads` stands for runs it. `add_up()` leaves the
/// sums over the estimate's level in `threads.total`, added in a fixed order.
template <class Threads>
VOXWELD_INLINE void gauss_newton(const AlignJob& job, Solver& solver, Threads& threads) {
  threads.once_for_each_solver([&] { solver.start(job.options, job.start); });
  while (!solver.finished) {
    threads.add_up(job, solver.estimate);
    threads.once_for_each_solver([&] { solver.advance(threads.total); });
  }
  if (threads.is_first()) job.finish(solver, threads.total);
}

/// `run(job)` starts gauss_newton(). Each executor has its own.
template <class E>
class AlignRunner;

}  // namespace voxweld
