// Allocation and transfer steps that the arrays share.
#pragma once

#include <cuda_runtime_api.h>

#include <climits>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <voxweld/kit/cuda_error.hpp>

namespace voxweld::kit::detail {

/// A pointer that shares ownership of its memory, or that wraps another's. Null once moved from.
using Buffer = std::shared_ptr<void>;

inline Buffer borrow(void* pointer) { return {Buffer(), pointer}; }

inline void check_allocation(cudaError_t status, std::size_t bytes, const char* kind) {
  if (status == cudaSuccess) return;
  check(status, ("allocating " + std::to_string(bytes) + " bytes of " + kind + " memory").c_str());
}

// The deleters drop the status: a destructor cannot throw, and a static array outlives the runtime.
inline Buffer own_device(void* pointer) {
  return {pointer, [](void* owned) { cudaFree(owned); }};
}

inline Buffer allocate_device(std::size_t bytes) {
  if (bytes == 0) return {};
  void* pointer = nullptr;
  check_allocation(cudaMalloc(&pointer, bytes), bytes, "device");
  return own_device(pointer);
}

inline Buffer allocate_pinned(std::size_t bytes) {
  if (bytes == 0) return {};
  void* pointer = nullptr;
  check_allocation(cudaMallocHost(&pointer, bytes), bytes, "pinned host");
  return {pointer, [](void* owned) { cudaFreeHost(owned); }};
}

/// A count that reads 0 once moved from, so that a moved-from array is simply empty.
template <class T>
class Extent {
 public:
  Extent(T value = 0) : value_(value) {}
  Extent(const Extent&) = default;
  Extent(Extent&& other) noexcept : value_(std::exchange(other.value_, 0)) {}
  Extent& operator=(const Extent&) = default;
  Extent& operator=(Extent&& other) noexcept {
    value_ = std::exchange(other.value_, 0);
    return *this;
  }
  ~Extent() = default;

  operator T() const { return value_; }

 private:
  T value_;
};

template <class T>
std::size_t bytes_of(std::size_t count) {
  if (count > SIZE_MAX / sizeof(T)) {
    throw std::length_error("voxweld: " + std::to_string(count) + " elements of " +
                            std::to_string(sizeof(T)) + " bytes do not fit the address space");
  }
  return count * sizeof(T);
}

inline int checked_int(std::size_t value, const char* what) {
  if (value > INT_MAX) {
    throw std::length_error("voxweld: " + std::to_string(value) + " " + what +
                            " do not fit an int");
  }
  return static_cast<int>(value);
}

inline void require_non_negative(int value, const char* what) {
  if (value >= 0) return;
  throw std::invalid_argument("voxweld: an array cannot have " + std::to_string(value) + " " +
                              what);
}

inline bool in_range(std::size_t offset, std::size_t count, std::size_t size) {
  return offset <= size && count <= size - offset;
}

inline void copy_async(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  if (bytes == 0 || to == from) return;
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copying an array");
}

inline void copy_rows_async(void* to, std::size_t to_step, const void* from, std::size_t from_step,
                            int rows, std::size_t row_bytes, cudaStream_t stream) {
  if (rows == 0 || row_bytes == 0 || (to == from && to_step == from_step)) return;
  check(cudaMemcpy2DAsync(to, to_step, from, from_step, row_bytes, rows, cudaMemcpyDefault, stream),
        "copying a 2D array");
}

/// Waits for a transfer on the default stream. An empty array makes none, and needs no GPU.
inline void finish_transfer(bool empty) {
  if (!empty) check(cudaStreamSynchronize(nullptr), "waiting for a transfer");
}

}  // namespace voxweld::kit::detail
