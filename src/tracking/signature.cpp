#include "tracking/signature.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "tracking/thresholds.hpp"

namespace voxweld {
namespace {

// Steps of 3% reach from 8 voxels to 24,000.
constexpr float kRangeSteps = 32;
constexpr float kNearestVoxels = 8;
// A pixel that differs by this many steps, of range and intensity together, agrees not at all.
constexpr auto kFullAgreement =
    static_cast<std::uint8_t>(Thresholds::kThumbnailDepthScale * kRangeSteps);
constexpr float kIntensitySteps = kFullAgreement / Thresholds::kThumbnailIntensityScale;

using Bytes [[gnu::vector_size(16)]] = std::uint8_t;
constexpr int kBytes = sizeof(Bytes);

std::uint8_t to_byte(float value) {
  return static_cast<std::uint8_t>(std::lround(std::clamp(value, 1.0F, 255.0F)));
}

Bytes bytes_at(const std::vector<std::uint8_t>& image, int index) {
  Bytes bytes;
  std::memcpy(&bytes, image.data() + index, sizeof bytes);
  return bytes;
}

Bytes difference(Bytes a, Bytes b) {
  return lesser<Bytes>(greater(a, b) - lesser(a, b), kFullAgreement + Bytes{});
}

int sum_of(Bytes bytes) {
  int total = 0;
  for (const auto word : bits_as<std::array<std::uint64_t, 2>>(bytes)) {
    constexpr std::uint64_t kEven = 0x00ff'00ff'00ff'00ff;
    total += static_cast<int>(((word & kEven) + (word >> 8 & kEven)) * 0x1'0001'0001'0001 >> 48);
  }
  return total;
}

}  // namespace

Signature::Signature(const Thumbnail& thumbnail, float voxel_size)
    : camera_(thumbnail.camera.shrunk(2)),
      width_(thumbnail.width / 2),
      height_(thumbnail.height / 2),
      mean_depth_(mean_depth(thumbnail)),
      reach_x_(width_ * 2 / 5),
      reach_y_(height_ * 2 / 5),
      stride_(width_ + reach_x_),
      ranges_(stride_ * (height_ + 2 * reach_y_) + 2 * reach_x_ + kBytes),
      intensities_(ranges_.size()) {
  float total = 0;
  float colored = 0;
  for (const Sample& sample : thumbnail.samples) {
    total += std::max(sample.intensity, 0.0F);
    colored += sample.intensity >= 0 ? 1 : 0;
  }
  const float mean = total / std::max(colored, 1.0F);
  for (int y = 0; y < height_; ++y) {
    for (int x = 0; x < width_; ++x) {
      float count = 0;
      float depth = 0;
      float intensity = 0;
      for (int i = 0; i < 4; ++i) {
        const Sample& sample = thumbnail.samples[(2 * y + i / 2) * thumbnail.width + 2 * x + i % 2];
        if (sample.depth <= 0) continue;
        count += 1;
        depth += sample.depth;
        intensity += sample.intensity >= 0 ? sample.intensity - mean : 0;
      }
      if (count == 0) continue;
      const Vec3f ray = camera_.pixel_ray(x, y);
      const float range = std::sqrt(dot(ray, ray)) * depth / count;
      const int index = (y + reach_y_) * stride_ + reach_x_ + x;
      ranges_[index] = to_byte(kRangeSteps * std::log(range / (kNearestVoxels * voxel_size)));
      intensities_[index] = to_byte(128 + kIntensitySteps * intensity / count);
    }
  }
}

float Signature::score(const Signature& view, int farther, int dx, int dy) const {
  // So many steps add up in a byte.
  constexpr int kRun = 255 / kFullAgreement * kBytes;
  const int shift = dy * stride_ + dx;
  const int end = (reach_y_ + height_ - std::max(dy, 0)) * stride_ + reach_x_;
  int pairs = 0;
  int agreement = 0;
  for (int i = (reach_y_ - std::min(dy, 0)) * stride_ + reach_x_; i < end;) {
    Bytes run_pairs{};
    Bytes run_agreement{};
    for (const int run_end = std::min(i + kRun, end); i < run_end; i += kBytes) {
      const Bytes own = bytes_at(ranges_, i);
      const Bytes other = bytes_at(view.ranges_, i + shift);
      const auto paired = bits_as<Bytes>(lesser(own, other) != 0);
      const Bytes apart =
          difference(own + static_cast<std::uint8_t>(farther), other) +
          difference(bytes_at(intensities_, i), bytes_at(view.intensities_, i + shift));
      run_pairs -= paired;
      run_agreement += paired & (kFullAgreement - lesser<Bytes>(apart, kFullAgreement + Bytes{}));
    }
    pairs += sum_of(run_pairs);
    agreement += sum_of(run_agreement);
  }
  if (pairs < Thresholds::kMinThumbnailPairs) return 0;
  // Between the mean, which favours slivers of overlap, and the sum, which favours no shift.
  return static_cast<float>(agreement) / kFullAgreement /
         std::sqrt(static_cast<float>(pairs * width_ * height_));
}

Likeness Signature::slide(const Signature& view, int farther) const {
  float best = 0;
  int best_x = 0;
  int best_y = 0;
  const auto search = [&](int centre_x, int centre_y, int far_x, int far_y, int step) {
    for (int dy = centre_y - far_y; dy <= centre_y + far_y; dy += step) {
      for (int dx = centre_x - far_x; dx <= centre_x + far_x; dx += step) {
        if (std::abs(dx) > reach_x_ || std::abs(dy) > reach_y_) continue;
        if (const float own = score(view, farther, dx, dy); own > best) {
          best = own;
          best_x = dx;
          best_y = dy;
        }
      }
    }
  };
  search(0, 0, reach_x_ / 3 * 3, reach_y_ / 3 * 3, 3);
  search(best_x, best_y, 1, 1, 1);
  const double pan = 2 * std::atan(0.5 * best_x / camera_.fx);
  const double tilt = 2 * std::atan(0.5 * best_y / camera_.fy);
  return {best, Pose::from_rotation_vector({}, {-tilt, pan, 0})};
}

Likeness Signature::compare(const Signature& view) const {
  if (view.width_ != width_ || view.height_ != height_ || mean_depth_ * view.mean_depth_ == 0) {
    return {};
  }
  const Likeness in_place = slide(view, 0);
  const float ratio = std::log(view.mean_depth_ / mean_depth_);
  if (std::abs(ratio) < Thresholds::kLeastStep || std::abs(ratio) > Thresholds::kMostStep) {
    return in_place;
  }
  const Likeness stepped = slide(view, static_cast<int>(std::lround(kRangeSteps * ratio)));
  const float score = Thresholds::kStepLikeness * stepped.score;
  if (score <= in_place.score) return in_place;
  const Pose step = Pose::from_rotation_vector({0, 0, view.mean_depth_ - mean_depth_}, {});
  return {score, stepped.view_from_frame * step};
}

}  // namespace voxweld
