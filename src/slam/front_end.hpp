// Tracks against a map of the last few metres, and picks the keyframes.
#pragma once

#include <deque>
#include <functional>

#include "slam/frame_codec.hpp"
#include "slam/held_frame.hpp"
#include "slam/map_anchor.hpp"
#include "slam/shutter.hpp"
#include "slam/workers.hpp"

namespace voxweld::slam {

struct FrameRecord {
  /// Its pose is in the world of the tracking map of its time.
  TrackResult result;
  /// What moved in it.
  PackedMask mask;
  /// If it has a pose: the number of the last keyframe up to it.
  std::size_t keyframe = 0;
};

struct KeyframeRecord {
  /// Its number among the frames.
  std::size_t frame;
  /// The frames with a pose from it on to the next.
  std::size_t followers;
  /// The mean of its own.
  float depth;
};

class FrontEnd {
 public:
  using OnKeyframe = std::function<void(NewKeyframe)>;

  /// `loaded` is the map that the scan is added to, or null. With `has_thread`, what a frame leaves
  /// to do is done after track() has returned, while a camera takes its next frame.
  FrontEnd(engine::Device& device, const engine::MapOptions& options, engine::Map* loaded,
           OnKeyframe on_keyframe, bool has_thread);
  FrontEnd(const FrontEnd&) = delete;
  FrontEnd& operator=(const FrontEnd&) = delete;
  ~FrontEnd() {
    for (const std::future<void>& chore : chores_) chore.wait();
  }

  /// Frames that were lost just before may get a pose too.
  void track(const HeldFrame& held, const std::optional<Pose>& odometry);
  /// Frees the tracking map.
  void finish();
  /// After that, for a keyframe with a sighting: whether its segment as a whole bore that out.
  [[nodiscard]] bool was_sighted_rightly(std::size_t keyframe) const;

  [[nodiscard]] const std::deque<FrameRecord>& frames() const { return frames_; }
  [[nodiscard]] const std::vector<KeyframeRecord>& keyframes() const { return keyframes_; }

 private:
  struct Waiting {
    std::size_t number;
    HeldFrame held;
    std::optional<Pose> odometry;
  };

  /// Call before any use of the device or the shutter.
  void await_chores();
  void attempt(const Waiting& waiting);
  void begin_segment();
  /// Follows the camera back from that frame through the ones that were lost.
  void trace_back(std::size_t number);
  void add_keyframe(const Waiting& waiting, AlignOptions options,
                    const std::optional<Sighting>& sighting, double moved);
  /// The revision up to which the map is now to forget, if it is.
  std::optional<Revision> revision_to_forget();
  [[nodiscard]] const Pose& pose_of(std::size_t number) const {
    return *frames_[number].result.camera_to_world;
  }

  std::unique_ptr<engine::Map> map_;
  std::optional<engine::Odometry> odometry_;
  std::unique_ptr<engine::Tracker> back_tracker_;
  std::optional<MapAnchor> anchor_;
  /// By each segment's first keyframe.
  std::map<std::size_t, bool> is_in_loaded_map_;
  Shutter shutter_;
  OnKeyframe on_keyframe_;
  std::deque<FrameRecord> frames_;
  std::vector<KeyframeRecord> keyframes_;
  /// The frames lost since the last that had a pose.
  std::deque<Waiting> lost_;
  /// Takes the caller's odometry to the tracking map's world, as of that frame.
  std::optional<Pose> tracked_from_odometry_;
  /// Since the last keyframe.
  bool coasted_ = false;
  bool has_seen_motion_ = false;
  double travel_ = 0;
  /// The map's, at even intervals of travel.
  std::deque<std::pair<double, Revision>> revisions_;
  std::vector<std::future<void>> chores_;
  Workers worker_;
};

}  // namespace voxweld::slam
