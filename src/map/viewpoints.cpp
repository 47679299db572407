#include "map/viewpoints.hpp"

#include <cmath>

namespace voxweld {
namespace {

// Alignment converges from anywhere in a cell of this size.
constexpr double kCellVoxels = 25;
constexpr double kQuaternionCell = 0.15;  // About 17 degrees.

}  // namespace

Viewpoints::Viewpoints(double voxel_size) : cell_size_(kCellVoxels * voxel_size) {}

void Viewpoints::add(const Pose& camera_to_world) {
  const auto position = camera_to_world.translation();
  const auto rotation = camera_to_world.quaternion();
  std::array<long long, 7> cell{};
  Entry entry{0, camera_to_world};
  for (std::size_t i = 0; i < cell.size(); ++i) {
    const double coordinate = i < 3 ? position[i] / cell_size_ : rotation[i - 3] / kQuaternionCell;
    cell[i] = std::llround(coordinate);
    entry.distance_from_centre += std::abs(coordinate - static_cast<double>(cell[i]));
  }
  Entry& kept = cells_.try_emplace(cell, entry).first->second;
  if (std::pair(entry.distance_from_centre, entry.pose.matrix()) <
      std::pair(kept.distance_from_centre, kept.pose.matrix())) {
    kept = entry;
  }
}

void Viewpoints::erase(const Box& region) {
  std::erase_if(cells_, [&](const auto& cell) {
    const auto [x, y, z] = cell.second.pose.translation();
    return region.contains({x, y, z});
  });
}

std::vector<Pose> Viewpoints::poses() const {
  std::vector<Pose> poses;
  poses.reserve(cells_.size());
  for (const auto& [cell, entry] : cells_) poses.push_back(entry.pose);
  return poses;
}

}  // namespace voxweld
