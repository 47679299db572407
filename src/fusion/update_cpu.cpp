#include "fusion/update_cpu.hpp"

namespace voxweld {

void update_voxels(CpuExecutor& executor, const UpdateJob& job) {
  const auto update_block = compiled_for<UpdateBlock>(executor.instruction_set());
  const std::uint32_t work = job.work();
  const auto slot_at = [&](std::uint32_t i) -> Slot& {
    return job.map.slots[job.map.pending[std::min(i, work - 1)]];
  };
  const auto update_range = [&](int /*member*/, std::uint32_t begin, std::uint32_t end) {
    for (std::uint32_t i = begin; i < end; ++i) {
      __builtin_prefetch(&slot_at(i + 2));
      Slot& slot = slot_at(i);
      __builtin_prefetch(job.map.revisions + slot.block, 1);
      update_block(job, slot, slot_at(i + 1).block);
      job.finish(slot, slot.block);
    }
  };
  executor.team().share(work, CpuExecutor::kLeastSteps, update_range);
  job.hand_over();
}

}  // namespace voxweld
