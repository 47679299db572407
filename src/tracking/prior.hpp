// Where the camera should be, and how far that can be trusted.
#pragma once

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <optional>
#include <utility>

#include "tracking/keyframe.hpp"

namespace voxweld {

/// Where the camera should be next, from where it has been.
class MotionPrior {
 public:
  /// Whether the camera was seen recently enough to be near where it was.
  [[nodiscard]] bool fresh() const { return seen_ && missed_ <= Thresholds::kMaxMissedFrames; }
  [[nodiscard]] const Pose& last() const { return last_; }
  [[nodiscard]] Pose predict() const { return fresh() ? coasting_ * velocity_ : last_; }

  void expire() { missed_ = Thresholds::kMaxMissedFrames + 1; }

  void miss() {
    coasting_ = predict();
    if (fresh()) ++missed_;
  }

  /// `continues` says that the camera came here from the last pose in the ordinary way. The more
  /// of the view was `hidden`, the less the step is believed.
  void observe(const Pose& pose, bool continues, double hidden) {
    const double kept = Thresholds::kVelocityKept * (1 - hidden);
    const auto damped = [&](const std::array<double, 3>& v) {
      return std::array{kept * v[0], kept * v[1], kept * v[2]};
    };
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
  bool seen_ = false;
  int missed_ = 0;
  Pose last_;
  Pose coasting_;
  Pose velocity_;
};

/// How far recent guesses were from the fitted poses, as separations.
class GuessError {
 public:
  /// For a frame that was followed from `guess`, with little of it hidden.
  void observe(const Pose& guess, const Fit& fit) {
    const auto error =
        static_cast<float>(separation(to_affine(guess), fit.world_from_camera, fit.depth));
    usual_ += std::max(1 - Thresholds::kRecentMemory, 1 / ++frames_) * (error - usual_);
  }

  /// For every fused frame. In a free direction the guesses' errors add up unseen.
  void add_up(bool coasted) {
    unseen_ = coasted ? Thresholds::kCoastingMemory * unseen_ + usual_
                      : Thresholds::kRecentMemory * unseen_;
  }

  [[nodiscard]] bool may_coast() const {
    return unseen_ == 0 || unseen_ + usual_ < Thresholds::kMostCoasting;
  }

  /// For AlignOptions, when this share of the frame is masked.
  [[nodiscard]] float position_prior(float hidden) const {
    const float steadiness = Thresholds::kSteadyGuess / std::max(usual_, Thresholds::kSteadyGuess);
    return Thresholds::kPositionPrior *
           squared(steadiness * hidden / std::max(1 - hidden, Thresholds::kLeastShown));
  }

 private:
  float frames_ = 0;
  float usual_ = 0;
  float unseen_ = 0;
};

/// Notices where frames are missing.
class Clock {
 public:
  /// Call for every frame.
  bool is_gap(std::optional<double> timestamp) {
    const std::optional<double> last = std::exchange(last_, timestamp);
    if (!last || !timestamp || *timestamp == *last) return false;
    const double step = std::abs(*timestamp - *last);
    const auto known = static_cast<double>(steps_.size());
    // Against their mean, since frames may come in bursts.
    const bool is_late =
        steps_.size() >= Thresholds::kLeastIntervals &&
        step * known > Thresholds::kGapIntervals * std::reduce(steps_.begin(), steps_.end());
    if (steps_.size() == Thresholds::kRecentIntervals) steps_.pop_front();
    steps_.push_back(step);
    return is_late;
  }

 private:
  std::optional<double> last_;
  std::deque<double> steps_;
};

/// Rules out the poses that the caller's odometry contradicts.
class HintCheck {
 public:
  void observe(const Pose& hint, const Pose& pose) { drift_ = pose * hint.inverse(); }

  [[nodiscard]] bool allows(const Pose& hint, const Fit& fit) const {
    const auto is_near = [&](const Pose& pose) {
      return separation(to_affine(pose), fit.world_from_camera, fit.depth) < Thresholds::kHintReach;
    };
    return is_near(hint) || is_near(drift_ * hint);
  }

 private:
  /// From the hints' world to the map's, at the last frame that had both.
  Pose drift_;
};

}  // namespace voxweld
