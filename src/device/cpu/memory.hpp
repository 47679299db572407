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
  /// Enough for a room's mesh and the scratch arrays behind it.
  static constexpr std::size_t kLeastLimit = std::size_t{64} << 20;

  /// The memory may outlive the recycler, and be let go on any thread.
  std::shared_ptr<void> take(std::size_t bytes);
  /// Sets the limit for what comes back from now on. It is never below kLeastLimit.
  void keep_up_to(std::size_t bytes);
  [[nodiscard]] std::size_t kept_bytes() const;

 private:
  using Pieces = std::multimap<std::size_t, std::shared_ptr<void>>;

  struct Shelf {
    void put(Pieces::node_type piece);
    /// With the mutex held.
    void drop(Pieces::iterator piece);

    std::mutex mutex;
    Pieces by_size;
    std::size_t bytes = 0;
    std::size_t limit = kLeastLimit;
  };

  std::shared_ptr<Shelf> shelf_ = std::make_shared<Shelf>();
};

}  // namespace voxweld
