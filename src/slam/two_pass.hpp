// Loop closure for frames that can be read twice: once for the path, and once for the map.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>

#include "slam/path.hpp"

namespace voxweld {

class TwoPass {
 public:
  /// Tracks on the volume's device, with its options, and leaves its map alone. If that holds
  /// anything, the path is found in its world. With `choose_world`, it is in the world to which
  /// that takes a coarse map of it.
  explicit TwoPass(Volume& volume, std::function<Pose(const Volume&)> choose_world = {});
  TwoPass(const TwoPass&) = delete;
  TwoPass& operator=(const TwoPass&) = delete;
  ~TwoPass();

  /// The first pass. A lost frame is tried again, so `pixels` must keep its images alive. Either
  /// every frame has `odometry` or none has; with it, the path is one segment in its world.
  /// A frame that throws std::invalid_argument gets no number.
  TrackStatus track(const Frame& frame, const std::shared_ptr<const void>& pixels,
                    const std::optional<Pose>& odometry);
  // These three give the best estimate so far. The poses change their world with the main part.
  [[nodiscard]] std::optional<Pose> pose(std::size_t number) const;
  [[nodiscard]] const std::vector<std::pair<std::size_t, std::size_t>>& loops() const;
  [[nodiscard]] std::size_t main_part() const;

  /// Ends the first pass.
  const slam::Path& close_loops();
  /// The second pass: adds a frame that has a pose, without what moved in it, to its segment's
  /// volume.
  void fuse(std::size_t number, const Frame& frame, Volume& volume, const FusionOptions& options);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace voxweld
