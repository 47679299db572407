#pragma once

#include <algorithm>
#include <cmath>

#include "tracking/fit.hpp"

namespace voxweld {

/// For AlignOptions, in a scene of that depth.
inline float color_scale_for(const DepthNoise& noise, float depth) {
  return std::min(squared(squared(noise.growth * depth / Thresholds::kBentDepthSigma)), 1.0F);
}

/// Learns the depth's noise from how closely frames have met the map.
class NoiseEstimate {
 public:
  explicit NoiseEstimate(float voxel_size)
      : model_{Thresholds::kMapSigmaVoxels * voxel_size, Thresholds::kFirstGrowth / voxel_size} {}

  /// False while the model is only a first guess.
  [[nodiscard]] bool is_known() const { return fits_ > 0; }
  /// Until then colour must not lead, since its pull would pass for the depth's own error.
  [[nodiscard]] bool is_settled() const { return fits_ >= Thresholds::kFitsToSettle; }
  [[nodiscard]] const DepthNoise& model() const { return model_; }
  /// For AlignOptions.
  [[nodiscard]] float color_scale() const { return color_scale_; }

  void observe(const Fit& fit) {
    if (fit.mean_squared_depth == 0) return;
    const float depth = std::sqrt(fit.mean_squared_depth);
    const float sigma = Thresholds::kSigmasPerError * fit.mean_error;
    // Far readings are never as good as near ones, so the floor takes only its share.
    const float rest = std::max(sigma - model_.floor, Thresholds::kLeastGrowthShare * sigma);
    float growth =
        std::clamp(rest / depth, Thresholds::kLeastRelativeSigma, Thresholds::kMostRelativeSigma) /
        depth;
    if (is_known()) growth = std::min(growth, Thresholds::kNoiseRise * model_.growth);
    if (is_settled()) growth = std::max(growth, Thresholds::kNoiseFall * model_.growth);
    model_.growth = growth;
    color_scale_ = color_scale_for(model_, depth);
    fits_ = std::min(fits_ + 1, Thresholds::kFitsToSettle);
  }

 private:
  DepthNoise model_;
  float color_scale_ = 1;
  int fits_ = 0;
};

}  // namespace voxweld
