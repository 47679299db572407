// Untyped GPU memory, with PCL's members. Copies share the buffer; `copyTo` duplicates it.
// Plain transfers are complete when they return; the Async ones are queued on a stream.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <voxweld/kit/detail/buffer.hpp>
#include <voxweld/kit/views.hpp>

namespace voxweld::kit {

/// A linear buffer of bytes on the GPU.
class DeviceMemory {
 public:
  DeviceMemory() = default;
  DeviceMemory(std::size_t bytes) : buffer_(detail::allocate_device(bytes)), bytes_(bytes) {}
  /// Wraps `device` without owning it.
  DeviceMemory(void* device, std::size_t bytes) : buffer_(detail::borrow(device)), bytes_(bytes) {}

  /// Keeps the buffer if it has this size; otherwise takes a new, uninitialised one.
  void create(std::size_t bytes) {
    if (bytes != bytes_) *this = DeviceMemory(bytes);
  }

  /// Like `create`, but keeps the contents that still fit.
  void resize(std::size_t bytes) {
    if (bytes == bytes_) return;
    DeviceMemory resized(bytes);
    detail::copy_async(resized.ptr<void>(), ptr<void>(), std::min(bytes, sizeBytes()), nullptr);
    detail::finish_transfer(empty() || resized.empty());
    swap(resized);
  }

  void release() { *this = DeviceMemory(); }

  void swap(DeviceMemory& other) noexcept { std::swap(*this, other); }

  void copyToAsync(DeviceMemory& other, cudaStream_t stream) const {
    other.uploadAsync(ptr<void>(), bytes_, stream);
  }
  void copyTo(DeviceMemory& other) const { other.upload(ptr<void>(), bytes_); }

  void uploadAsync(const void* host, std::size_t bytes, cudaStream_t stream) {
    DeviceMemory target = *this;  // A failure leaves this array as it was.
    target.create(bytes);
    detail::copy_async(target.ptr<void>(), host, bytes, stream);
    swap(target);
  }
  void upload(const void* host, std::size_t bytes) {
    uploadAsync(host, bytes, nullptr);
    detail::finish_transfer(empty());
  }
  /// Overwrites a range; returns false, and copies nothing, if it is out of range.
  bool upload(const void* host, std::size_t offset, std::size_t bytes) {
    if (!detail::in_range(offset, bytes, bytes_)) return false;
    DeviceMemory(ptr<char>() + offset, bytes).upload(host, bytes);
    return true;
  }

  void downloadAsync(void* host, cudaStream_t stream) const {
    detail::copy_async(host, ptr<void>(), bytes_, stream);
  }
  void download(void* host) const {
    downloadAsync(host, nullptr);
    detail::finish_transfer(empty());
  }
  /// Reads a range; returns false, and copies nothing, if it is out of range.
  bool download(void* host, std::size_t offset, std::size_t bytes) const {
    if (!detail::in_range(offset, bytes, bytes_)) return false;
    DeviceMemory(static_cast<char*>(buffer_.get()) + offset, bytes).download(host);
    return true;
  }

  template <class T>
  T* ptr() {
    return static_cast<T*>(buffer_.get());
  }
  template <class T>
  const T* ptr() const {
    return static_cast<const T*>(buffer_.get());
  }

  template <class U>
  operator PtrSz<U>() const {
    return {static_cast<U*>(buffer_.get()), bytes_ / sizeof(U)};
  }

  bool empty() const { return !buffer_ || bytes_ == 0; }
  std::size_t sizeBytes() const { return bytes_; }

