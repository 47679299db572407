// Typed arrays that own GPU or pinned memory. Sizes and offsets count elements; steps count bytes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>
#include <voxweld/kit/detail/buffer.hpp>
#include <voxweld/kit/device_memory.hpp>
#include <voxweld/kit/views.hpp>

namespace voxweld::kit {

/// A DeviceMemory of elements of type T.
template <class T>
class DeviceArray : public DeviceMemory {
 public:
  using type = T;
  enum { elem_size = sizeof(T) };

  DeviceArray() = default;
  DeviceArray(std::size_t size) : DeviceMemory(detail::bytes_of<T>(size)) {}
  /// Wraps `device` without owning it.
  DeviceArray(T* device, std::size_t size) : DeviceMemory(device, detail::bytes_of<T>(size)) {}

  void create(std::size_t size) { DeviceMemory::create(detail::bytes_of<T>(size)); }
  void resize(std::size_t size) { DeviceMemory::resize(detail::bytes_of<T>(size)); }
  void swap(DeviceArray& other) noexcept { DeviceMemory::swap(other); }

  void copyTo(DeviceArray& other) const { DeviceMemory::copyTo(other); }
  void copyToAsync(DeviceArray& other, cudaStream_t stream) const {
    DeviceMemory::copyToAsync(other, stream);
  }

  void upload(const T* host, std::size_t size) {
    DeviceMemory::upload(host, detail::bytes_of<T>(size));
  }
  bool upload(const T* host, std::size_t offset, std::size_t count) {
    return detail::in_range(offset, count, size()) &&
           DeviceMemory::upload(host, offset * sizeof(T), count * sizeof(T));
  }
  template <class Allocator>
  void upload(const std::vector<T, Allocator>& host) {
    upload(host.data(), host.size());
  }
  void uploadAsync(const T* host, std::size_t size, cudaStream_t stream) {
    DeviceMemory::uploadAsync(host, detail::bytes_of<T>(size), stream);
  }

  void download(T* host) const { DeviceMemory::download(host); }
  bool download(T* host, std::size_t offset, std::size_t count) const {
    return detail::in_range(offset, count, size()) &&
           DeviceMemory::download(host, offset * sizeof(T), count * sizeof(T));
  }
  template <class Allocator>
  void download(std::vector<T, Allocator>& host) const {
    host.resize(size());
    download(host.data(), 0, host.size());
  }
  void downloadAsync(T* host, cudaStream_t stream) const {
    DeviceMemory::downloadAsync(host, stream);
  }

  T* ptr() { return DeviceMemory::ptr<T>(); }
  const T* ptr() const { return DeviceMemory::ptr<T>(); }
  operator T*() { return ptr(); }
  operator const T*() const { return ptr(); }

  std::size_t size() const { return sizeBytes() / sizeof(T); }
};

/// A DeviceMemory2D of elements of type T.
template <class T>
class DeviceArray2D : public DeviceMemory2D {
 public:
  using type = T;
  enum { elem_size = sizeof(T) };

  DeviceArray2D() = default;
  DeviceArray2D(int rows, int cols) : DeviceMemory2D(rows, row_bytes(cols)) {}
  /// Wraps `device` without owning it.
  DeviceArray2D(int rows, int cols, void* device, std::size_t stepBytes)
      : DeviceMemory2D(rows, row_bytes(cols), device, stepBytes) {}

  void create(int rows, int cols) { DeviceMemory2D::create(rows, row_bytes(cols)); }
  void resize(int rows, int cols) { DeviceMemory2D::resize(rows, row_bytes(cols)); }
  void swap(DeviceArray2D& other) noexcept { DeviceMemory2D::swap(other); }

  void copyTo(DeviceArray2D& other) const { DeviceMemory2D::copyTo(other); }
  void copyToAsync(DeviceArray2D& other, cudaStream_t stream) const {
    DeviceMemory2D::copyToAsync(other, stream);
  }

  void upload(const void* host, std::size_t host_step, int rows, int cols) {
    DeviceMemory2D::upload(host, host_step, rows, row_bytes(cols));
  }
  template <class Allocator>
  void upload(const std::vector<T, Allocator>& host, int cols) {
    const int step = row_bytes(cols);
    const std::size_t count = cols == 0 ? 0 : host.size() / cols;
    if (count * cols != host.size()) {
      throw std::invalid_argument("voxweld: " + std::to_string(host.size()) +
                                  " elements do not make whole rows of " + std::to_string(cols));
    }
    upload(host.data(), step, detail::checked_int(count, "rows"), cols);
  }
  void uploadAsync(const void* host, std::size_t host_step, int rows, int cols,
                   cudaStream_t stream) {
    DeviceMemory2D::uploadAsync(host, host_step, rows, row_bytes(cols), stream);
  }

  void download(void* host, std::size_t host_step) const {
    DeviceMemory2D::download(host, host_step);
  }
  template <class Allocator>
  void download(std::vector<T, Allocator>& host, int& host_cols) const {
    host.resize(static_cast<std::size_t>(rows()) * cols());
    host_cols = cols();
    download(host.data(), cols() * sizeof(T));
  }

  T* ptr(int y = 0) { return DeviceMemory2D::ptr<T>(y); }
  const T* ptr(int y = 0) const { return DeviceMemory2D::ptr<T>(y); }
  operator T*() { return ptr(); }
  operator const T*() const { return ptr(); }

  int cols() const { return static_cast<int>(colsBytes() / sizeof(T)); }
  /// The step in whole elements, rounded down.
  std::size_t elem_step() const { return step() / sizeof(T); }

 private:
  static int row_bytes(int cols) {
    detail::require_non_negative(cols, "columns");
    return detail::checked_int(detail::bytes_of<T>(cols), "bytes in a row");
  }
};

/// Page-locked host memory: transfers from it are faster, and the Async ones overlap with the host.
/// Copies share the buffer, and elements start uninitialised, as in DeviceArray.
template <class T>
class PinnedArray {
 public:
  using type = T;

  PinnedArray() = default;
  explicit PinnedArray(std::size_t size)
      : buffer_(detail::allocate_pinned(detail::bytes_of<T>(size))), size_(size) {}

  void create(std::size_t size) {
    if (size != size_) *this = PinnedArray(size);
  }
  void resize(std::size_t size) {
    if (size == size_) return;
    PinnedArray resized(size);
    const std::size_t kept = std::min<std::size_t>(size, size_);
    if (kept != 0) std::memcpy(resized.buffer_.get(), buffer_.get(), kept * sizeof(T));
    swap(resized);
  }
  void release() { *this = PinnedArray(); }
  void swap(PinnedArray& other) noexcept { std::swap(*this, other); }

  T* ptr() { return static_cast<T*>(buffer_.get()); }
  const T* ptr() const { return static_cast<const T*>(buffer_.get()); }
  T& operator[](std::size_t index) { return PtrSz<T>(ptr(), size_)[index]; }
  const T& operator[](std::size_t index) const { return PtrSz<const T>(ptr(), size_)[index]; }
  T* begin() { return ptr(); }
  const T* begin() const { return ptr(); }
  T* end() { return ptr() + size(); }
  const T* end() const { return ptr() + size(); }

  bool empty() const { return size_ == 0; }
  std::size_t size() const { return size_; }

 private:
  detail::Buffer buffer_;
  detail::Extent<std::size_t> size_;
};

}  // namespace voxweld::kit
