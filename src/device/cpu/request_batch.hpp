#pragma once

#include <array>
#include <utility>

#include "map/block_map.hpp"

namespace voxweld {

/// One thread's requests for blocks. It enqueues their slots many at a time, since threads would
/// take turns at the queue's one counter.
class alignas(64) RequestBatch {
 public:
  void start(const BlockRequest& request) { request_ = request; }

  VOXWELD_INLINE void add(const Vec3i& block) {
    Slot* const slot = request_.map.mark(block, request_.task, request_.create);
    if (slot == nullptr) return;
    slots_[size_++] = slot;
    if (size_ == slots_.size()) flush();
  }

  VOXWELD_INLINE void flush() {
    if (size_ > 0) request_.map.enqueue(slots_.data(), std::exchange(size_, 0));
  }

 private:
  BlockRequest request_{};
  std::uint32_t size_ = 0;
  std::array<Slot*, 2048> slots_;
};

}  // namespace voxweld
