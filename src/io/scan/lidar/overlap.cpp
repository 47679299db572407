#include "io/scan/lidar/overlap.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace voxweld::scan_io {
namespace {

constexpr double kCellsInRange = 20;
constexpr double kFarthestRanges = 4;

/// The points' shares in bins of one degree upwards and ten around.
std::vector<double> directions_of(const Cloud& cloud, const Pose& sensor) {
  constexpr double kDegrees = 180 / std::numbers::pi;
  constexpr int kAround = 37;
  const Pose sensor_from_cloud = sensor.inverse();
  std::vector<double> shares(std::size_t{181} * kAround);
  for (const Point& point : cloud) {
    const auto [x, y, z] = sensor_from_cloud * std::array<double, 3>{point[0], point[1], point[2]};
    if (!std::isfinite(x + y + z) || point == Point{}) continue;
    const long up = std::lround(std::atan2(z, std::hypot(x, y)) * kDegrees + 90);
    shares[up * kAround + std::lround(std::atan2(y, x) * kDegrees / 10 + 18)] +=
        1 / static_cast<double>(cloud.size());
  }
  return shares;
}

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
    met += meets(key) ? 1 : 0;
  }
  return tried > 0 ? met / tried : 0;
}

bool CloudCells::meets(const std::optional<Key>& key) const {
  return key && std::ranges::binary_search(cells_, *key, {}, &std::pair<Key, Point>::first);
}

CloudCells CloudCells::changes_in(CloudCells other) const {
  std::erase_if(other.cells_, [&](const auto& cell) { return meets(cell.first); });
  return other;
}

double likeness_of_directions(const Cloud& first, const Pose& first_sensor, const Cloud& second,
                              const Pose& second_sensor) {
  const std::vector<double> own = directions_of(first, first_sensor);
  const std::vector<double> other = directions_of(second, second_sensor);
  double shared = 0;
  for (std::size_t i = 0; i < own.size(); ++i) shared += std::min(own[i], other[i]);
  return shared;
}

}  // namespace voxweld::scan_io
