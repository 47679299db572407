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

  /// The other's cells that this one does not meet unmoved. Only those tell of a motion, since a
  /// sparse sensor's rings on the ground and along walls travel with it.
  [[nodiscard]] CloudCells changes_in(CloudCells other) const;

 private:
  using Key = std::array<int, 3>;
  [[nodiscard]] std::optional<Key> key_of(const std::array<double, 3>& point) const;
  [[nodiscard]] bool meets(const std::optional<Key>& key) const;

  double range_;
  /// Sorted, with a point of each.
  std::vector<std::pair<Key, Point>> cells_;
};

/// From 0 to 1: how alike two clouds' directions are from those places. A sensor's own repeat.
double likeness_of_directions(const Cloud& first, const Pose& first_sensor, const Cloud& second,
                              const Pose& second_sensor);

/// Scans that overlap by less are not of one place.
inline constexpr double kLeastOverlap = 0.2;

}  // namespace voxweld::scan_io
