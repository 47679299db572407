#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "voxweld/frame.hpp"
#include "voxweld/geometry.hpp"
#include "voxweld/volume.hpp"

namespace voxweld {

enum class TrackStatus {
  started,      ///< It began the map, or began it anew: any earlier poses then no longer hold.
  tracked,      ///< The frame fits the map.
  degenerate,   ///< It fits, but leaves a direction free; there the pose follows the prior.
  relocalized,  ///< It fits again, after frames that were lost or in a map that was loaded.
  lost,         ///< It fits nowhere, and was not fused.
  no_depth,     ///< It has too few readings in range, and was not fused.
};

/// The enumerator's name.
std::string_view to_string(TrackStatus status);

struct TrackResult {
  TrackStatus status = TrackStatus::lost;
  /// Set exactly when the frame was fused.
  std::optional<Pose> camera_to_world;
  /// Of the pixels that both the frame and the map's view have, the share that agree.
  double inlier_share = 0;
  /// RMS point-to-plane distance of those inliers, in metres.
  double residual = 0;
  FusionResult fusion;
  /// Of the frame's surface, the share that was moving, and so was left out.
  double moving_share = 0;
};

struct ScannerOptions {
  /// Fades what later frames see through, so that passers-by leave no ghosts.
  bool carve = true;
};

/// Tracks a moving camera against a volume, and fuses its frames there. In an empty volume the
/// first frame is at the identity; in any other, the scanner first finds its place.
class Scanner {
 public:
  /// Shares the volume's map, and keeps it alive.
  explicit Scanner(Volume& volume, const ScannerOptions& options = {});
  Scanner(Scanner&&) noexcept;
  Scanner& operator=(Scanner&&) noexcept;
  ~Scanner();

  /// Losing the camera is a status, never an exception. `hint` is a guess at the frame's
  /// camera-to-world pose, as from odometry, which replaces the motion prior and rules out poses
  /// far from it.
  TrackResult track(const Frame& frame, const std::optional<Pose>& hint = std::nullopt);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace voxweld
