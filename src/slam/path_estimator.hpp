// The front end and the graph, side by side.
#pragma once

#include <map>

#include "slam/front_end.hpp"
#include "slam/keyframe_graph.hpp"
#include "slam/path.hpp"
#include "slam/workers.hpp"

namespace voxweld::slam {

/// The graph's answer to a keyframe counts a fixed number of frames later, whenever it was ready,
/// so no result depends on timing.
class PathEstimator {
 public:
  /// The options are resolved, and the device is theirs. `loaded` is the map that the scan is added
  /// to, or null. With `is_live`, a short wait for each frame matters more than their sum.
  PathEstimator(engine::Device& device, const VolumeOptions& options, engine::Map* loaded,
                bool is_live);

  /// Throws std::invalid_argument unless every frame has odometry or none has, within the grid.
  void check_odometry(const std::optional<Pose>& odometry) const;
  void track(const HeldFrame& held, const std::optional<Pose>& odometry);
  /// Ends tracking, and solves for all poses.
  const Path& finish();

  [[nodiscard]] const std::deque<FrameRecord>& frames() const { return front_end_.frames(); }
  [[nodiscard]] bool has_odometry() const { return has_odometry_; }
  /// The part that is to be segment 0, as far as is known.
  [[nodiscard]] std::size_t main_part() const { return main_part_; }
  /// The best estimate so far, for a frame in that part.
  [[nodiscard]] std::optional<Pose> main_pose(std::size_t number) const;
  /// As Path::loops, as far as is known.
  [[nodiscard]] const std::vector<std::pair<std::size_t, std::size_t>>& returns() const {
    return returns_;
  }
  /// The scene's, for a frame that has a pose.
  [[nodiscard]] float depth_at(std::size_t number) const {
    return front_end_.keyframes()[frames()[number].keyframe].depth;
  }

 private:
  struct Pending {
    std::size_t due_frame;
    /// These two place it meanwhile.
    std::optional<Step> step;
    std::optional<Sighting> sighting;
    std::future<KeyframeGraph::Update> update;
  };

  void submit(NewKeyframe keyframe);
  /// Takes the first pending answer.
  void adopt();
  void place_pending(std::size_t index);
  void choose_main_part();
  [[nodiscard]] Pose pose_in_part(std::size_t number) const;
  /// The segment of each part that makes one.
  [[nodiscard]] std::map<std::size_t, std::size_t> number_segments() const;

  Grid grid_;
  bool has_loaded_map_;
  bool has_odometry_ = false;
  FrontEnd front_end_;
  /// The worker's alone. Null after it has failed, and the steps then make the path.
  std::unique_ptr<KeyframeGraph> graph_;
  /// For each keyframe. The last ones are pending.
  std::vector<Placement> placements_;
  std::deque<Pending> pending_;
  /// The frames of each part, among those of the first `counted_` keyframes.
  std::map<std::size_t, std::size_t> sizes_;
  std::size_t counted_ = 0;
  std::size_t main_part_;
  std::vector<std::pair<std::size_t, std::size_t>> returns_;
  std::optional<Path> path_;
  Workers worker_;
};

}  // namespace voxweld::slam
