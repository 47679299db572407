#include "device/cuda/context.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <chrono>

#include "core/extent.hpp"
#include "core/stage_times.hpp"
#include "device/cpu/helpers.hpp"
#include "device/cuda/devices.hpp"
#include "voxweld/error.hpp"

namespace voxweld {
namespace {

// Enough for a room's mesh to be extracted again and again without asking the driver for memory.
constexpr std::uint64_t kPoolKeepsBytes = std::uint64_t{128} << 20;
constexpr int kOldestCapability = 75;

[[noreturn]] void fail(const kit::CudaError& error) {
  if (error.code() == cudaErrorMemoryAllocation) throw OutOfMemory(error.what());
  throw Error(error.what());
}

/// Calls into the kit, with its exceptions turned into the engine's.
template <class Call>
auto from_kit(Call call) {
  try {
    return call();
  } catch (const kit::CudaError& error) {
    fail(error);
  }
}

auto make_stream() {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a GPU stream");
  return std::shared_ptr<CUstream_st>(stream, cudaStreamDestroy);
}

auto make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreateWithFlags(&event, flags), "creating a GPU event");
  return std::shared_ptr<CUevent_st>(event, cudaEventDestroy);
}

auto make_pool(int ordinal) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, ordinal};
  cudaMemPool_t pool = nullptr;
  check_cuda(cudaMemPoolCreate(&pool, &properties), "creating a GPU memory pool");
  std::shared_ptr<std::remove_pointer_t<cudaMemPool_t>> owner(pool, cudaMemPoolDestroy);
  std::uint64_t kept = kPoolKeepsBytes;
  check_cuda(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept),
             "setting up a GPU memory pool");
  return owner;
}

cudaPointerAttributes attributes_of(const void* data) {
  cudaPointerAttributes attributes{};
  check_cuda(cudaPointerGetAttributes(&attributes, data), "looking up an image's memory");
  return attributes;
}

}  // namespace

void check_cuda(cudaError_t status, const char* what) {
  from_kit([&] { kit::check(status, what); });
}

CudaDevices cuda_devices() {
  // Asking costs milliseconds, and the answer holds for the life of the process.
  static const CudaDevices devices = [] {
    int count = 0;
    if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
      cudaGetLastError();
      return CudaDevices{{}, fmt::format("CUDA found no GPU ({})", cudaGetErrorString(status))};
    }
    CudaDevices found{{}, "CUDA found no GPU"};
    for (int ordinal = 0; ordinal < count; ++ordinal) {
      cudaDeviceProp gpu{};
      check_cuda(cudaGetDeviceProperties(&gpu, ordinal), "reading a GPU's properties");
      found.gpus.push_back({{fmt::format("cuda:{}", ordinal),
                             fmt::format("{}, {} MiB, sm_{}{}", static_cast<const char*>(gpu.name),
                                         gpu.totalGlobalMem >> 20, gpu.major, gpu.minor)},
                            ordinal,
                            gpu.totalGlobalMem,
                            gpu.integrated != 0,
                            10 * gpu.major + gpu.minor < kOldestCapability});
    }
    return found;
  }();
  return devices;
}

std::string probe_gpu(int ordinal, const void* kernel) {
  // A first block store with colour, and a frame's images.
  constexpr std::size_t kLeastFreeBytes = std::size_t{192} << 20;
  const DeviceScope scope(ordinal);
  cudaFuncAttributes attributes{};
  std::size_t available = 0;
  std::size_t total = 0;
  cudaError_t status = cudaSetDevice(ordinal);
  if (status == cudaSuccess) status = cudaFuncGetAttributes(&attributes, kernel);
  if (status == cudaSuccess) status = cudaMemGetInfo(&available, &total);
  if (status == cudaSuccess) {
    return available < kLeastFreeBytes ? fmt::format("is full ({} MiB free)", available >> 20) : "";
  }
  cudaGetLastError();
  return fmt::format("{} ({})",
                     status == cudaErrorMemoryAllocation ? "is full" : "cannot run this build",
                     cudaGetErrorString(status));
}

