// Loop closure for frames that can be read twice: once for the path, and once for the map.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "voxweld/scanner.hpp"

namespace voxweld {

class TwoPass {
 public:
  /// Frames are numbered in the order in which they were tracked.
  struct Path {
    /// A frame's pose is in the world of its segment. It has none if it is in no segment.
    std::vector<TrackResult> frames;
    /// For each frame with a pose. The segments that never joined count from 1, by falling size.
    std::vector<std::size_t> segments;
    /// The earlier and the later frame of each return to a place.
    std::vector<std::pair<std::size_t, std::size_t>> loops;
  };

  /// Tracks on the volume's device, with its options, and leaves its map alone.
  explicit TwoPass(Volume& volume);
  TwoPass(const TwoPass&) = delete;
  TwoPass& operator=(const TwoPass&) = delete;
  ~TwoPass();

  /// The first pass. A lost frame is tried again, so `pixels` must keep its images alive. Either
  /// every frame has `odometry` or none has; with it, the path is one segment in its world.
  /// A frame that throws std::invalid_argument gets no number.
  TrackStatus track(const Frame& frame, std::shared_ptr<const void> pixels,
                    const std::optional<Pose>& odometry);
  /// Ends the first pass.
  const Path& close_loops();
  /// The second pass: adds a frame that has a pose, without what moved in it, to its segment's
  /// volume.
  FusionResult fuse(std::size_t number, const Frame& frame, Volume& volume,
                    const FusionOptions& options);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace voxweld
