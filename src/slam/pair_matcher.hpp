// Measures how two keyframes lie to each other.
#pragma once

#include "engine/device.hpp"
#include "slam/packed_samples.hpp"
#include "tracking/pose_graph.hpp"

namespace voxweld::slam {

struct Match {
  Edge edge;
  Fit forth, back;

  /// With nothing to vouch for it.
  [[nodiscard]] bool holds_anywhere() const;
};

class PairMatcher {
 public:
  explicit PairMatcher(engine::Device& device) : matcher_(device.make_matcher()) {}

  /// Keyframes are numbered in this order.
  void add(const Thumbnail& samples, const AlignOptions& options);
  /// Frees its samples, after which it matches nothing.
  void forget(std::size_t keyframe) { keyframes_[keyframe].samples.reset(); }
  /// Noise is learnt from the best frames so far. If later ones proved the depth good, colour led
  /// too far in the earlier keyframes. This gives those the least noise, and returns their numbers.
  std::vector<std::size_t> revise_noise();

  /// Aligns each with the other. Gives nothing if the two results differ.
  std::optional<Match> match(std::size_t from, std::size_t to, const Pose& guess);
  /// The same, for a guess that is to be trusted.
  std::optional<Match> match_nearby(std::size_t from, std::size_t to, const Pose& guess);

  /// The mean of its samples'.
  [[nodiscard]] float depth(std::size_t keyframe) const { return keyframes_[keyframe].depth; }
  /// The edge for an alignment of that keyframe, whose information matrix this is.
  [[nodiscard]] Edge edge(std::size_t from, std::size_t to, const Pose& measured,
                          Information information) const;

 private:
  struct Keyframe {
    std::optional<PackedSamples> samples;
    AlignOptions options;
    float depth;
  };

  void load(int slot, std::size_t keyframe);

  std::unique_ptr<engine::Matcher> matcher_;
  std::array<std::optional<std::size_t>, 2> loaded_;
  std::vector<Keyframe> keyframes_;
  Thumbnail unpacked_{};
};

}  // namespace voxweld::slam
