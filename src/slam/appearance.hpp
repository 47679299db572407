// Finds the keyframes that look like a given one, wherever the path puts them.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "tracking/signature.hpp"

namespace voxweld::slam {

class AppearanceIndex {
 public:
  struct Match {
    std::size_t keyframe;
    Likeness likeness;
  };

  explicit AppearanceIndex(float voxel_size) : voxel_size_(voxel_size) {}

  /// Keyframes are numbered in this order.
  void add(const Thumbnail& thumbnail);
  /// Among the others that are `wanted`, the best first.
  [[nodiscard]] std::vector<Match> like(std::size_t keyframe,
                                        const std::function<bool(std::size_t)>& wanted) const;

 private:
  /// The mean depth and intensity in each of 4 by 4 cells. It picks the few that are worth sliding.
  using Gist = std::array<std::uint8_t, 32>;

  float voxel_size_;
  std::vector<Gist> gists_;
  std::vector<Signature> signatures_;
};

}  // namespace voxweld::slam
