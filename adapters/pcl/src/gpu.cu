#include "gpu.hpp"

namespace voxweld::pcl_kinfu {
namespace {

constexpr unsigned kThreads = 256;

template <class SomeJob>
__global__ void for_each(SomeJob job) {
  const std::size_t index = std::size_t{blockIdx.x} * kThreads + threadIdx.x;
  if (index < job.count) job(index);
}

template <class SomeJob>
void launch(const SomeJob& job) {
  if (job.count == 0) return;
  for_each<<<static_cast<unsigned>((job.count + kThreads - 1) / kThreads), kThreads>>>(job);
  kit::check(cudaGetLastError(), "launching a KinFu kernel");
}

}  // namespace

std::string current_device() {
  int ordinal = 0;
  kit::check(cudaGetDevice(&ordinal), "KinFu needs a GPU");
  return "cuda:" + std::to_string(ordinal);
}

Memory array_memory() { return Memory::cuda; }

void queue(const Job& job) {
  std::visit([](const auto& some) { launch(some); }, job);
}

}  // namespace voxweld::pcl_kinfu
