// Learns whether the camera has a rolling shutter, and how slow it is.
#pragma once

#include <deque>

#include "frame/unskew.hpp"
#include "tracking/keyframe.hpp"

namespace voxweld::slam {

/// Two views that were taken at different velocities are sheared against each other, in a way that
/// no pose explains. The shear over the difference gives the time from the first row to the last.
class Shutter {
 public:
  /// For the next frame. It is empty until a rolling shutter has shown itself.
  [[nodiscard]] Skew next_skew() const;
  /// For a frame that was tracked with that skew undone.
  void observe(Keyframe frame);
  /// Call instead for a frame without a pose, and before one in another world.
  void interrupt() { views_.clear(); }

  /// As a share of the time between frames. It is negative if the last row is read first.
  [[nodiscard]] float readout() const { return readout_; }

 private:
  struct View {
    Keyframe frame;
    /// Over a whole frame, as foreseen from the two before, and the share of it that was undone.
    Skew step;
    float undone;
  };

  [[nodiscard]] Skew next_step() const;
  void measure(const View& earlier, const View& later);

  std::deque<View> views_;
  /// Each measurement's readout and weight.
  std::vector<std::pair<double, double>> measurements_;
  float readout_ = 0;
};

}  // namespace voxweld::slam