 private:
  detail::Buffer buffer_;
  detail::Extent<std::size_t> bytes_;
};

/// Rows of bytes on the GPU, each padded to the device's preferred alignment.
class DeviceMemory2D {
 public:
  DeviceMemory2D() = default;
  DeviceMemory2D(int rows, int colsBytes) : DeviceMemory2D(rows, colsBytes, nullptr, 0) {
    if (rows == 0 || colsBytes == 0) return;
    void* pointer = nullptr;
    std::size_t step = 0;
    detail::check_allocation(cudaMallocPitch(&pointer, &step, colsBytes, rows),
                             static_cast<std::size_t>(rows) * colsBytes, "device");
    buffer_ = detail::own_device(pointer);
    step_ = step;
  }
  /// Wraps `device`, whose rows start `step` bytes apart, without owning it.
  DeviceMemory2D(int rows, int colsBytes, void* device, std::size_t step)
      : buffer_(detail::borrow(device)), step_(step), cols_bytes_(colsBytes), rows_(rows) {
    detail::require_non_negative(rows, "rows");
    detail::require_non_negative(colsBytes, "bytes in a row");
  }

  /// Keeps the buffer if it has this shape; otherwise takes a new, uninitialised one.
  void create(int rows, int colsBytes) {
    if (rows != rows_ || colsBytes != cols_bytes_) *this = DeviceMemory2D(rows, colsBytes);
  }

  /// Like `create`, but keeps the top-left rectangle that both shapes share.
  void resize(int rows, int colsBytes) {
    if (rows == rows_ && colsBytes == cols_bytes_) return;
    DeviceMemory2D resized(rows, colsBytes);
    detail::copy_rows_async(resized.buffer_.get(), resized.step_, buffer_.get(), step_,
                            std::min<int>(rows, rows_), std::min<int>(colsBytes, cols_bytes_),
                            nullptr);
    detail::finish_transfer(empty() || resized.empty());
    swap(resized);
  }

  void release() { *this = DeviceMemory2D(); }

  void swap(DeviceMemory2D& other) noexcept { std::swap(*this, other); }

  void copyToAsync(DeviceMemory2D& other, cudaStream_t stream) const {
    other.uploadAsync(buffer_.get(), step_, rows_, cols_bytes_, stream);
  }
  void copyTo(DeviceMemory2D& other) const {
    other.upload(buffer_.get(), step_, rows_, cols_bytes_);
  }

  void uploadAsync(const void* host, std::size_t host_step, int rows, int colsBytes,
                   cudaStream_t stream) {
    DeviceMemory2D target = *this;  // A failure leaves this array as it was.
    target.create(rows, colsBytes);
    detail::copy_rows_async(target.buffer_.get(), target.step_, host, host_step, rows, colsBytes,
                            stream);
    swap(target);
  }
  void upload(const void* host, std::size_t host_step, int rows, int colsBytes) {
    uploadAsync(host, host_step, rows, colsBytes, nullptr);
    detail::finish_transfer(empty());
  }

  void downloadAsync(void* host, std::size_t host_step, cudaStream_t stream) const {
    detail::copy_rows_async(host, host_step, buffer_.get(), step_, rows_, cols_bytes_, stream);
  }
  void download(void* host, std::size_t host_step) const {
    downloadAsync(host, host_step, nullptr);
    detail::finish_transfer(empty());
  }

  template <class T>
  T* ptr(int y = 0) {
    return static_cast<T*>(row(y));
  }
  template <class T>
  const T* ptr(int y = 0) const {
    return static_cast<const T*>(row(y));
  }

  template <class U>
  operator PtrStep<U>() const {
    return {static_cast<U*>(buffer_.get()), step_};
  }
  template <class U>
  operator PtrStepSz<U>() const {
    return {rows_, static_cast<int>(cols_bytes_ / sizeof(U)), static_cast<U*>(buffer_.get()),
            step_};
  }

  bool empty() const { return !buffer_ || rows_ == 0 || cols_bytes_ == 0; }
  int colsBytes() const { return cols_bytes_; }
  int rows() const { return rows_; }
  std::size_t step() const { return step_; }

 private:
  void* row(int y) const { return PtrStep<char>(static_cast<char*>(buffer_.get()), step_).ptr(y); }

  detail::Buffer buffer_;
  detail::Extent<std::size_t> step_;
  detail::Extent<int> cols_bytes_;
  detail::Extent<int> rows_;
};

}  // namespace voxweld::kit
