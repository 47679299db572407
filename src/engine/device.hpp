#pragma once

#include <memory>

#include "engine/map.hpp"
#include "engine/tracker.hpp"

namespace voxweld::engine {

/// One executor with its scratch memory, shared by any number of maps and trackers, which keep it
/// alive. One thread at a time uses a device and all that it has made.
class Device {
 public:
  virtual ~Device() = default;

  virtual std::unique_ptr<Map> make_map(const MapOptions& options) = 0;
  virtual std::unique_ptr<Tracker> make_tracker() = 0;
};

/// `name` is "auto", "cpu", "cuda" or "cuda:N". Gives "cpu" or "cuda:N", or throws.
std::string resolve_device(const std::string& name);
/// `name` is resolved, and `threads` is at least 1.
std::shared_ptr<Device> open_device(const std::string& name, int threads);

std::shared_ptr<Device> open_cpu(int threads);
std::shared_ptr<Device> open_cuda(int ordinal);

}  // namespace voxweld::engine
