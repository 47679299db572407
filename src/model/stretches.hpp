// Light loops over a large mesh, on several threads. No result depends on how many.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "device/cpu/memory.hpp"
#include "model/parallel.hpp"
#include "voxweld/array.hpp"

namespace voxweld::model {

inline constexpr std::size_t kStretch = 8192;

inline std::size_t stretches_in(std::size_t count) { return (count + kStretch - 1) / kStretch; }

/// Calls `work(begin, end)` for each kStretch indices below `count`.
template <class Work>
void in_stretches(int threads, std::size_t count, Work work) {
  in_parallel(threads, stretches_in(count), 1, [&](std::size_t stretch) {
    work(stretch * kStretch, std::min((stretch + 1) * kStretch, count));
  });
}

template <class T>
std::vector<T> concatenated(const std::vector<std::vector<T>>& parts) {
  std::size_t count = 0;
  for (const std::vector<T>& part : parts) count += part.size();
  std::vector<T> all;
  all.reserve(count);
  for (const std::vector<T>& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

/// All that `find(i, found)` appends to `found`, in the order of i.
template <class T, class Find>
std::vector<T> gathered(int threads, std::size_t count, Find find) {
  std::vector<std::vector<T>> parts(stretches_in(count));
  in_stretches(threads, count, [&](std::size_t begin, std::size_t end) {
    std::vector<T> found;
    for (std::size_t i = begin; i < end; ++i) find(i, found);
    parts[begin / kStretch] = std::move(found);
  });
  return concatenated(parts);
}

/// The indices below `count` that `keep` holds for, without a list of them.
template <class Keep>
class Selection {
 public:
  Selection(int threads, std::size_t count, Keep keep)
      : threads_(threads), count_(count), keep_(keep), starts_(stretches_in(count) + 1) {
    in_stretches(threads, count, [&](std::size_t begin, std::size_t end) {
      std::size_t kept = 0;
      for (std::size_t i = begin; i < end; ++i) kept += keep(i) ? 1 : 0;
      starts_[begin / kStretch + 1] = kept;
    });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  }

  [[nodiscard]] std::size_t size() const { return starts_.back(); }

  /// Calls `put(index, place)`, where `place` counts the kept indices before it, or `drop(index)`.
  template <class Put, class Drop>
  void for_each(Put put, Drop drop) const {
    in_stretches(threads_, count_, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin, place = starts_[begin / kStretch]; i < end; ++i) {
        if (keep_(i)) {
          put(i, place++);
        } else {
          drop(i);
        }
      }
    });
  }

 private:
  int threads_;
  std::size_t count_;
  Keep keep_;
  std::vector<std::size_t> starts_;
};

/// A vector would have one thread touch every fresh page, which takes longer than such a loop.
template <class T>
Array<T> zeros(std::size_t count) {
  return {std::static_pointer_cast<T>(allocate_zeros(count * sizeof(T))), count, Memory::host};
}

}  // namespace voxweld::model
