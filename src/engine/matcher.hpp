#pragma once

#include "engine/tracker.hpp"

namespace voxweld::engine {

/// Holds two frames, in slots 0 and 1, and aligns either with the other.
class Matcher {
 public:
  virtual ~Matcher() = default;

  /// The samples are as Tracker::frame_samples() gave them.
  virtual void load(int slot, const Thumbnail& samples) = 0;
  /// The world of the guess and of the result is the other frame's camera.
  virtual Alignment align(int slot, const Pose& guess, const AlignOptions& options) = 0;
};

}  // namespace voxweld::engine
