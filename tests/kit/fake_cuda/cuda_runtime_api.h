// Enough of the CUDA runtime, on host memory, to test the arrays where there is no GPU and under
// the sanitizers. Copies are put off until their stream is waited for, so a missing wait shows.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <vector>

enum cudaError_t {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorMemoryAllocation,
  cudaErrorInvalidPitchValue,
  cudaErrorInvalidDevice,
  cudaErrorNoDevice,
  cudaErrorInsufficientDriver,
  cudaErrorStubLibrary,
};
enum cudaMemcpyKind { cudaMemcpyDefault };

struct cudaDeviceProp {
  char name[16];
  std::size_t totalGlobalMem, sharedMemPerBlock;
  int major, minor, multiProcessorCount, l2CacheSize, memoryBusWidth, warpSize;
  int maxThreadsPerBlock, regsPerBlock, maxGridSize[3];
};

namespace fake_cuda {

struct Copy {
  void* to;
  const void* from;
  std::size_t bytes;
};
using Stream = std::vector<Copy>;

inline Stream default_stream;
inline cudaError_t last_error = cudaSuccess;

inline cudaError_t fail(cudaError_t error) { return last_error = error; }

}  // namespace fake_cuda

using cudaStream_t = fake_cuda::Stream*;

inline const char* cudaGetErrorName(cudaError_t /*error*/) { return "fakeError"; }
inline const char* cudaGetErrorString(cudaError_t /*error*/) { return "a fake error"; }

inline cudaError_t cudaGetLastError() {
  const cudaError_t error = fake_cuda::last_error;
  fake_cuda::last_error = cudaSuccess;
  return error;
}

inline cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  *stream = new fake_cuda::Stream;
  return cudaSuccess;
}

inline cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}

inline cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  fake_cuda::Stream& copies = stream != nullptr ? *stream : fake_cuda::default_stream;
  for (const auto& copy : copies) std::memcpy(copy.to, copy.from, copy.bytes);
  copies.clear();
  return cudaSuccess;
}

inline cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  if (bytes > std::size_t{1} << 30) return fake_cuda::fail(cudaErrorMemoryAllocation);
  *pointer = std::malloc(bytes);
  return cudaSuccess;
}

inline cudaError_t cudaMallocPitch(void** pointer, std::size_t* step, std::size_t row_bytes,
                                   std::size_t rows) {
  *step = (row_bytes + 511) / 512 * 512;
  return cudaMalloc(pointer, *step * rows);
}

inline cudaError_t cudaFree(void* pointer) {
  cudaStreamSynchronize(nullptr);
  std::free(pointer);
  return cudaSuccess;
}

inline cudaError_t cudaMallocHost(void** pointer, std::size_t bytes) {
  return cudaMalloc(pointer, bytes);
}

inline cudaError_t cudaFreeHost(void* pointer) { return cudaFree(pointer); }

inline cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes,
                                   cudaMemcpyKind /*kind*/, cudaStream_t stream) {
  if (to == nullptr || from == nullptr) return fake_cuda::fail(cudaErrorInvalidValue);
  (stream != nullptr ? *stream : fake_cuda::default_stream).push_back({to, from, bytes});
  return cudaSuccess;
}

inline cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_step, const void* from,
                                     std::size_t from_step, std::size_t row_bytes, std::size_t rows,
                                     cudaMemcpyKind kind, cudaStream_t stream) {
  if (row_bytes > to_step || row_bytes > from_step)
    return fake_cuda::fail(cudaErrorInvalidPitchValue);
  for (std::size_t y = 0; y < rows; ++y) {
    cudaMemcpyAsync(static_cast<char*>(to) + y * to_step,
                    static_cast<const char*>(from) + y * from_step, row_bytes, kind, stream);
  }
  return cudaSuccess;
}

inline cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}

inline cudaError_t cudaGetDevice(int* device) {
  *device = 0;
  return cudaSuccess;
}

inline cudaError_t cudaSetDevice(int device) {
  return device == 0 ? cudaSuccess : fake_cuda::fail(cudaErrorInvalidDevice);
}

inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  *properties = {"Fake GPU", 1 << 30, 48 << 10, 9, 0, 1, 0, 0, 32, 1024, 65536, {1, 1, 1}};
  return cudaSetDevice(device);
}
