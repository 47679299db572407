#pragma once

#include <array>
#include <utility>
#include <vector>

#include "device/cpu/executor.hpp"
#include "map/request.hpp"

namespace voxweld {

/// One thread's requests for blocks. It enqueues their slots many at a time, since threads would
/// take turns at the queue's one counter.
class alignas(64) RequestBatch {
 public:
  void start(const BlockRequest& request) { request_ = request; }

  VOXWELD_INLINE void operator()(const Vec3i& block) {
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

template <>
class BlockRequester<CpuExecutor> {
 public:
  explicit BlockRequester(CpuExecutor& executor)
      : executor_(executor), batches_(static_cast<std::size_t>(executor.team().size())) {}

  template <class Loop>
  void run(const Loop& loop, const BlockRequest& request) {
    for (RequestBatch& batch : batches_) batch.start(request);
    executor_.sum_steps(loop.count, request.reading_counts(),
                        [&](std::uint32_t i, int member) { return loop(i, batches_[member]); });
    // In this order the queue roughly follows the image, so a block mostly stays with one core.
    for (RequestBatch& batch : batches_) batch.flush();
  }

  template <class Loop, class Beside>
  void run(const Loop& loop, const BlockRequest& request, const Beside& beside) {
    run(loop, request);
    executor_.for_each(beside);
  }

 private:
  CpuExecutor& executor_;
  std::vector<RequestBatch> batches_;
};

}  // namespace voxweld
