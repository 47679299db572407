#include "tracking/thumbnail.hpp"

#include <algorithm>
#include <cmath>

#include "tracking/thresholds.hpp"

namespace voxweld {
namespace {

/// With log depths, so that a step forwards is nearly a constant, like a change of exposure.
std::vector<Sample> logarithmic(const Thumbnail& thumbnail) {
  std::vector<Sample> samples = thumbnail.samples;
  for (Sample& sample : samples) sample.depth = sample.depth > 0 ? std::log(sample.depth) : NAN;
  return samples;
}

class Slider {
 public:
  Slider(const Thumbnail& frame, const Thumbnail& view)
      : width_(frame.width),
        height_(frame.height),
        frame_(logarithmic(frame)),
        view_(logarithmic(view)) {}

  /// Pairs frame pixel (x, y) with view pixel (x + dx, y + dy), for every other row and column.
  float score(int dx, int dy) {
    differences_.clear();
    float depth_sum = 0;
    float intensity_sum = 0;
    for (int y = std::max(0, -dy); y < std::min(height_, height_ - dy); y += 2) {
      for (int x = std::max(0, -dx); x < std::min(width_, width_ - dx); x += 2) {
        const Sample& own = frame_[y * width_ + x];
        const Sample& other = view_[(y + dy) * width_ + x + dx];
        if (std::isnan(own.depth - other.depth)) continue;
        const bool colored = own.intensity >= 0 && other.intensity >= 0;
        differences_.push_back(
            {own.depth - other.depth, colored ? own.intensity - other.intensity : 0});
        depth_sum += differences_.back().depth;
        intensity_sum += differences_.back().intensity;
      }
    }
    if (differences_.size() < Thresholds::kMinThumbnailPairs) return 0;

    const auto pairs = static_cast<float>(differences_.size());
    const float depth_offset = std::clamp(depth_sum / pairs, -0.2F, 0.2F);
    float agreement = 0;
    for (const Sample& difference : differences_) {
      agreement +=
          1 / (1 + squared((difference.depth - depth_offset) / Thresholds::kThumbnailDepthScale) +
               squared((difference.intensity - intensity_sum / pairs) /
                       Thresholds::kThumbnailIntensityScale));
    }
    // Between the mean, which favours slivers of overlap, and the sum, which favours no shift.
    return agreement / std::sqrt(pairs * static_cast<float>(width_ * height_) / 4);
  }

 private:
  int width_;
  int height_;
  std::vector<Sample> frame_;
  std::vector<Sample> view_;
  std::vector<Sample> differences_;
};

}  // namespace

Likeness compare(const Thumbnail& frame, const Thumbnail& view) {
  constexpr int kStep = 2;
  Slider slider(frame, view);
  const int reach_x = frame.width * 2 / 5 / kStep * kStep;
  const int reach_y = frame.height * 2 / 5 / kStep * kStep;
  float best = 0;
  int best_x = 0;
  int best_y = 0;
  for (int dy = -reach_y; dy <= reach_y; dy += kStep) {
    for (int dx = -reach_x; dx <= reach_x; dx += kStep) {
      if (const float score = slider.score(dx, dy); score > best) {
        best = score;
        best_x = dx;
        best_y = dy;
      }
    }
  }
  const double pan = 2 * std::atan(0.5 * best_x / frame.camera.fx);
  const double tilt = 2 * std::atan(0.5 * best_y / frame.camera.fy);
  return {best, Pose::from_rotation_vector({}, {-tilt, pan, 0})};
}

}  // namespace voxweld
