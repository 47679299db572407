#include "map/viewpoints.hpp"

#include <cmath>

namespace voxweld {
namespace {

// Alignment converges from anywhere in a cell of this size.
constexpr double kCellVoxels = 25;
constexpr double kCellRadians = 0.3;

}  // namespace

PoseCell::PoseCell(const Pose& pose, double metres, double radians) {
  const auto position = pose.translation();
  const auto rotation = pose.quaternion();
  for (std::size_t i = 0; i < index.size(); ++i) {
    const double coordinate = i < 3 ? position[i] / metres : rotation[i - 3] / (radians / 2);
    index[i] = std::llround(coordinate);
    distance_from_centre += std::abs(coordinate - static_cast<double>(index[i]));
  }
}

Viewpoints::Viewpoints(double voxel_size) : cell_size_(kCellVoxels * voxel_size) {}

void Viewpoints::add(const Pose& camera_to_world) {
  const PoseCell cell(camera_to_world, cell_size_, kCellRadians);
  const Entry entry{cell.distance_from_centre, camera_to_world};
  Entry& kept = cells_.try_emplace(cell.index, entry).first->second;
  if (std::pair(entry.distance_from_centre, entry.pose.matrix()) <
      std::pair(kept.distance_from_centre, kept.pose.matrix())) {
    kept = entry;
  }
}

void Viewpoints::erase(const Region& region) {
  std::erase_if(cells_, [&](const auto& cell) {
    return Zone(region).contains(as_vector(cell.second.pose.translation()));
  });
}

std::vector<Pose> Viewpoints::poses() const {
  std::vector<Pose> poses;
  poses.reserve(cells_.size());
  for (const auto& [cell, entry] : cells_) poses.push_back(entry.pose);
  return poses;
}

}  // namespace voxweld
