#pragma once

#include <array>
#include <cmath>
#include <set>
#include <vector>

#include "voxweld/geometry.hpp"

namespace voxweld::slam {

/// Finds the cameras round a point, in a time that does not depend on those elsewhere.
class PositionIndex {
 public:
  /// It is quickest for searches of about that radius.
  explicit PositionIndex(double cell_size = 1) : cell_size_(cell_size) {}

  void add(const Pose& camera, std::size_t number) { entries_.emplace(cell_of(camera, 0), number); }

  /// All within the radius, and some beyond it.
  [[nodiscard]] std::vector<std::size_t> near(const Pose& camera, double radius) const {
    const Cell low = cell_of(camera, -radius);
    const Cell high = cell_of(camera, radius);
    std::vector<std::size_t> found;
    for (long long x = low[0]; x <= high[0]; ++x) {
      const auto end = entries_.lower_bound({{x, high[1], high[2] + 1}, 0});
      for (auto entry = entries_.lower_bound({{x, low[1], low[2]}, 0}); entry != end;) {
        const auto [same_x, y, z] = entry->first;
        if (z >= low[2] && z <= high[2]) {
          found.push_back(entry++->second);
        } else {
          entry = entries_.lower_bound({{x, z < low[2] ? y : y + 1, low[2]}, 0});
        }
      }
    }
    return found;
  }

 private:
  using Cell = std::array<long long, 3>;

  [[nodiscard]] Cell cell_of(const Pose& camera, double offset) const {
    const auto [x, y, z] = camera.translation();
    const auto index = [&](double value) { return std::llround((value + offset) / cell_size_); };
    return {index(x), index(y), index(z)};
  }

  double cell_size_;
  std::set<std::pair<Cell, std::size_t>> entries_;
};

}  // namespace voxweld::slam
