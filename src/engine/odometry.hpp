// Frame-to-model tracking, as in KinectFusion: each frame is aligned with the map, then added.
#pragma once

#include <memory>
#include <optional>

#include "engine/device.hpp"
#include "engine/search.hpp"
#include "tracking/history.hpp"
#include "voxweld/scanner.hpp"

namespace voxweld::engine {

/// The map is of that device, and outlives this. Whenever it is empty, a new path begins.
class Odometry {
 public:
  Odometry(Device& device, Map& map, Change change);

  TrackResult track(const CheckedFrame& frame, const std::optional<Pose>& hint);

 private:
  [[nodiscard]] TrackStatus status_of(const Fit& fit) const;
  TrackResult accept(const Fit& fit, const FusionResult& readings, TrackStatus status);
  TrackResult reject(const Alignment& first, TrackStatus status);

  Map& map_;
  Change change_;
  std::unique_ptr<Tracker> tracker_;
  Search search_;
  History history_;
};

}  // namespace voxweld::engine
