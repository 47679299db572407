#pragma once

#include <optional>

#include "io/scan/lidar/clouds.hpp"
#include "voxweld/geometry.hpp"

namespace voxweld::scan_io {

/// The cells that a scan meets, by which to tell whether others are placed rightly against it.
class CloudCells {
 public:
  /// `range` is the scans' median.
  CloudCells(const Cloud& cloud, double range);

  /// The share of the other's cells that this one meets too. Near cells are left out, since the
  /// ground and the vehicle there agree at any pose.
  [[nodiscard]] double overlap(const CloudCells& other, const Pose& own_from_other) const;

 private:
  using Key = std::array<int, 3>;
  [[nodiscard]] std::optional<Key> key_of(const std::array<double, 3>& point) const;

  double range_;
  /// Sorted, with a point of each.
  std::vector<std::pair<Key, Point>> cells_;
};

/// Scans that overlap by less are not of one place.
inline constexpr double kLeastOverlap = 0.2;

}  // namespace voxweld::scan_io
