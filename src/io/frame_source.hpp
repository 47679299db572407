#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "voxweld/scan.hpp"
#include "voxweld/volume.hpp"

namespace voxweld::io {

/// Timed frames, in order: from a folder, a recording or a camera.
class FrameSource {
 public:
  virtual ~FrameSource() = default;

  /// Its camera and its poses. The frame counts mean nothing if the length is unknown.
  [[nodiscard]] virtual const ScanInfo& info() const = 0;
  /// What looked suspicious when it was opened, and then what has since.
  [[nodiscard]] virtual std::vector<Message> warnings() const { return {}; }
  /// How many frames it has, faulty ones included, if that is known before the end.
  [[nodiscard]] virtual std::optional<std::size_t> length() const { return std::nullopt; }
  /// Every file that it is made of, whether or not this reading of it needs them all.
  [[nodiscard]] virtual std::vector<std::string> files() const { return {}; }
  /// Each frame's timestamp by position, selected or not, if they are known before the end.
  [[nodiscard]] virtual std::vector<double> timestamps() const { return {}; }
  /// Whether its own poses are stored with y up: see io/y_up.hpp.
  [[nodiscard]] virtual bool has_y_up() const { return false; }
  /// The way up in the world of its own poses, if its layout says.
  [[nodiscard]] virtual std::optional<std::array<double, 3>> up() const { return std::nullopt; }
  /// Up to `count` frames from all through it, without colour, if it can look ahead. With
  /// `unselected_too` they are the same for any selection of frames, and have no poses. It may run
  /// on another thread, beside the other const functions.
  [[nodiscard]] virtual std::vector<ScanFrame> sample(std::size_t /*count*/,
                                                      bool /*unselected_too*/) const {
    return {};
  }

  /// Set for a live camera, whose scan an interrupt ends whole: the frames that came too fast.
  [[nodiscard]] virtual std::optional<std::size_t> dropped_frames() const { return std::nullopt; }

  /// The next good frame, or nothing at the end. Appends the faults that it meets to `problems`.
  virtual std::optional<ScanFrame> next(std::vector<FrameProblem>& problems) = 0;
  /// Begins again at the first frame, as loop closure needs.
  virtual void rewind() = 0;
};

/// A scan, a recording, a LiDAR's scans or a live camera.
std::unique_ptr<FrameSource> open_source(const std::filesystem::path& input,
                                         const ScanOptions& options);

/// A LiDAR has no intrinsics. Its frames' depth is one row of points, as three floats each, and its
/// depths are ranges.
inline bool is_lidar(const ScanInfo& info) {
  return info.height == 1 && info.intrinsics == Intrinsics();
}
/// ScanInfo::poses_source of a LiDAR that is tracked.
inline constexpr const char* kLidarOdometry = "KISS-ICP";

inline FusionResult fuse_into(Volume& volume, const Frame& frame, const Pose& pose,
                              const FusionOptions& options) {
  if (frame.depth.channels != 3) return volume.integrate(frame, pose, options);
  return volume.integrate_points(
      {static_cast<const Point*>(frame.depth.data), static_cast<std::size_t>(frame.depth.width)},
      pose, options);
}

}  // namespace voxweld::io
