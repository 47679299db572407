// What the frames so far tell about the next.
#pragma once

#include <algorithm>
#include <optional>

#include "frame/checked_frame.hpp"
#include "tracking/noise.hpp"
#include "tracking/prior.hpp"

namespace voxweld {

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
    constexpr float kKept = Thresholds::kRecentMemory;
    occluder_share_ = kKept * occluder_share_ + (1 - kKept) * fit.occluder_share;
  }

  [[nodiscard]] bool seen() const { return occluder_share_ > Thresholds::kStaticOccluderShare; }

 private:
  float occluder_share_ = 0;
};

/// How well the scan's frames usually fit.
class UsualFit {
 public:
  void observe(const Fit& fit) {
    const float share = std::max(1 - Thresholds::kUsualMemory, 1 / ++frames_);
    disagreement_ += share * (1 - fit.agreement - disagreement_);
    decorrelation_ += share * (1 - fit.correlation - decorrelation_);
  }

  [[nodiscard]] bool is_like(const Fit& fit) const {
    const auto limit = [](float usual) {
      return Thresholds::kUsualMisfits * usual + Thresholds::kUsualMargin;
    };
    return frames_ == 0 || (1 - fit.agreement < limit(disagreement_) &&
                            1 - fit.correlation < limit(decorrelation_));
  }

 private:
  float frames_ = 0;
  float disagreement_ = 0;
  float decorrelation_ = 0;
};

/// A path's first frames, while the map holds nothing else and they could still be given up.
class Start {
 public:
  void observe(float area) { area_ = std::max(area_, area); }

  /// For a frame that shows this much surface, and is the last of so many that were lost.
  [[nodiscard]] bool is_poor(int lost_frames, float area) const {
    return lost_frames >= Thresholds::kFramesToRestart &&
           (area > Thresholds::kRestartArea * area_ ||
            (area > Thresholds::kLeastRestartArea * area_ &&
             lost_frames > Thresholds::kRestartRatio * frames));
  }

  int frames = 0;

 private:
  /// The most surface that one of them showed.
  float area_ = 0;
};

struct History {
  explicit History(float voxel_size) : noise(voxel_size) {}

  [[nodiscard]] AlignOptions options_for(const CheckedFrame& frame) const {
    return {noise.model(), noise.color_scale(),
            noise.is_settled() ? registration.role(frame) : ColorRole::supporting, movement.seen()};
  }

  /// For a fused frame. `continues` and `hidden` are as for MotionPrior.
  void observe(const Fit& fit, const Pose& pose, const std::optional<Pose>& hint, bool continues,
               float hidden) {
    if (continues && prior.fresh() && hidden < Thresholds::kLittleHidden) {
      guess_error.observe(hint.value_or(prior.predict()), fit);
    }
    guess_error.add_up(fit.coasts && !hint);
    prior.observe(pose, continues && prior.fresh(), hidden);
    noise.observe(fit);
    if (fit.overlap_share > 0) usual.observe(fit);
    registration.observe(fit);
    movement.observe(fit);
    if (hint) hints.observe(*hint, pose);
    if (start && ++start->frames > Thresholds::kStartFrames) start.reset();
    ++fused_frames;
    lost_frames = 0;
  }

  MotionPrior prior;
  GuessError guess_error;
  NoiseEstimate noise;
  UsualFit usual;
  RegistrationCheck registration;
  MovementCheck movement;
  Clock clock;
  HintCheck hints;
  std::optional<Start> start;
  std::size_t fused_frames = 0;
  /// Since the last one that was fused.
  int lost_frames = 0;
};

}  // namespace voxweld
