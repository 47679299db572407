#pragma once

#include <algorithm>
#include <chrono>
#include <span>
#include <utility>
#include <vector>

#include "device/cpu/memory.hpp"
#include "device/cpu/simd.hpp"
#include "device/cpu/team.hpp"
#include "engine/align_job.hpp"
#include "engine/fuser.hpp"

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
  /// Temporaries that are done with may be kept for reuse, up to this many bytes.
  void allow_spare(std::size_t bytes) { recycler_.keep_up_to(bytes); }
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
  void fetch(CheckedFrame& /*capture*/, int /*frame_number*/) {}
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

  /// A loop that calls `job.run<Lanes>(left, y, more...)` for the packs that cover a rectangle.
  template <class Job>
  [[nodiscard]] auto in_lanes(int width, int height, const Job& job) const {
    return OverPixels(ceil_div(width, kRunLength), height,
                      [job, width, &run = loops_.run](int x, int y, auto&... more) {
                        return run(job, x * kRunLength, y, width, more...);
                      });
  }

  /// Calls loop(i) for each i below loop.count, in any order.
  template <class Loop>
  void for_each(const Loop& loop) {
    team_.share(loop.count, kLeastSteps,
                [&](int /*member*/, std::uint32_t begin, std::uint32_t end) {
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
    sum_steps(loop.count, *total, [&](std::uint32_t i, Member&) { return loop(i); });
  }

  /// Runs an in_lanes() loop whose job calls `want(blocks, mask)` with the blocks to request, and
  /// returns its ReadingCounts for the map's tally.
  template <class Loop>
  void request_blocks(const Loop& loop, const BlockRequest& request) {
    for (Member& member : members_) member.requests.start(request);
    sum_steps(loop.count, request.map.tally->reading_counts,
              [&](std::uint32_t i, Member& member) { return loop(i, member.requests); });
    // In this order the queue roughly follows the image, so a block mostly stays with one core.
    for (Member& member : members_) member.requests.flush();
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
  /// Fewer steps of a loop are not worth sharing out.
  static constexpr std::uint32_t kLeastSteps = 4;

  struct Member {
    Word64 total = 0;
    RequestBatch requests;
  };

  template <class Step>
  void sum_steps(std::uint32_t count, Word64& total, Step step) {
    team_.share(count, kLeastSteps, [&](int number, std::uint32_t begin, std::uint32_t end) {
      Member& member = members_[number];
      for (std::uint32_t i = begin; i < end; ++i) member.total += step(i, member);
    });
    for (Member& member : members_) total += std::exchange(member.total, 0);
  }

  template <class Job>
  void over_tiles(void (*cast_tile)(const Job&, int, int), const Job& job) {
    for_each(OverPixels(job.view.tiles.cols, job.view.tiles.rows,
                        [&](int x, int y) { cast_tile(job, x * kTileSide, y * kTileSide); }));
  }

  Team team_;
  std::vector<Member> members_;
  WideLoops loops_;
  Recycler recycler_;
  std::vector<Sums> row_sums_;
  std::chrono::steady_clock::time_point stage_start_;
};

}  // namespace voxweld
