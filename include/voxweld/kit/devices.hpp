// Choosing and describing a GPU, under PCL's names.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdio>
#include <stdexcept>
#include <string>
#include <voxweld/kit/cuda_error.hpp>

namespace voxweld::kit {

/// The number of usable GPUs: 0 where there is none, or no driver that is new enough.
inline int getCudaEnabledDeviceCount() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorNoDevice || status == cudaErrorInsufficientDriver ||
      status == cudaErrorStubLibrary) {
    cudaGetLastError();
    return 0;
  }
  check(status, "counting GPUs");
  return count;
}

namespace detail {

inline cudaDeviceProp device_properties(int device) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device),
        ("reading the properties of GPU " + std::to_string(device)).c_str());
  return properties;
}

inline void print_devices(int device, bool in_full) {
  const int first = device < 0 ? 0 : device;
  const int count = device < 0 ? getCudaEnabledDeviceCount() : 1;
  if (count == 0) std::printf("No GPU found\n");
  for (int i = 0; i < count; ++i) {
    const cudaDeviceProp gpu = device_properties(first + i);
    std::printf("GPU %d: %s, %zu MiB, sm_%d%d, %d multiprocessors\n", first + i, gpu.name,
                gpu.totalGlobalMem >> 20, gpu.major, gpu.minor, gpu.multiProcessorCount);
    if (!in_full) continue;
    std::printf("  L2 cache: %d KiB\n", gpu.l2CacheSize >> 10);
    std::printf("  Memory bus: %d bits\n", gpu.memoryBusWidth);
    std::printf("  Warp: %d threads\n", gpu.warpSize);
    std::printf("  Block: up to %d threads, %d registers and %zu KiB of shared memory\n",
                gpu.maxThreadsPerBlock, gpu.regsPerBlock, gpu.sharedMemPerBlock >> 10);
    std::printf("  Grid: up to %d x %d x %d blocks\n", gpu.maxGridSize[0], gpu.maxGridSize[1],
                gpu.maxGridSize[2]);
  }
  std::fflush(stdout);
}

}  // namespace detail

inline void setDevice(int device) {
  check(cudaSetDevice(device), ("selecting GPU " + std::to_string(device)).c_str());
}

inline std::string getDeviceName(int device) { return detail::device_properties(device).name; }

/// Describes one GPU on standard output, or all of them for a negative `device`.
inline void printCudaDeviceInfo(int device = -1) { detail::print_devices(device, true); }

/// The same, in one line for each.
inline void printShortCudaDeviceInfo(int device = -1) { detail::print_devices(device, false); }

/// Whether the compute capability is below 2.0. A negative `device` means the current one.
inline bool checkIfPreFermiGPU(int device = -1) {
  if (device < 0) check(cudaGetDevice(&device), "finding the current GPU");
  return detail::device_properties(device).major < 2;
}

/// Throws std::runtime_error with the message and its place.
[[noreturn]] inline void error(const char* message, const char* file, int line,
                               const char* function = "") {
  const std::string caller = *function == '\0' ? "" : std::string(function) + ": ";
  throw std::runtime_error(std::string(file) + ":" + std::to_string(line) + ": " + caller +
                           message);
}

}  // namespace voxweld::kit
