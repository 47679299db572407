// Shares a loop among the host's threads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/atomics.hpp"
#include "device/cpu/helpers.hpp"

namespace voxweld {

/// Each member has its own stretch of a loop, and helps the others once that is done. From stage to
/// stage and from frame to frame a core so meets the same pixels and blocks, which its cache holds.
class Team {
 public:
  explicit Team(int threads) : stretches_(static_cast<std::size_t>(threads)) {}

  [[nodiscard]] int size() const { return static_cast<int>(stretches_.size()); }

  /// Calls `work(member, begin, end)` for ranges that cover 0 to `count`, most of them at least
  /// `least` long. A member has one call at a time. `work` must neither throw nor use a team.
  template <class Work>
  void share(std::uint32_t count, std::uint32_t least, Work work) {
    constexpr std::uint32_t kRangesPerMember = 32;
    const int members = size();
    if (members == 1 || count <= least) return work(0, 0U, count);
    const std::uint32_t range = std::max(count / (kRangesPerMember * members), least);
    for (int i = 0; i < members; ++i) {
      stretches_[i] = {Word64{count} * i / members, Word64{count} * (i + 1) / members};
    }
    auto take_part = [&](int member) {
      for (int i = 0; i < members; ++i) {
        Stretch& stretch = stretches_[(member + i) % members];
        while (atomic_peek(stretch.next) < stretch.end) {
          const Word64 begin = atomic_add(stretch.next, Word64{range});
          if (begin >= stretch.end) break;
          work(member, static_cast<std::uint32_t>(begin),
               static_cast<std::uint32_t>(std::min(begin + range, stretch.end)));
        }
      }
    };
    with_helpers(
        members, [](void* own, int member) { (*static_cast<decltype(take_part)*>(own))(member); },
        &take_part);
  }

 private:
  /// Apart from the others' by two cache lines, which are fetched together.
  struct alignas(128) Stretch {
    Word64 next, end;
  };

  std::vector<Stretch> stretches_;
};

}  // namespace voxweld
