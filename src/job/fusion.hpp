#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "io/frame_source.hpp"
#include "io/output/trajectory.hpp"
#include "job/observer.hpp"
#include "voxweld/model.hpp"
#include "voxweld/scanner.hpp"

namespace voxweld::job {

class LiveView;

struct FusionPlan {
  bool track = false;
  /// These two need `track`, and the second needs the first.
  bool close_loops = false;
  bool refine = false;
  bool carve = false;
  bool strict = false;
  /// Whether a tracked scan gets an upright world, and the way up in its first camera's.
  bool upright = false;
  std::optional<Up> up;
  bool texture = false;
  /// Takes the source's poses to the volume's origin.
  Pose volume_from_source;
  /// May be null.
  LiveView* view = nullptr;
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

/// Frames that were tracked, but never met the rest. They have a world of their own.
struct Segment {
  std::vector<io::PathEntry> path;
  std::shared_ptr<Volume> volume;
  Keyframes keyframes;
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
  /// Set for a live camera.
  std::optional<std::size_t> dropped_frames;
  std::size_t degenerate = 0;
  std::size_t relocalized = 0;
  std::vector<LostStretch> lost_stretches;
  /// The positions of the earlier and the later frame of each return to a place.
  std::vector<std::pair<std::size_t, std::size_t>> loops;
  /// From 1 on, by falling size. Their frames count as lost.
  std::map<std::size_t, Segment> segments;
  std::optional<Keyframes> keyframes;
  /// Takes the volume's world to the path's. They differ if the path was levelled after fusion.
  Pose path_from_volume;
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

/// The same with loop closure. It reads the frames once for their path, and
/// again for the map.
FusionLog fuse_in_two_passes(io::FrameSource& source, Volume& volume, const FusionPlan& plan,
                             Observer& observer);

}  // namespace voxweld::job
