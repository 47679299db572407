#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "io/frame_source.hpp"
#include "io/output/trajectory.hpp"
#include "job/observer.hpp"
#include "voxweld/scanner.hpp"

namespace voxweld::job {

struct FusionPlan {
  bool track = false;
  bool carve = false;
  bool strict = false;
};

/// Frames in a row that the tracker could not place. Both ends are ScanFrame::position.
struct LostStretch {
  std::size_t first = 0;
  std::size_t last = 0;
  std::size_t frames = 0;
};

/// How one frame fared with the tracker.
struct FrameFit {
  std::size_t position = 0;
  TrackStatus status = TrackStatus::lost;
  double inlier_share = 0;
  double residual = 0;
  double moving_share = 0;
};

struct FusionLog {
  /// One for each frame, fused or not.
  std::vector<io::PathEntry> path;
  /// One for each frame that the tracker was given.
  std::vector<FrameFit> fits;
  std::size_t fused = 0;
  std::size_t lost = 0;
  /// Those among them that any scan spends on proving its place in a loaded map.
  std::size_t lost_to_resume = 0;
  std::size_t skipped = 0;
  /// Those among the skipped whose readings all lay outside the depth range.
  std::size_t out_of_range = 0;
  std::size_t degenerate = 0;
  std::size_t relocalized = 0;
  std::vector<LostStretch> lost_stretches;
  std::vector<FrameProblem> problems;
  FusionResult readings;
  double engine_seconds = 0;
  /// In metres, if frames were tracked and the scan has reference poses.
  std::optional<double> trajectory_error;

  bool interrupted = false;
  /// The cause, if the map could not grow.
  std::optional<Message> out_of_memory;

  [[nodiscard]] std::size_t frames() const { return fused + lost; }
  [[nodiscard]] double ms_per_frame() const {
    return frames() > 0 ? 1000 * engine_seconds / static_cast<double>(frames()) : 0;
  }
};

/// Feeds the source to the volume until it ends, the observer interrupts, or memory runs out.
FusionLog fuse_frames(io::FrameSource& source, Volume& volume, const FusionPlan& plan,
                      Observer& observer);

}  // namespace voxweld::job
