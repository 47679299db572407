#pragma once

#include <map>

#include "engine/odometry.hpp"
#include "slam/new_keyframe.hpp"
#include "tracking/vote.hpp"

namespace voxweld::slam {

/// Finds tracked frames in a map of an earlier visit, which it leaves as it is.
class MapAnchor {
 public:
  /// Works on whichever frame the tracker holds.
  MapAnchor(engine::Tracker& tracker, engine::Map& map);

  /// Call when tracking begins in another world, with the keyframe that has this number.
  void begin_segment(std::size_t keyframe);
  /// For a frame at that pose in the tracker's world, after so much travel. Near the last sighting
  /// only keyframes are tried.
  std::optional<Sighting> look(const Pose& tracked, const AlignOptions& options, double travel,
                               bool is_keyframe);

  /// For each segment's first keyframe, what its keyframes say of their sightings.
  [[nodiscard]] const std::map<std::size_t, Vote>& votes() const { return votes_; }

 private:
  std::optional<Sighting> settle(const Pose& guess, const AlignOptions& options, bool has_say);
  std::optional<Sighting> search(const Pose& tracked, const AlignOptions& options, double travel);

  engine::Tracker& tracker_;
  engine::Map& map_;
  engine::Places places_;
  engine::Search search_;
  std::map<std::size_t, Vote> votes_;
  /// Both as of the last sighting.
  std::optional<Pose> map_from_tracked_;
  double travel_ = 0;
};

}  // namespace voxweld::slam
