// What the engine asks of a device: memory and loops. An executor knows no stage.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/atomics.hpp"
#include "voxweld/array.hpp"
#include "voxweld/frame.hpp"

namespace voxweld {

/// The shape of a loop: each index below `count` is one step, and the steps are independent.
struct AnyLoop {
  std::uint32_t count;
  VOXWELD_HOST_DEVICE Word64 operator()(std::uint32_t index) const;
};

/// The shape of a job that is written over lanes. It does the pack of columns from `left` on.
struct AnyLaneJob {
  template <class Lanes>
  VOXWELD_HOST_DEVICE void run(int left, int y) const;
};

/// The work that an executor is given runs in order, but has finished only after wait() or
/// download(). One thread calls it at a time.
// clang-format off
template <class E>
concept Executor = requires(E& executor, Word64* to, const Word64* from, std::size_t count,
                            const Array<Word64>& array, std::span<const Word64> values,
                            const ImageView& image, typename E::Staging& staging,
                            void* cuda_stream, const char* name, void (*work)(),
                            std::uint32_t& flag) {
  // A loop of up to this many light steps costs little more than an empty one.
  { E::kCheapSteps } -> std::convertible_to<std::size_t>;
  // Whether many threads had better add to the same memory than sort out who owns it.
  { E::kHasQuickAtomics } -> std::convertible_to<bool>;
  // Gives a scope, to be held for the length of an engine call.
  executor.enter();

  // Zeros, for keeping. An empty array is null.
  { executor.template allocate<Word64>(count) } -> std::same_as<Array<Word64>>;
  // Of unknown content, and quick to get.
  { executor.template temporary<Word64>(count) } -> std::same_as<Array<Word64>>;
  // Temporaries that are done with may be kept for reuse, up to this many bytes.
  executor.allow_spare(count);
  // Values that a loop writes and the host reads.
  { executor.template mailbox<Word64>(count) } -> std::same_as<Array<Word64>>;
  executor.copy(to, from, count);
  executor.upload(to, from, count);
  executor.download(to, from, count);
  executor.zero(to, count);

  // The caller's image or values, in memory that loops can read. The flag promises that the image
  // will be read once, in wide loads.
  { executor.fetch(name, image, cuda_stream, staging, true) } -> std::same_as<ImageView>;
  { executor.receive(values, Memory::host, cuda_stream) } -> std::same_as<Array<Word64>>;
  // A finished array, in the memory that the caller asked for.
  { executor.deliver(array, Memory::host) } -> std::same_as<Array<Word64>>;

  executor.for_each(AnyLoop{});
  // The same, for a loop that need not wait for the one just before it.
  executor.for_each_alongside(AnyLoop{});
  // Also adds what the steps return to `*to`.
  executor.sum(AnyLoop{}, to);
  // The loop that does a job for the packs that cover a width and a height.
  { executor.in_lanes(1, 1, AnyLaneJob{}).count } -> std::convertible_to<std::uint32_t>;
  // No two keys are equal.
  executor.sort(from, array);
  // Replaces each value by the sum of those before it.
  executor.exclusive_sum(array);

  // What `work` starts may overlap what follows it, until rejoin().
  executor.aside(work);
  executor.rejoin();
  executor.wait();
  // Only until the last loop has called signal_host(), by when those before it have finished.
  executor.wait_for(flag);
  // For StageTimes.
  executor.end_stage(name);
};
// clang-format on

}  // namespace voxweld
