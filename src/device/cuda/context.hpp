// One GPU's streams and memory: the part of the CUDA executor that launches no kernel.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "device/cpu/memory.hpp"
#include "voxweld/array.hpp"
#include "voxweld/frame.hpp"
#include "voxweld/kit/arrays.hpp"

namespace voxweld {

/// Throws OutOfMemory or Error unless `status` is cudaSuccess.
void check_cuda(cudaError_t status, const char* what);

/// As in devices.hpp, given any one of this build's kernels.
std::string probe_gpu(int ordinal, const void* kernel);

/// Makes a GPU current while it lives, then gives the caller's back.
class DeviceScope {
 public:
  explicit DeviceScope(int ordinal) noexcept;
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  int previous_ = -1;
};

/// See the Executor concept for what the members do.
class CudaContext {
 public:
  /// Where an image in host memory waits for the kernel that reads it.
  struct Staging {
    kit::PinnedArray<unsigned char> host;
    Array<unsigned char> device;
  };

  /// The threads copy pageable images.
  CudaContext(int host_threads, int ordinal);

  DeviceScope enter();

  template <class T>
  Array<T> allocate(std::size_t count) {
    return typed<T>(allocate_bytes(count * sizeof(T)), count, Memory::cuda);
  }
  template <class T>
  Array<T> temporary(std::size_t count) {
    return typed<T>(pool_bytes(count * sizeof(T)), count, Memory::cuda);
  }
  template <class T>
  Array<T> mailbox(std::size_t count = 1) {
    return typed<T>(pinned_bytes(count * sizeof(T)), count, Memory::host);
  }

  template <class T>
  void copy(T* to, const T* from, std::size_t count) {
    copy_bytes(to, from, count * sizeof(T));
  }
  template <class T>
  void upload(T* to, const T* from_host, std::size_t count) {
    copy(to, from_host, count);
  }
  template <class T>
  void download(T* to_host, const T* from, std::size_t count) {
    copy(to_host, from, count);
    wait();
  }
  template <class T>
  void zero(T* values, std::size_t count) {
    check_cuda(cudaMemsetAsync(values, 0, count * sizeof(T), stream_), "clearing GPU memory");
  }

  ImageView fetch(const char* name, ImageView image, void* cuda_stream, Staging& staging,
                  bool read_once);

  template <class T>
  Array<T> receive(std::span<const T> values, Memory memory, void* cuda_stream) {
    if (memory == Memory::cuda && !values.empty()) {
      check_on_this_gpu("points", values.data());
      follow(static_cast<cudaStream_t>(cuda_stream));
    }
    Array<T> own = temporary<T>(values.size());
    copy(own.data(), values.data(), values.size());
    return own;
  }

  template <class T>
  Array<T> deliver(const Array<T>& array, Memory memory) {
    if (memory == Memory::host) {
      if (array.memory() == Memory::host) return array;
      Array<T> on_host = typed<T>(allocate_zeros(array.size() * sizeof(T)), array.size(), memory);
      download(on_host.data(), array.data(), array.size());
      return on_host;
    }
    Array<T> on_gpu = array;
    if (array.memory() == Memory::host) {
      on_gpu = receive<T>(array.host(), Memory::host, nullptr);
      wait();
    }
    return typed<T>(lend(on_gpu.data(), std::make_shared<Array<T>>(on_gpu)), array.size(), memory);
  }

  template <class Work>
  void aside(Work work) {
    struct Return {
      CudaContext& context;
      ~Return() {
        context.stream_ = context.queue_->main.get();
        context.reads_host_aside_ = false;
      }
    } const on_exit{*this};
    step_aside();
    work();
  }
  void rejoin();
  void wait();
  void wait_for(std::uint32_t& flag);
  void end_stage(const char* name);

  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  [[nodiscard]] int multiprocessors() const { return multiprocessors_; }

 protected:
  /// Where a kernel can read these bytes of the host's, until the next call. Null if they are too
  /// few to gain by that, or too many.
  const void* in_pinned_memory(const void* data, std::size_t bytes);
  /// Whether this is work aside, whose kernels read an image across the bus.
  [[nodiscard]] bool reads_host_aside() const { return reads_host_aside_; }

 private:
  template <class Handle>
  using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

  /// Shared with pooled arrays, which may outlive the volume.
  struct Queue {
    int ordinal;
    Owned<cudaMemPool_t> pool;
    Owned<cudaStream_t> main;
  };

  template <class T>
  static Array<T> typed(const std::shared_ptr<void>& bytes, std::size_t count, Memory memory) {
    return {std::static_pointer_cast<T>(bytes), count, memory};
  }

  std::shared_ptr<void> allocate_bytes(std::size_t bytes);
  std::shared_ptr<void> pool_bytes(std::size_t bytes);
  static std::shared_ptr<void> pinned_bytes(std::size_t bytes);
  /// Keeps `owner` until the caller has let go and the caller's streams have finished with it.
  std::shared_ptr<void> lend(void* data, std::shared_ptr<void> owner) const;
  void copy_bytes(void* to, const void* from, std::size_t bytes);
  void check_on_this_gpu(const char* name, const void* data) const;
  /// Orders the current stream after what `other` holds now.
  void follow(cudaStream_t other);
  void step_aside();

  int host_threads_;
  std::shared_ptr<Queue> queue_;
  Owned<cudaStream_t> side_;
  Owned<cudaEvent_t> event_;
  /// The end of the kernel that wait_for() left running, and whether work aside must await it.
  Owned<cudaEvent_t> left_running_;
  bool has_left_running_ = false;
  cudaStream_t stream_ = nullptr;
  /// Which of our streams already follow which of the caller's, in this call.
  std::vector<std::pair<cudaStream_t, cudaStream_t>> followed_;
  kit::PinnedArray<unsigned char> outbox_;
  bool reads_host_aside_ = false;
  int multiprocessors_ = 0;
  std::vector<std::pair<const char*, Owned<cudaEvent_t>>> stage_ends_;
};

}  // namespace voxweld
