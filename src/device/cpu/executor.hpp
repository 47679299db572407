#pragma once

#include <algorithm>
#include <chrono>
#include <span>
#include <utility>
#include <vector>

#include "device/cpu/memory.hpp"
#include "device/cpu/simd.hpp"
#include "device/cpu/team.hpp"
#include "device/executor.hpp"

namespace voxweld {

/// The Executor on the host's threads. All of its work has finished when the call returns.
class CpuExecutor {
 public:
  static constexpr std::size_t kCheapSteps = 1024;
  static constexpr bool kHasQuickAtomics = false;
  /// Fewer steps of a loop are not worth sharing out.
  static constexpr std::uint32_t kLeastSteps = 4;

  struct [[maybe_unused]] Scope {};
  struct Staging {};

  explicit CpuExecutor(int threads);

  Scope enter();

  template <class T>
  Array<T> allocate(std::size_t count) {
    return {std::static_pointer_cast<T>(allocate_zeros(count * sizeof(T))), count, Memory::host};
  }
  template <class T>
  Array<T> temporary(std::size_t count) {
    return {std::static_pointer_cast<T>(recycler_.take(count * sizeof(T))), count, Memory::host};
  }
  void allow_spare(std::size_t bytes) { recycler_.keep_up_to(bytes); }
  template <class T>
  Array<T> mailbox(std::size_t count = 1) {
    return allocate<T>(count);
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

  ImageView fetch(const char* /*name*/, const ImageView& image, void* /*cuda_stream*/,
                  Staging& /*staging*/, bool /*read_once*/) {
    return image;
  }
  template <class T>
  Array<T> receive(std::span<const T> values, Memory /*memory*/, void* /*cuda_stream*/) {
    return {{std::shared_ptr<T>(), const_cast<T*>(values.data())}, values.size(), Memory::host};
  }
  template <class T>
  Array<T> deliver(const Array<T>& array, Memory /*memory*/) {
    return array;
  }

  template <class Job>
  [[nodiscard]] auto in_lanes(int width, int height, const Job& job) const {
    return OverPixels(
        ceil_div(width, kRunLength), height,
        [job, width, set = instruction_set_]<class... More>(int x, int y, More&... more) {
          return compiled_for<PackRun<Job, More...>>(set)(job, x * kRunLength, y, width, more...);
        });
  }

  template <class Loop>
  void for_each(const Loop& loop) {
    team_.share(loop.count, kLeastSteps,
                [&](int /*member*/, std::uint32_t begin, std::uint32_t end) {
                  // A copy, which the loop's stores cannot alias.
                  const Loop own = loop;
                  for (std::uint32_t i = begin; i < end; ++i) own(i);
                });
  }

  template <class Loop>
  void for_each_alongside(const Loop& loop) {
    for_each(loop);
  }

  template <class Loop>
  void sum(const Loop& loop, Word64* total) {
    sum_steps(loop.count, *total, [&](std::uint32_t i, int /*member*/) { return loop(i); });
  }

  void sort(const Word64* keys, const Array<Word64>& sorted);
  void exclusive_sum(const Array<Word64>& values);

  template <class Work>
  void aside(Work work) {
    work();
  }
  void rejoin() {}
  void wait() {}
  void wait_for(std::uint32_t& /*flag*/) {}
  void end_stage(const char* name);

  // The rest is for the stages that have CPU loops of their own.

  Team& team() { return team_; }
  [[nodiscard]] InstructionSet instruction_set() const { return instruction_set_; }

  /// Adds `step(i, member)` to `total` for each i below `count`.
  template <class Step>
  void sum_steps(std::uint32_t count, Word64& total, Step step) {
    team_.share(count, kLeastSteps, [&](int member, std::uint32_t begin, std::uint32_t end) {
      Word64& part = parts_[member].total;
      for (std::uint32_t i = begin; i < end; ++i) part += step(i, member);
    });
    for (Part& part : parts_) total += std::exchange(part.total, 0);
  }

 private:
  /// Apart from the other threads' by two cache lines, which are fetched together.
  struct alignas(128) Part {
    Word64 total = 0;
  };

  Team team_;
  std::vector<Part> parts_;
  InstructionSet instruction_set_;
  Recycler recycler_;
  std::chrono::steady_clock::time_point stage_start_;
};

static_assert(Executor<CpuExecutor>);

}  // namespace voxweld
