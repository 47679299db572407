// The voxel update, compiled once for each instruction set and chosen at run time.
#pragma once

#include <string>

#include "volume/update.hpp"

namespace voxweld {

/// Meanwhile fetches the voxels of the block that comes next.
using UpdateBlock = void (*)(const UpdateJob& job, const Slot& slot, int next_block);

void update_block_baseline(const UpdateJob& job, const Slot& slot, int next_block);
void update_block_avx2(const UpdateJob& job, const Slot& slot, int next_block);
void update_block_avx512(const UpdateJob& job, const Slot& slot, int next_block);

struct InstructionSet {
  std::string name;
  UpdateBlock update_block;
};

/// The widest that this CPU has, unless the environment's VOXWELD_SIMD names another.
InstructionSet choose_instruction_set();

}  // namespace voxweld
