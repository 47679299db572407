// Tracks against a map of the last few metres, and hands keyframes to the graph.
#pragma once

#include <deque>

#include "engine/odometry.hpp"
#include "slam/keyframe_graph.hpp"

namespace voxweld::slam {

struct FrameRecord {
  /// Its pose is in the world of the tracking map of its time.
  engine::TrackedFrame tracked;
  std::optional<Pose> odometry;
  /// If it has a pose: the number of the last keyframe up to it.
  std::size_t keyframe = 0;
};

class FirstPass {
 public:
  FirstPass(engine::Device& device, const engine::MapOptions& options);

  /// `pixels` keeps the frame's images alive.
  TrackStatus track(const CheckedFrame& frame, std::shared_ptr<const void> pixels,
                    const std::optional<Pose>& odometry);
  /// Frees the tracking map.
  void finish();

  [[nodiscard]] const std::vector<FrameRecord>& frames() const { return frames_; }
  /// For each keyframe, its number among the frames.
  [[nodiscard]] const std::vector<std::size_t>& keyframes() const { return keyframes_; }
  [[nodiscard]] KeyframeGraph& graph() { return graph_; }

 private:
  struct Waiting {
    std::size_t number;
    CheckedFrame frame;
    std::shared_ptr<const void> pixels;
  };

  /// Returns whether the frame was lost.
  bool attempt(const Waiting& waiting);
  void begin_segment();
  void add_keyframe(std::size_t number, const CheckedFrame& frame, bool begins_segment);
  void forget_the_past();
  [[nodiscard]] const Pose& pose_of(std::size_t number) const {
    return *frames_[number].tracked.result.camera_to_world;
  }

  std::unique_ptr<engine::Map> map_;
  std::optional<engine::Odometry> odometry_;
  KeyframeGraph graph_;
  std::vector<FrameRecord> frames_;
  std::vector<std::size_t> keyframes_;
  /// The frames lost since the last that had a pose.
  std::deque<Waiting> lost_;
  bool has_given_up_ = false;
  std::optional<std::size_t> last_placed_;
  /// The last keyframe's mean.
  float depth_ = 1;
  /// Since that keyframe.
  bool coasted_ = false;
  bool has_seen_motion_ = false;
  double travel_ = 0;
  /// The map's, at even intervals of travel.
  std::deque<std::pair<double, Revision>> revisions_;
};

}  // namespace voxweld::slam
