// What odometry does when a frame does not simply fit: look again, then look further.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "engine/places.hpp"
#include "tracking/history.hpp"

namespace voxweld::engine {

/// Works on the tracker's loaded frame, and fuses nothing.
class Search {
 public:
  /// What holds for one frame.
  struct Context {
    AlignOptions options;
    /// Without what moves.
    Thumbnail frame;
    /// The scene's.
    float depth;
    UsualFit usual;
    /// False for a pose that the hint or the camera's past rules out.
    std::function<bool(const Fit&)> is_allowed;
  };

  Search(Tracker& tracker, Map& map, Places& places)
      : tracker_(tracker), map_(map), places_(places) {}

  /// For a camera that was seen just now. Carries on from `first`, then from a rotation of `last`.
  std::optional<Fit> nearby(const Context& context, const Fit& first, const Pose& last);

  /// For a camera that may be anywhere. It follows a few hypotheses from call to call, and gives
  /// one that has passed every check in several frames running, and has no rival. A call aligns
  /// each hypothesis, and then new candidates until it has made `alignments`.
  std::optional<Fit> anywhere(const Context& context, const Pose& last_seen, int alignments);

  /// Adds a hypothesis for anywhere().
  void suggest(const Pose& pose) { hypotheses_.push_back({pose}); }
  /// Call once the camera is found.
  void reset();

 private:
  struct Hypothesis {
    Pose pose;
    /// From one frame to the next.
    Pose step = {};
    Fit fit = {};
    /// The frames running in which it has passed, or else failed.
    int passes = 0;
    int failures = 0;
  };

  Fit align(const Pose& guess, AlignOptions options);
  [[nodiscard]] bool respects_free_space(const Context& context, const Fit& fit, float limit) const;
  [[nodiscard]] bool holds_without_prior(const Context& context, const Fit& fit) const;
  /// False if it is not worth following.
  bool advance(const Context& context, Hypothesis& hypothesis);
  [[nodiscard]] bool is_followed(const Pose& pose, float depth) const;
  [[nodiscard]] std::optional<Fit> winner() const;

  Tracker& tracker_;
  Map& map_;
  Places& places_;
  std::vector<Hypothesis> hypotheses_;
  /// The places tried most lately, which give way to the others.
  std::vector<std::size_t> tried_;
};

}  // namespace voxweld::engine
