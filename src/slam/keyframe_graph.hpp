// Keyframes, the alignments between them, and the poses that suit those best.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "engine/device.hpp"
#include "slam/appearance.hpp"
#include "slam/packed_samples.hpp"
#include "slam/pose_graph.hpp"
#include "tracking/history.hpp"

namespace voxweld::slam {

/// How the camera came to a keyframe from the one before it.
struct Step {
  Pose motion;
  /// Some of it was guessed, and not measured.
  bool is_loose = false;
};

class KeyframeGraph {
 public:
  KeyframeGraph(engine::Device& device, float voxel_size)
      : matcher_(device.make_matcher()), appearances_(voxel_size) {}

  /// Adds a keyframe, aligns it with earlier ones, and returns its number. Without a step it begins
  /// a part of its own.
  std::size_t add(const Thumbnail& samples, const Thumbnail& thumbnail, const AlignOptions& options,
                  const std::optional<Step>& step);
  /// Solves for all poses, aligns the keyframes that this brings together, and solves again.
  void refine();

  /// In a world that is its part's own.
  [[nodiscard]] const Pose& pose(std::size_t keyframe) const { return poses_[keyframe]; }
  /// Keyframes that are connected have the same number.
  [[nodiscard]] std::size_t part(std::size_t keyframe) const { return nodes_[keyframe].part; }
  /// The earlier and the later keyframe of each return to a place, as refine() left them.
  [[nodiscard]] std::vector<std::pair<std::size_t, std::size_t>> loops() const;

 private:
  struct Node {
    PackedSamples samples;
    AlignOptions options;
    float depth;
    std::size_t part;
    /// Since the scan began. Each new segment counts as far from the last.
    double travel;
    std::vector<std::size_t> edges;
  };

  struct Match {
    Edge edge;
    Fit forth, back;

    [[nodiscard]] bool holds_nearby() const;
    [[nodiscard]] bool holds_anywhere() const;
  };

  [[nodiscard]] double apart(const Pose& a, const Pose& b, std::size_t keyframe) const;
  [[nodiscard]] bool is_loop(std::size_t a, std::size_t b) const;
  /// Among keyframes that one tracking map held, the map is the better witness of depth. Only
  /// sharp, registered colour of a still scene has more to tell.
  [[nodiscard]] bool improves_on_tracker(std::size_t keyframe) const;
  void load(int slot, std::size_t keyframe);
  /// Aligns each with the other. Gives nothing if the two results differ.
  std::optional<Match> match(std::size_t from, std::size_t to, const Pose& guess);
  /// The same, for a guess that is to be trusted.
  std::optional<Match> match_nearby(std::size_t from, std::size_t to, const Pose& guess);
  void link(const Edge& edge);

  void link_step(std::size_t keyframe, const Step& step);
  /// Aligns it with those that the poses put near it, and returns a loop among them.
  std::optional<Edge> link_neighbours(std::size_t keyframe, std::size_t count, bool loops_only);
  /// Looks for a loop by appearance.
  std::optional<Edge> link_lookalike(std::size_t keyframe);
  bool has_rival(const Edge& loop, std::span<const AppearanceIndex::Match> lookalikes);
  /// The edges of other keyframes that confirm the loop, if there are enough.
  std::vector<Edge> witnesses_of(const Edge& loop);
  /// The least travel along the edges to each keyframe, which is infinite in other parts.
  [[nodiscard]] std::vector<double> travels_from(std::size_t keyframe) const;
  /// Moves the keyframe to where the loop has it, with its whole part if that is another.
  void follow(const Edge& loop);

  std::unique_ptr<engine::Matcher> matcher_;
  std::array<std::optional<std::size_t>, 2> loaded_;
  AppearanceIndex appearances_;
  /// Of one keyframe with the next. A twin of a place fits well, but not as well.
  UsualFit usual_;
  std::vector<Node> nodes_;
  std::vector<Pose> poses_;
  std::vector<Edge> edges_;
  std::vector<double> weights_;
  std::set<std::pair<std::size_t, std::size_t>> tried_;
};

}  // namespace voxweld::slam
