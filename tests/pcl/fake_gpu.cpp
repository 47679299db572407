// Stands in for the adapter's gpu.cu, beside kit/fake_cuda: the arrays lie in host memory, jobs are
// plain loops, and the engine runs on the CPU.
#include "gpu.hpp"

namespace voxweld::pcl_kinfu {

std::string current_device() { return "cpu"; }

Memory array_memory() { return Memory::host; }

void queue(const Job& job) {
  cudaStreamSynchronize(nullptr);
  std::visit(
      [](auto some) {
        // Backwards, since a GPU keeps no order either.
        for (std::size_t i = some.count; i-- > 0;) some(i);
      },
      job);
}

}  // namespace voxweld::pcl_kinfu
