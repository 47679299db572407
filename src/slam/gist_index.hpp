// Nearest neighbours through a navigable small world (Malkov et al., 2014).
#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

namespace voxweld::slam {

/// The mean depth and intensity in each of 4 by 4 cells of a view.
using Gist = std::array<std::uint8_t, 32>;

class GistIndex {
 public:
  /// The sum of absolute differences, and the number.
  using Neighbour = std::pair<int, std::size_t>;

  /// Gists are numbered in this order.
  void add(const Gist& gist);
  /// All that it compared, the nearest first. Their count grows far slower than the whole, and it
  /// may miss a near one.
  [[nodiscard]] std::vector<Neighbour> search(const Gist& gist) const;

 private:
  std::vector<Gist> gists_;
  std::vector<std::vector<std::size_t>> links_;
};

}  // namespace voxweld::slam