DeviceScope::DeviceScope(int ordinal) noexcept {
  // A failure here shows in the next call that is checked.
  int current = ordinal;
  cudaGetDevice(&current);
  cudaSetDevice(ordinal);
  if (current != ordinal) previous_ = current;
}

DeviceScope::~DeviceScope() {
  if (previous_ >= 0) cudaSetDevice(previous_);
}

CudaContext::CudaContext(int host_threads, int ordinal)
    : host_threads_(host_threads),
      queue_(std::make_shared<Queue>(Queue{ordinal, make_pool(ordinal), make_stream()})),
      side_(make_stream()),
      event_(make_event(cudaEventDisableTiming)),
      left_running_(make_event(cudaEventDisableTiming)),
      stream_(queue_->main.get()) {
  check_cuda(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, ordinal),
             "reading a GPU's properties");
}

DeviceScope CudaContext::enter() {
  followed_.clear();
  // Unless an earlier call's stages are still running, the next stage starts now.
  if (stage_ends_.size() <= 1) {
    stage_ends_.clear();
    end_stage(nullptr);
  }
  return DeviceScope(queue_->ordinal);
}

std::shared_ptr<void> CudaContext::allocate_bytes(std::size_t bytes) {
  if (bytes == 0) return {};
  const auto memory = from_kit([&] { return std::make_shared<kit::DeviceMemory>(bytes); });
  zero(memory->ptr<unsigned char>(), bytes);
  // The other stream may be the first to use it.
  check_cuda(cudaStreamSynchronize(stream_), "clearing GPU memory");
  return {memory, memory->ptr<unsigned char>()};
}

std::shared_ptr<void> CudaContext::pool_bytes(std::size_t bytes) {
  if (bytes == 0) return {};
  void* data = nullptr;
  check_cuda(cudaMallocFromPoolAsync(&data, bytes, queue_->pool.get(), queue_->main.get()),
             "allocating GPU memory");
  return {data, [queue = queue_](void* memory) { cudaFreeAsync(memory, queue->main.get()); }};
}

std::shared_ptr<void> CudaContext::pinned_bytes(std::size_t bytes) {
  const auto memory =
      from_kit([&] { return std::make_shared<kit::PinnedArray<unsigned char>>(bytes); });
  return {memory, memory->ptr()};
}

std::shared_ptr<void> CudaContext::lend(void* data, std::shared_ptr<void> owner) const {
  if (data == nullptr) return {};
  return {data, [ordinal = queue_->ordinal, kept = std::move(owner)](void*) mutable {
            const DeviceScope scope(ordinal);
            cudaDeviceSynchronize();
            kept.reset();
          }};
}

void CudaContext::copy_bytes(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "copying GPU memory");
}

const void* CudaContext::in_pinned_memory(const void* data, std::size_t bytes) {
  constexpr std::size_t kLeastBytes = std::size_t{256} << 10;
  constexpr std::size_t kMostBytes = std::size_t{16} << 20;
  if (bytes < kLeastBytes || bytes > kMostBytes) return nullptr;
  if (const void* mapped = attributes_of(data).devicePointer) return mapped;
  check_cuda(cudaStreamSynchronize(stream_), "copying GPU memory");
  if (outbox_.size() < bytes) from_kit([&] { outbox_.create(std::bit_ceil(bytes)); });
  copy_with_helpers(host_threads_, outbox_.ptr(), data, bytes);
  return outbox_.ptr();
}

