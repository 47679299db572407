#include "engine/device.hpp"

#include <fmt/core.h>
#include <omp.h>

#include <stdexcept>

#include "device/cpu/simd.hpp"
#include "device/cuda/devices.hpp"
#include "voxweld/error.hpp"

namespace voxweld {

std::vector<Device> devices() {
  std::vector<Device> all = cuda_devices().usable;
  all.insert(all.begin(), {"cpu", fmt::format("{} threads, {}", omp_get_max_threads(),
                                              name_of(choose_instruction_set()))});
  return all;
}

std::string engine::resolve_device(const std::string& name) {
  if (name == "cpu") return name;
  const bool numbered = name.starts_with("cuda:") && name.size() > 5 &&
                        name.find_first_not_of("0123456789", 5) == std::string::npos;
  if (!numbered && name != "auto" && name != "cuda") {
    throw std::invalid_argument(
        fmt::format("device is '{}', but must be auto, cpu, cuda or cuda:N", name));
  }
  const CudaDevices gpus = cuda_devices();
  if (gpus.usable.empty()) {
    if (name == "auto") return "cpu";
    throw Error(fmt::format("device '{}' is not available: {}", name, gpus.why_none));
  }
  if (!numbered) return gpus.usable.front().name;
  std::string names;
  for (const auto& gpu : gpus.usable) {
    if (gpu.name == name) return name;
    names += (names.empty() ? "" : ", ") + gpu.name;
  }
  throw Error(fmt::format("device '{}' is not available: the usable GPUs are {}", name, names));
}

std::shared_ptr<engine::Device> engine::open_device(const std::string& name, int threads) {
  return name == "cpu" ? open_cpu(threads) : open_cuda(std::stoi(name.substr(5)));
}

}  // namespace voxweld
