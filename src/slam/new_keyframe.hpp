// What the front end tells the graph, and what the graph answers.
#pragma once

#include <future>
#include <optional>

#include "tracking/fit.hpp"
#include "tracking/pose_graph.hpp"
#include "tracking/thumbnail.hpp"

namespace voxweld::slam {

/// How the camera came to a keyframe from the one before it.
struct Step {
  Pose motion;
  /// Some of it was guessed, and not measured.
  bool is_loose = false;
};

/// Where a frame fits the map that the scan is added to.
struct Sighting {
  Pose camera_to_world;
  Information information;
};

struct NewKeyframe {
  /// They may still be on their way from the device.
  std::shared_future<Thumbnail> samples;
  Thumbnail thumbnail;
  AlignOptions options;
  /// Without one it begins a part of its own, at `origin`.
  std::optional<Step> step;
  Pose origin;
  std::optional<Sighting> sighting;
};

/// The part of the keyframes that are connected with that map, and have its world.
inline constexpr std::size_t kLoadedMap = kWorld;

struct Placement {
  Pose pose;
  /// Keyframes that are connected share a world, and are named by the first of them.
  std::size_t part;
};

}  // namespace voxweld::slam
