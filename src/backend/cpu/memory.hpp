#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>

namespace voxweld {

/// Null for 0 bytes. Throws OutOfMemory.
std::shared_ptr<void> allocate_zeros(std::size_t bytes);

/// Hands out memory of unknown content, and keeps some of what comes back. Fresh pages cost a
/// fault each, and threads take turns at those.
class Recycler {
 public:
  /// The memory may outlive the recycler, and be let go on any thread.
  std::shared_ptr<void> take(std::size_t bytes);

 private:
  struct Shelf {
    std::mutex mutex;
    std::multimap<std::size_t, std::shared_ptr<void>> by_size;
    std::size_t bytes = 0;
  };

  std::shared_ptr<Shelf> shelf_ = std::make_shared<Shelf>();
};

}  // namespace voxweld
