// Nearest neighbours through a navigable small world (Malkov et al., 2014).
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace voxweld::slam {

/// The mean depth and intensity in each of 4 by 4 cells of a view.
using Gist = std::array<std::uint8_t, 32>;

class GistIndex {
 public:
  struct Neighbours {
    /// The nearest first.
    std::vector<std::size_t> numbers;
    /// How many gists were compared, which grows about as the logarithm of their count.
    std::size_t compared = 0;
  };

  /// Gists are numbered in this order.
  void add(const Gist& gist);
  /// By the sum of absolute differences. It may miss a few.
  [[nodiscard]] Neighbours nearest(const Gist& gist, std::size_t count) const;

 private:
  std::vector<Gist> gists_;
  /// To those that were nearest when either came. The early ones span the whole set.
  std::vector<std::vector<std::size_t>> links_;
};

}  // namespace voxweld::slam
