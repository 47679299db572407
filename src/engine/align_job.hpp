#pragma once

#include "fusion/band.hpp"
#include "tracking/outlines.hpp"
#include "tracking/solver.hpp"

namespace voxweld {

/// What the host reads after an alignment.
struct AlignReport {
  Fit fit;
  Word64 reading_counts;
};

/// One alignment. An executor sums residuals() over a level, in a fixed order, and advances a
/// Solver with the result, until that has finished. One thread then calls finish().
struct AlignJob {
  Pyramid frame;
  Pyramid view;
  Affine3d guess;
  Policy policy;
  Grid grid;
  Images images;
  Word64* reading_counts;
  PlacedFrame* placed;
  AlignReport* report;

  template <class Lanes>
  VOXWELD_INLINE PixelResiduals<Lanes> residuals(const Estimate& estimate) const {
    return {frame.levels[estimate.level], view.levels[estimate.level], estimate,
            static_cast<float>(grid.voxel_size)};
  }

  /// Whether add_outline() is to run over the frame's level too.
  VOXWELD_INLINE bool wants_outlines(const Estimate& estimate) const {
    return estimate.level == 0 && images.colors.data != nullptr;
  }

  /// Reports the fit, and places the frame for fusion if that is confident.
  VOXWELD_INLINE void finish(const Solver& solver, const Sums& sums) const {
    const Image<Surfel>& finest = frame.levels[0].surfels;
    const Fit fit = solver.fit(sums, guess, finest.cols * finest.rows);
    *placed = fit.confident()
                  ? PlacedFrame::from(images, GridPose::from(fit.world_from_camera, grid))
                  : PlacedFrame{};
    *report = {fit, *reading_counts};
    *reading_counts = 0;
  }
};

}  // namespace voxweld
