// What the scanner does when its first alignment is in doubt: look again, then look further.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "engine/tracker.hpp"

namespace voxweld::engine {

/// Works on the tracker's frame, and fuses nothing.
class Search {
 public:
  Search(Tracker& tracker, Map& map) : tracker_(tracker), map_(map) {}

  /// Carries on from `first`, then from rotations of the poses that the camera should be near.
  std::optional<Fit> nearby(const Fit& first, AlignOptions options,
                            const std::vector<Pose>& expected);

  /// Tries the viewpoints that look most like the frame. With no prior to lean on, it asks more
  /// of a fit. One call looks at a bounded number, and the next goes on with the others.
  std::optional<Fit> anywhere(const Pose& last_seen, AlignOptions options);

 private:
  /// Aligns again from each result, with a fresh view of the map, until the pose stays put.
  std::optional<Fit> settle(Fit fit, AlignOptions options);
  Fit align(const Pose& guess, AlignOptions options);
  const Thumbnail& view_from(const Pose& viewpoint, const Thumbnail& frame);

  Tracker& tracker_;
  Map& map_;
  std::map<std::array<double, 16>, Thumbnail> views_;
  Revision views_revision_ = 0;
  std::size_t next_viewpoint_ = 0;
};

}  // namespace voxweld::engine
