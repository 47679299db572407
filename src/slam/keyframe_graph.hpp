// Keyframes, the alignments between them, and the poses that suit those best.
#pragma once

#include <deque>
#include <functional>

#include "slam/appearance.hpp"
#include "slam/new_keyframe.hpp"
#include "slam/pair_matcher.hpp"
#include "slam/position_index.hpp"
#include "tracking/history.hpp"

namespace voxweld::slam {

class KeyframeGraph {
 public:
  /// Where the keyframes from `first` on now lie.
  struct Update {
    std::size_t first = 0;
    std::vector<Placement> placements;
    /// Set if the added keyframe begins a return to this one's place. refine() may find otherwise.
    std::optional<std::size_t> returns_to = std::nullopt;
  };

  KeyframeGraph(engine::Device& device, float voxel_size)
      : matcher_(device), voxel_size_(voxel_size) {}

  /// Gives it the next number, and aligns it with earlier ones.
  Update add(const NewKeyframe& added);
  /// Takes back the sightings of those keyframes, and parts from the loaded map what only they
  /// held.
  void drop_sightings(const std::function<bool(std::size_t)>& is_wrong);
  /// Solves for all poses, aligns the keyframes that this brings together, and solves again.
  Update refine();

  /// The earlier and the later keyframe of each return to a place, as refine() left them.
  [[nodiscard]] std::vector<std::pair<std::size_t, std::size_t>> loops() const;

 private:
  struct Node {
    std::size_t part;
    /// The first keyframe from which steps lead to it.
    std::size_t chain;
    /// Since the scan began. Each new chain counts as far from the last.
    double travel;
    /// Among keyframes that one tracking map held, the map is the better witness of depth. Only
    /// sharp, registered colour of a still scene has more to tell, beside a consumer camera's
    /// depth.
    bool improves_on_tracker;
    bool has_loose_step = false;
    /// It shows nothing new, and hangs on an older keyframe that stays.
    bool is_repeat = false;
    /// Without those to the loaded map.
    std::vector<std::size_t> edges = {};
  };

  [[nodiscard]] std::size_t part(std::size_t keyframe) const { return nodes_[keyframe].part; }
  [[nodiscard]] double apart(const Pose& a, const Pose& b, std::size_t keyframe) const;
  [[nodiscard]] bool is_loop(std::size_t a, std::size_t b) const;
  [[nodiscard]] Update update_from(std::size_t first) const;

  /// Files the keyframes that could now end a loop, and frees the repeats among them.
  void retire();
  void index_positions();
  /// Those that are kept, and may be within reach of a camera like that keyframe's at this pose.
  [[nodiscard]] std::vector<std::size_t> near(const Pose& pose, std::size_t keyframe) const;

  void link(const Edge& edge);
  /// `found` is the keyframe's alignment with the one before it.
  [[nodiscard]] Information step_information(std::size_t keyframe,
                                             const std::optional<Match>& found) const;
  void link_step(std::size_t keyframe, const Pose& motion);
  /// Measures the edges that end at it anew.
  void realign(std::size_t keyframe);
  /// Aligns it with those that the poses put near it, and returns a loop among them.
  std::optional<Edge> link_neighbours(std::size_t keyframe, std::size_t count, bool loops_only);
  /// For an earlier keyframe. If so, a join would place it, but its neighbours only by a guess.
  [[nodiscard]] bool hangs_loosely(std::size_t keyframe) const;
  /// Looks for a loop of the newest keyframe by appearance.
  std::optional<Edge> link_lookalike(bool other_parts_only);
  bool has_rival(const Edge& loop, std::span<const AppearanceIndex::Match> lookalikes);
  /// The edge by which that keyframe, from beside the loop's later end, confirms it.
  std::optional<Edge> witness(const Edge& loop, std::size_t own);
  /// False, with nothing done, unless enough keyframes in a row confirm it.
  bool link_if_witnessed(const Edge& loop);
  void retry_join();
  /// Whether edges lead from one to the other, but only by more travel than that.
  [[nodiscard]] bool is_farther_than(double least, std::size_t from, std::size_t to) const;
  /// Moves the newest keyframe to where the loop has it, or makes the two parts one.
  void follow(const Edge& loop);
  void solve();

  PairMatcher matcher_;
  float voxel_size_;
  std::vector<Node> nodes_;
  std::vector<Pose> poses_;
  std::vector<Edge> edges_;
  /// The edges that the last solution kept.
  std::vector<Edge> upheld_;
  /// Of one keyframe with the next. A twin of a place fits well, but not as well.
  UsualFit usual_;

  /// Of the last keyframes, which have not retired. The two indices hold the others that are kept.
  std::deque<Appearance> recent_;
  AppearanceIndex appearances_;
  PositionIndex positions_;

  /// It waits for the keyframes after it, since a part may share only its first ones with another.
  std::optional<Edge> unwitnessed_join_;
  std::size_t parts_ = 0;
  /// The count of keyframes from which the next solution is affordable.
  std::size_t next_solution_ = 0;
  std::size_t last_return_ = 0;
  bool is_strained_ = false;
  /// Whether the keyframe being added has moved any other.
  bool has_moved_all_ = false;
};

}  // namespace voxweld::slam
