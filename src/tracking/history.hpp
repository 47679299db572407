// What the frames so far tell about the next.
#pragma once

#include "frame/checked_frame.hpp"
#include "tracking/fit.hpp"

namespace voxweld {

/// Where the camera should be next, from where it has been.
class MotionPrior {
 public:
  /// Whether the camera was seen recently enough to be near where it was.
  [[nodiscard]] bool fresh() const { return seen_ && missed_ <= Thresholds::kMaxMissedFrames; }
  [[nodiscard]] const Pose& last() const { return last_; }
  [[nodiscard]] Pose predict() const { return fresh() ? coasting_ * velocity_ : last_; }

  void miss() {
    coasting_ = predict();
    if (fresh()) ++missed_;
  }

  /// `continues` says that the camera came here from the last pose in the ordinary way.
  void observe(const Pose& pose, bool continues) {
    if (!continues) {
      velocity_ = {};
    } else if (missed_ == 0) {
      const Pose step = last_.inverse() * pose;
      velocity_ =
          Pose::from_rotation_vector(damped(step.translation()), damped(step.rotation_vector()));
    }
    last_ = coasting_ = pose;
    seen_ = true;
    missed_ = 0;
  }

 private:
  static std::array<double, 3> damped(const std::array<double, 3>& v) {
    constexpr double kKept = Thresholds::kVelocityKept;
    return {kKept * v[0], kKept * v[1], kKept * v[2]};
  }

  bool seen_ = false;
  int missed_ = 0;
  Pose last_;
  Pose coasting_;
  Pose velocity_;
};

/// Whether colour that claims to be registered is: see add_outline().
class RegistrationCheck {
 public:
  void observe(const Fit& fit) {
    constexpr float kKept = Thresholds::kOutlineMemory;
    on_outlines_ = kKept * on_outlines_ + fit.on_outlines;
    off_outlines_ = kKept * off_outlines_ + fit.off_outlines;
  }

  [[nodiscard]] ColorRole role(const CheckedFrame& frame) const {
    return frame.color_is_registered &&
                   on_outlines_ > Thresholds::kMinOutlineRatio * off_outlines_ +
                                      Thresholds::kMinOutlineEvidence
               ? ColorRole::leading
               : ColorRole::supporting;
  }

 private:
  float on_outlines_ = 0;
  float off_outlines_ = 0;
};

/// Whether fused frames have lately shown much in front of the map, as a passer-by does.
class MovementCheck {
 public:
  void observe(const Fit& fit) {
    constexpr float kKept = Thresholds::kOccluderMemory;
    occluder_share_ = kKept * occluder_share_ + (1 - kKept) * fit.occluder_share;
  }

  [[nodiscard]] bool seen() const { return occluder_share_ > Thresholds::kStaticOccluderShare; }

 private:
  float occluder_share_ = 0;
};

struct History {
  MotionPrior prior;
  RegistrationCheck registration;
  MovementCheck movement;
  /// Whether a frame has been lost since the last one that was fused.
  bool lost = false;
};

}  // namespace voxweld
