#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <span>
#include <utility>
#include <vector>

#include "backend/cpu/memory.hpp"
#include "backend/cpu/simd.hpp"
#include "pipeline/align_job.hpp"
#include "pipeline/fuser.hpp"

namespace voxweld {

/// Memory and loops on the host's threads. CudaExecutor has the same members; there, the work
/// that they start runs in order but has finished only after wait() or download().
class CpuExecutor {
 public:
  explicit CpuExecutor(int threads);

  /// Held for the length of an engine call.
  struct [[maybe_unused]] Scope {};
  Scope enter();

  /// Zeros, for keeping. An empty array is null.
  template <class T>
  Array<T> allocate(std::size_t count) {
    return {std::static_pointer_cast<T>(allocate_zeros(count * sizeof(T))), count, Memory::host};
  }
  /// Of unknown content, and quick to get.
  template <class T>
  Array<T> temporary(std::size_t count) {
    return {std::static_pointer_cast<T>(recycler_.take(count * sizeof(T))), count, Memory::host};
  }
  /// One value that a loop writes and the host reads.
  template <class T>
  Array<T> mailbox() {
    return allocate<T>(1);
  }

  template <class T>
  void copy(T* to, const T* from, std::size_t count) {
    std::copy_n(from, count, to);
  }
  template <class T>
  void upload(T* to, const T* from_host, std::size_t count) {
    copy(to, from_host, count);
  }
  template <class T>
  void download(T* to_host, const T* from, std::size_t count) {
    copy(to_host, from, count);
  }
  template <class T>
  void zero(T* values, std::size_t count) {
    std::fill_n(values, count, T{});
  }

  /// Points the images of a pass's frame at memory that loops can read.
  void fetch(Capture& /*capture*/, int /*frame_number*/) {}
  /// The caller's values, in memory that loops can read.
  template <class T>
  Array<T> receive(std::span<const T> values, Memory /*memory*/, void* /*cuda_stream*/) {
    return {{std::shared_ptr<T>(), const_cast<T*>(values.data())}, values.size(), Memory::host};
  }
  /// A finished array, in the memory that the caller asked for.
  template <class T>
  Array<T> deliver(const Array<T>& array, Memory /*memory*/) {
    return array;
  }

  /// Calls loop(i) for each i below loop.count, in any order.
  template <class Loop>
  void for_each(const Loop& loop) {
    in_chunks(loop.count, [&](std::uint32_t begin, std::uint32_t end) {
      // A copy, which the loop's stores cannot alias.
      const Loop own = loop;
      for (std::uint32_t i = begin; i < end; ++i) own(i);
    });
  }

  /// These two visit every block of the map, so here they skip those far from the view.
  void for_each(const BoundRays& loop);
  void for_each(const RequestCarving& loop);

  /// As for_each(), adding what the calls return to `*total`.
  template <class Loop>
  void sum(const Loop& loop, Word64* total) {
    in_chunks(loop.count, [&](std::uint32_t begin, std::uint32_t end) {
      const Loop own = loop;
      Word64 part = 0;
      for (std::uint32_t i = begin; i < end; ++i) part += own(i);
      atomic_add(*total, part);
    });
  }

  /// Calls loop(i, want), which calls want(block) for the blocks to request and returns its
  /// ReadingCounts for the map's tally.
  template <class Loop>
  void request_blocks(const Loop& loop, const BlockRequest& request) {
    in_chunks(loop.count, [&](std::uint32_t begin, std::uint32_t end) {
      const Loop own = loop;
      RequestBatch want(request);
      Word64 counts = 0;
      for (std::uint32_t i = begin; i < end; ++i) counts += own(i, want);
      want.flush();
      atomic_add(request.map.tally->reading_counts, counts);
    });
  }

  template <class Loop>
  void request_blocks(const Both<Loop, RequestCarving>& loops, const BlockRequest& request) {
    request_blocks(loops.first, request);
    for_each(loops.second);
  }

  void sort(const BlockKey* keys, const Array<BlockKey>& sorted);
  /// Replaces each value by the sum of those before it, and returns the last of these.
  Word64 exclusive_sum(const Array<Word64>& values);
  void cast_rays(const SampleMap& job) { over_tiles(loops_.sample_map, job); }
  void cast_rays(const RenderView& job) { over_tiles(loops_.render_view, job); }
  void update_voxels(const UpdateJob& job);
  void align(const AlignJob& job);

  /// What `work` starts may overlap what follows it, until rejoin().
  template <class Work>
  void aside(Work work) {
    work();
  }
  void rejoin() {}
  void wait() {}
  /// For StageTimes.
  void end_stage(const char* name);

 private:
  /// Enqueues slots many at a time, since threads would take turns at the queue's one counter.
  class RequestBatch {
   public:
    explicit RequestBatch(const BlockRequest& request) : request_(request) {}

    void operator()(const Vec3i& block) {
      Slot* const slot = request_.map.mark(block, request_.task, request_.create);
      if (slot == nullptr) return;
      slots_[size_++] = slot;
      if (size_ == slots_.size()) flush();
    }

    void flush() {
      if (size_ > 0) request_.map.enqueue(slots_.data(), std::exchange(size_, 0));
    }

   private:
    BlockRequest request_;
    std::array<Slot*, 128> slots_;
    std::uint32_t size_ = 0;
  };

  template <class Chunk>
  void in_chunks(std::uint32_t count, Chunk chunk) {
    constexpr std::uint32_t kChunksPerThread = 8;
    const std::uint32_t size = std::max(count / (kChunksPerThread * threads_), 8U);
#pragma omp parallel for schedule(dynamic) num_threads(threads_) if (count > size)
    for (std::uint32_t begin = 0; begin < count; begin += size) {
      chunk(begin, std::min(begin + size, count));
    }
  }

  template <class Job>
  void over_tiles(void (*cast_tile)(const Job&, int, int), const Job& job) {
    for_each(OverPixels(job.view.tiles.cols, job.view.tiles.rows,
                        [&](int x, int y) { cast_tile(job, x * kTileSide, y * kTileSide); }));
  }

  int threads_;
  WideLoops loops_;
  Recycler recycler_;
  std::vector<Sums> row_sums_;
  std::chrono::steady_clock::time_point stage_start_;
};

}  // namespace voxweld
