#pragma once

#include <memory>

#include "device/cuda/devices.hpp"
#include "engine/map.hpp"
#include "engine/matcher.hpp"
#include "engine/tracker.hpp"

namespace voxweld::engine {

/// One executor with its scratch memory, shared by any number of maps and trackers, which keep it
/// alive. One thread at a time uses a device and all that it has made.
class Device {
 public:
  virtual ~Device() = default;

  virtual std::unique_ptr<Map> make_map(const MapOptions& options) = 0;
  virtual std::unique_ptr<Tracker> make_tracker() = 0;
  virtual std::unique_ptr<Matcher> make_matcher() = 0;

  /// Host memory from which the device reads images fastest.
  virtual Array<unsigned char> host_memory(std::size_t bytes) = 0;
  /// Copies the image's Extent, from wherever it lies.
  virtual void copy_to_host(const char* name, const ImageView& image, void* cuda_stream,
                            unsigned char* to) = 0;
};

struct DeviceChoice {
  /// "cpu" or "cuda:N".
  std::string name;
  /// The GPUs that were passed over, and why.
  std::string note;
};

/// `name` is "auto", "cpu", "cuda" or "cuda:N". Throws if that device cannot be had.
DeviceChoice choose_device(const std::string& name, CudaDevices (*find)() = cuda_devices,
                           std::string (*probe)(int) = probe_gpu);
/// The default cap of a map on the host, or on `gpu` if that is not null.
std::size_t default_max_memory(std::size_t free_on_host, const Gpu* gpu);
/// The same for a resolved name, now.
std::size_t default_max_memory(const std::string& name);
/// `name` is resolved, and `threads` is at least 1.
std::shared_ptr<Device> open_device(const std::string& name, int threads);

std::shared_ptr<Device> open_cpu(int threads);
std::shared_ptr<Device> open_cuda(int ordinal, int threads);

}  // namespace voxweld::engine
