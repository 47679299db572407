// The loops that are compiled once for each instruction set, and chosen at run time.
#pragma once

#include <string>

#include "surface/views.hpp"
#include "volume/update.hpp"

namespace voxweld {

struct WideLoops {
  /// Meanwhile fetches the voxels of the block that comes next.
  void (*update_block)(const UpdateJob& job, const Slot& slot, int next_block);
  /// These cast the rays of one tile.
  void (*sample_map)(const SampleMap& job, int left, int top);
  void (*render_view)(const RenderView& job, int left, int top);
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
