// What the scanner does when its first alignment is in doubt: look again, then look further.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "engine/backend.hpp"
#include "map/viewpoints.hpp"

namespace voxweld {

/// Works on the back end's loaded frame, and fuses nothing.
class Search {
 public:
  explicit Search(Backend& backend) : backend_(backend) {}

  /// Carries on from `first`, then from turns of the poses that the camera should be near.
  std::optional<Fit> nearby(const Fit& first, Policy policy, const std::vector<Pose>& expected);

  /// Tries the viewpoints that look most like the frame. With no prior to lean on, it asks more
  /// of a fit. One call looks at a bounded number, and the next goes on with the others.
  std::optional<Fit> anywhere(const Viewpoints& viewpoints, const Pose& last_seen, Policy policy);

  /// Call when the map has changed.
  void forget_views() { views_.clear(); }

 private:
  /// Aligns again from each result, with a fresh view of the map, until the pose stays put.
  std::optional<Fit> settle(Fit fit, Policy policy);
  Fit align(const Pose& guess, Policy policy);
  const Thumbnail& view_from(const Pose& viewpoint, const Thumbnail& frame);

  Backend& backend_;
  std::map<std::array<double, 16>, Thumbnail> views_;
  std::size_t next_viewpoint_ = 0;
};

}  // namespace voxweld
