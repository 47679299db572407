#pragma once

#include <array>
#include <span>
#include <utility>
#include <vector>

#include "device/cpu/executor.hpp"
#include "map/request.hpp"

namespace voxweld {

/// One thread's requests for blocks. It enqueues their slots many at a time, since threads would
/// take turns at the queue's one counter.
class alignas(64) RequestBatch {
 public:
  void start(const BlockRequest& request) {
    request_ = request;
    recent_.fill(0);
  }

  static constexpr int first_half() { return 0; }
  static constexpr int last_half() { return 1; }

  /// Most requests repeat a recent one. The others wait, while their slots are fetched.
  VOXWELD_INLINE void operator()(const Vec3i& block) {
    if (!within_limits(block)) return;
    const BlockKey key = key_of(block);
    const std::uint32_t hash = hash_of(block);
    BlockKey& recent = recent_[hash % recent_.size()];
    waiting_[waiting_count_] = key;
    waiting_count_ += std::exchange(recent, key) != key ? 1 : 0;
    __builtin_prefetch(request_.map.slots + (hash & request_.map.slot_mask), 1);
    if (waiting_count_ == waiting_.size()) mark_waiting();
  }

  VOXWELD_INLINE void flush() {
    mark_waiting();
    enqueue();
  }

 private:
  VOXWELD_INLINE void mark_waiting() {
    for (const BlockKey key : std::span(waiting_).first(std::exchange(waiting_count_, 0))) {
      Slot* const slot = request_.map.mark(block_at(key), request_.task, request_.create);
      if (slot == nullptr) continue;
      slots_[size_++] = slot;
      if (size_ == slots_.size()) enqueue();
    }
  }

  VOXWELD_INLINE void enqueue() {
    if (size_ > 0) request_.map.enqueue(slots_.data(), std::exchange(size_, 0));
  }

  BlockRequest request_{};
  std::uint32_t size_ = 0;
  std::uint32_t waiting_count_ = 0;
  std::array<BlockKey, 32> waiting_;
  std::array<BlockKey, 512> recent_;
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
