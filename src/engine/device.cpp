#include "engine/device.hpp"

#include <fmt/core.h>
#include <omp.h>

#include <algorithm>
#include <stdexcept>

#include "device/cpu/free_memory.hpp"
#include "device/cpu/simd.hpp"
#include "voxweld/error.hpp"

namespace voxweld {

std::vector<Device> devices() {
  std::vector<Device> all{{"cpu", fmt::format("{} threads, {}", omp_get_max_threads(),
                                              name_of(choose_instruction_set()))}};
  for (const Gpu& gpu : cuda_devices().gpus) {
    if (!gpu.is_too_old) all.push_back(gpu.device);
  }
  return all;
}

engine::DeviceChoice engine::choose_device(const std::string& name, CudaDevices (*find)(),
                                           std::string (*probe)(int)) {
  if (name == "cpu") return {name, ""};
  const bool numbered = name.starts_with("cuda:") && name.size() > 5 &&
                        name.find_first_not_of("0123456789", 5) == std::string::npos;
  if (!numbered && name != "auto" && name != "cuda") {
    throw std::invalid_argument(
        fmt::format("device is '{}', but must be auto, cpu, cuda or cuda:N", name));
  }
  const CudaDevices found = find();
  std::string note;
  std::string names;
  for (const Gpu& gpu : found.gpus) {
    names += (names.empty() ? "" : ", ") + gpu.device.name;
    if (numbered && gpu.device.name != name) continue;
    const std::string fault =
        gpu.is_too_old ? "is older than compute capability 7.5" : probe(gpu.ordinal);
    if (fault.empty()) return {gpu.device.name, note};
    note += fmt::format("{}{} {}", note.empty() ? "" : "; ", gpu.device.name, fault);
  }
  if (name == "auto") return {"cpu", note};
  if (note.empty()) note = names.empty() ? found.why_none : "the GPUs are " + names;
  throw Error(fmt::format("device '{}' is not available: {}", name, note));
}

std::size_t engine::default_max_memory(std::size_t free_on_host, const Gpu* gpu) {
  // Images, buffers and the like take a share, and saving a map takes a copy of it on the host.
  constexpr std::size_t kMostSetAside = std::size_t{2} << 30;
  const std::size_t room = free_on_host - std::min(free_on_host / 5, kMostSetAside);
  const bool on_host = gpu == nullptr || gpu->shares_host_memory;
  return std::max<std::size_t>(on_host ? room / 2 : std::min(gpu->bytes / 10 * 9, room), 1);
}

std::size_t engine::default_max_memory(const std::string& name) {
  if (name == "cpu") return default_max_memory(free_host_memory(), nullptr);
  const Gpu gpu = cuda_devices().gpus.at(std::stoul(name.substr(5)));
  return default_max_memory(free_host_memory(), &gpu);
}

std::shared_ptr<engine::Device> engine::open_device(const std::string& name, int threads) {
  return name == "cpu" ? open_cpu(threads) : open_cuda(std::stoi(name.substr(5)), threads);
}

}  // namespace voxweld
