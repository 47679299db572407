#pragma once

#include "engine/map.hpp"
#include "frame/unskew.hpp"
#include "tracking/fit.hpp"
#include "tracking/information.hpp"
#include "tracking/motion_mask.hpp"
#include "tracking/thumbnail.hpp"

namespace voxweld::engine {

struct Alignment {
  Fit fit;
  Information information;
};

/// Holds one frame at a time, and aligns it with any map of its Device. For a map of another it
/// throws std::invalid_argument.
class Tracker {
 public:
  virtual ~Tracker() = default;

  /// Starts to prepare a frame, whose pixels stay in use until align() or frame_thumbnail().
  void load_frame(const CheckedFrame& frame) { load_frame(frame, {}, nullptr, std::nullopt); }
  /// The same, and undoes its skew. With a guess, it first starts the map's view from there, which
  /// a GPU renders while the frame is on its way. The next use of any map must be to align so.
  virtual void load_frame(const CheckedFrame& frame, const Skew& skew, Map* map,
                          const std::optional<Pose>& guess) = 0;

  /// Aligns the frame with the map's view from `guess`, and leaves the map as it is.
  virtual Alignment align(Map& map, const Pose& guess, AlignOptions options) = 0;
  /// Also adds the frame if the fit needs no second look, without coming back to the host in
  /// between.
  virtual Alignment align_and_fuse(Map& map, const Pose& guess, AlignOptions options,
                                   Change change) = 0;

  virtual Thumbnail frame_thumbnail() = 0;
  /// The side of its pixels, in the depth image's.
  [[nodiscard]] virtual int thumbnail_factor() const = 0;

  /// Leaves what moves out of the frame, which must then be aligned again.
  virtual void mask_frame(const MotionMask& mask) = 0;
  /// Waits for the frame and its mask, unless an earlier call has.
  virtual FusionResult readings() = 0;
  /// For a frame that has been waited for, by any of the calls above.
  virtual void fuse(Map& map, const Affine3d& world_from_camera, Change change) = 0;

  // The rest is for a frame that has been aligned, or has given its thumbnail.

  /// The finest level of its pyramid.
  virtual Thumbnail frame_samples() = 0;
  /// The map through the frame's camera.
  virtual Thumbnail map_thumbnail(Map& map, const Pose& camera_to_world) = 0;
};

inline bool has_settled(const Fit& fit) {
  return fit.confident() || fit.correction < Thresholds::kSettledCorrection;
}

/// Aligns again from each result, with a fresh view of the map, until the pose stays put.
inline Alignment settle(Tracker& tracker, Map& map, const Pose& guess,
                        const AlignOptions& options) {
  Alignment last = tracker.align(map, guess, options);
  for (int i = 1;
       i < Thresholds::kNearbyAlignments && last.fit.promising() && !has_settled(last.fit); ++i)
    last = tracker.align(map, to_pose(last.fit.world_from_camera), options);
  return last;
}

}  // namespace voxweld::engine
