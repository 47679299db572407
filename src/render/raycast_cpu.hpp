#pragma once

#include "device/cpu/executor.hpp"
#include "render/views.hpp"

namespace voxweld {

template <class Job>
struct CastTile {
  using Signature = void(const Job&, int, int);

  template <class Lanes>
  static void run(const Job& job, int left, int top) {
    for (int y = top; y < top + kTileSide; y += Lanes::kCount / kTileSide) {
      job.template run<Lanes>(left, y);
    }
  }
};

template <class Job>
void cast_rays(CpuExecutor& executor, const Job& job) {
  const auto cast_tile = compiled_for<CastTile<Job>>(executor.instruction_set());
  executor.for_each(OverPixels(job.view.tiles.cols, job.view.tiles.rows, [&](int x, int y) {
    cast_tile(job, x * kTileSide, y * kTileSide);
  }));
}

}  // namespace voxweld
