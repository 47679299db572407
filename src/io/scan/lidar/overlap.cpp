#include "io/scan/lidar/overlap.hpp"

#include <algorithm>
#include <cmath>

namespace voxweld::scan_io {
namespace {

constexpr double kCellsInRange = 20;
constexpr double kFarthestRanges = 4;

}  // namespace

CloudCells::CloudCells(const Cloud& cloud, double range) : range_(range) {
  for (const Point& point : cloud) {
    const std::optional<Key> key = key_of({point[0], point[1], point[2]});
    if (key && (cells_.empty() || cells_.back().first != *key)) cells_.emplace_back(*key, point);
  }
  std::ranges::stable_sort(cells_, {}, &std::pair<Key, Point>::first);
  cells_.erase(std::ranges::unique(cells_, {}, &std::pair<Key, Point>::first).begin(),
               cells_.end());
}

std::optional<CloudCells::Key> CloudCells::key_of(const std::array<double, 3>& point) const {
  const double distance = std::hypot(point[0], point[1], point[2]);
  if (!(distance > 0 && distance < 1000 * range_)) return std::nullopt;
  Key key{};
  for (int axis = 0; axis < 3; ++axis)
    key[axis] = static_cast<int>(std::floor(point[axis] / range_ * kCellsInRange));
  return key;
}

double CloudCells::overlap(const CloudCells& other, const Pose& own_from_other) const {
  double tried = 0;
  double met = 0;
  for (const auto& [unused, point] : other.cells_) {
    const double distance = std::hypot(point[0], point[1], point[2]);
    if (distance < range_ / 2 || distance > kFarthestRanges * range_) continue;
    const std::optional<Key> key =
        key_of(own_from_other * std::array<double, 3>{point[0], point[1], point[2]});
    ++tried;
    met +=
        key && std::ranges::binary_search(cells_, *key, {}, &std::pair<Key, Point>::first) ? 1 : 0;
  }
  return tried > 0 ? met / tried : 0;
}

}  // namespace voxweld::scan_io
