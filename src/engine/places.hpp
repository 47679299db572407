#pragma once

#include <optional>
#include <vector>

#include "engine/tracker.hpp"
#include "tracking/keyframe.hpp"
#include "tracking/signature.hpp"

namespace voxweld::engine {

/// Keyframes all over a map, by which a frame is recognised and a pose is checked. They are frames
/// that were fused, or else the map's view from its viewpoints.
class Places {
 public:
  struct Candidate {
    std::size_t place;
    float score;
    Pose pose;
  };

  explicit Places(float voxel_size) : voxel_size_(voxel_size) {}

  /// Keeps the frame unless a keyframe is near it already. `depth` is the scene's, here and below.
  /// After frames that were passed over, it first drops the keyframes that this one contradicts.
  void add(const Keyframe& frame, const DepthNoise& noise, float depth);
  /// Call instead for a frame in which something moves.
  void pass_over();
  /// Forgets all. Call when the map has changed in other ways than by the frames added here.
  void clear();
  /// Renders some of the viewpoints that have no keyframe yet, those nearest to `near` first.
  /// `frame` is the tracker's, and keyframes of another size make way for its own.
  void render_missing(Tracker& tracker, Map& map, const Thumbnail& frame, const Pose& near,
                      float depth);

  /// Poses for the frame, the likeliest first. One call compares a bounded number of keyframes:
  /// those nearest to `near`, and others in turn.
  std::vector<Candidate> recognise(const Thumbnail& frame, const Pose& near, float depth);

  /// The nearest `count` keyframes, which last until the next change.
  [[nodiscard]] Witnesses nearest(const Affine3d& pose, float depth, std::size_t count) const;

  /// The share of the frame's surface that lies where the keyframes round it saw empty space.
  [[nodiscard]] float intrusion(const Keyframe& frame, const DepthNoise& noise, float depth) const;

 private:
  struct Place {
    Keyframe keyframe;
    Signature signature;
  };

  void keep(const Keyframe& frame);
  [[nodiscard]] bool has_one_near(const Affine3d& pose, float depth) const;
  /// The numbers of the `count` nearest places.
  [[nodiscard]] std::vector<std::size_t> nearest_first(const Affine3d& pose, float depth,
                                                       std::size_t count) const;

  float voxel_size_;
  std::vector<Place> places_;
  /// The viewpoints still to render, the next at the end, once they have been listed.
  std::optional<std::vector<Affine3d>> missing_;
  std::size_t next_place_ = 0;
  bool may_be_stale_ = false;
};

}  // namespace voxweld::engine
