// The loops that are compiled once for each instruction set, and chosen at run time.
#pragma once

#include <string>

#include "device/cpu/request_batch.hpp"
#include "engine/align_job.hpp"
#include "frame/ingest_color.hpp"
#include "fusion/update.hpp"
#include "meshing/marching_cubes.hpp"
#include "meshing/mesh_vertices.hpp"
#include "render/views.hpp"

namespace voxweld {

/// The widest pack. Every instruction set takes this many pixels or cells of a row at a call.
inline constexpr int kRunLength = 16;

/// Does a job for the run that starts at `left` in a row of `width`.
template <class Job, class Result = void, class... More>
struct RunLoop {
  Result (*function)(const Job& job, int left, int y, int width, More&... more);

  Result operator()(const Job& job, int left, int y, int width, More&... more) const {
    return function(job, left, y, width, more...);
  }
};

template <class... Loops>
struct OneOf : Loops... {
  using Loops::operator()...;
};

struct WideLoops {
  OneOf<RunLoop<IngestColor>, RunLoop<IngestDepth, Word64>,
        RunLoop<IngestAndTrace, Word64, RequestBatch>, RunLoop<TraceIngested, Word64, RequestBatch>,
        RunLoop<SampleFrame>, RunLoop<Shrink<Sample>>, RunLoop<MakeSurfels>, RunLoop<ReadSigns>,
        RunLoop<FindCubes>, RunLoop<FindVertices>, RunLoop<EmitRows>, RunLoop<EmitVertices>>
      run;
  /// Meanwhile fetches the voxels of the block that comes next.
  void (*update_block)(const UpdateJob& job, const Slot& slot, int next_block);
  /// These cast the rays of one tile.
  void (*sample_map)(const SampleMap& job, int left, int top);
  void (*render_view)(const RenderView& job, int left, int top);
  /// Over one row of the estimate's level.
  Sums (*sum_residuals)(const AlignJob& job, const Estimate& estimate, int y);
};

extern const WideLoops kBaselineLoops;
extern const WideLoops kAvx2Loops;
extern const WideLoops kAvx512Loops;

struct InstructionSet {
  std::string name;
  WideLoops loops;
};

/// The widest that this CPU has, unless the environment's VOXWELD_SIMD names another.
InstructionSet choose_instruction_set();

}  // namespace voxweld