void CudaContext::check_on_this_gpu(const char* name, const void* data) const {
  const cudaPointerAttributes where = attributes_of(data);
  if (where.type == cudaMemoryTypeUnregistered) {
    throw std::invalid_argument(fmt::format("{} is marked as GPU memory, but is not", name));
  }
  if (where.type == cudaMemoryTypeDevice && where.device != queue_->ordinal) {
    throw std::invalid_argument(fmt::format("{} is on cuda:{}, but the volume is on cuda:{}", name,
                                            where.device, queue_->ordinal));
  }
}

ImageView CudaContext::fetch(const char* name, ImageView image, void* cuda_stream, Staging& staging,
                             bool read_once) {
  if (image.empty()) return image;
  if (image.memory == Memory::cuda) {
    check_on_this_gpu(name, image.data);
    const std::pair link(stream_, static_cast<cudaStream_t>(cuda_stream));
    if (std::find(followed_.begin(), followed_.end(), link) == followed_.end()) {
      follow(link.second);
      followed_.push_back(link);
    }
    return image;
  }

  const Extent extent(image);
  const unsigned char* start = extent.start;
  const std::size_t skew = extent.skew();
  const std::size_t room = extent.room();
  if (const void* mapped = attributes_of(start).devicePointer; mapped != nullptr) {
    start = static_cast<const unsigned char*>(mapped);
  } else {
    if (staging.host.size() < room) from_kit([&] { staging.host.create(room); });
    copy_with_helpers(host_threads_, staging.host.ptr() + skew, start, extent.bytes);
    start = staging.host.ptr() + skew;
  }
  // A kernel that reads pinned memory once, in wide loads, starts sooner than one behind a copy.
  if (!read_once) {
    if (staging.device.size() < room) staging.device = allocate<unsigned char>(room);
    copy(staging.device.data() + skew, start, extent.bytes);
    start = staging.device.data() + skew;
  } else if (stream_ == side_.get()) {
    reads_host_aside_ = true;
  }
  image.data = start + extent.before;
  return image;
}

void CudaContext::follow(cudaStream_t other) {
  check_cuda(cudaEventRecord(event_.get(), other), "marking the producing GPU stream");
  check_cuda(cudaStreamWaitEvent(stream_, event_.get()), "ordering GPU streams");
}

void CudaContext::step_aside() {
  if (StageTimes::current() != nullptr) return;
  stream_ = side_.get();
  if (std::exchange(has_left_running_, false))
    check_cuda(cudaStreamWaitEvent(stream_, left_running_.get()), "ordering GPU streams");
}

void CudaContext::rejoin() { follow(side_.get()); }

void CudaContext::wait() {
  check_cuda(cudaStreamSynchronize(stream_), "running on the GPU");
  StageTimes* times = StageTimes::current();
  for (std::size_t i = 1; times != nullptr && i < stage_ends_.size(); ++i) {
    float milliseconds = 0;
    check_cuda(cudaEventElapsedTime(&milliseconds, stage_ends_[i - 1].second.get(),
                                    stage_ends_[i].second.get()),
               "timing a stage");
    times->milliseconds[stage_ends_[i].first] += milliseconds;
  }
  if (!stage_ends_.empty()) stage_ends_.erase(stage_ends_.begin(), stage_ends_.end() - 1);
}

void CudaContext::wait_for(std::uint32_t& flag) {
  if (StageTimes::current() != nullptr) return wait();
  check_cuda(cudaEventRecord(left_running_.get(), stream_), "ordering GPU streams");
  has_left_running_ = true;
  // Only the runtime hears of a kernel that failed.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(1);
  while (std::atomic_ref(flag).load(std::memory_order_acquire) == 0) {
    if (std::chrono::steady_clock::now() > deadline) return wait();
  }
}

void CudaContext::end_stage(const char* name) {
  if (StageTimes::current() == nullptr) return;
  const DeviceScope scope(queue_->ordinal);
  stage_ends_.emplace_back(name, make_event(cudaEventDefault));
  check_cuda(cudaEventRecord(stage_ends_.back().second.get(), stream_), "timing a stage");
}

}  // namespace voxweld
