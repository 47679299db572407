#pragma once

#include <array>
#include <map>
#include <vector>

#include "map/zone.hpp"
#include "voxweld/geometry.hpp"

namespace voxweld {

/// Where a pose lies in a grid over position and orientation.
struct PoseCell {
  using Index = std::array<long long, 7>;

  PoseCell(const Pose& pose, double metres, double radians);

  Index index{};
  double distance_from_centre = 0;
};

/// The poses that saw a map, thinned to one for each cell of position and orientation. Their
/// number is bounded by the space covered, and the set does not depend on the order of adding.
class Viewpoints {
 public:
  explicit Viewpoints(double voxel_size);

  void add(const Pose& camera_to_world);
  /// Forgets those that stand in the region.
  void erase(const Region& region);
  void clear() { cells_.clear(); }
  [[nodiscard]] std::vector<Pose> poses() const;

 private:
  struct Entry {
    double distance_from_centre;
    Pose pose;
  };

  double cell_size_;
  std::map<PoseCell::Index, Entry> cells_;
};

}  // namespace voxweld
