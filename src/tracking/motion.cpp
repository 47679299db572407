#include "tracking/motion.hpp"

#include <algorithm>
#include <cmath>

namespace voxweld {
namespace {

/// Calls `visit(pixel)` for a pixel and those that touch it.
template <class Visit>
void for_3x3(const Thumbnail& image, int pixel, Visit visit) {
  const int x = pixel % image.width;
  const int y = pixel / image.width;
  for (int row = std::max(y - 1, 0); row <= std::min(y + 1, image.height - 1); ++row) {
    for (int column = std::max(x - 1, 0); column <= std::min(x + 1, image.width - 1); ++column) {
      visit(row * image.width + column);
    }
  }
}

bool alike(float depth, float other) {
  return std::abs(depth - other) < Thresholds::kBodyDepthShare * depth;
}

/// The connected pieces of surface among the pixels that `is_marked`.
template <class IsMarked>
std::vector<std::vector<int>> regions_of(const Thumbnail& image, IsMarked is_marked) {
  std::vector<std::vector<int>> regions;
  std::vector<std::uint8_t> open(image.samples.size());
  for (int pixel = 0; pixel < std::ssize(open); ++pixel) open[pixel] = is_marked(pixel) ? 1 : 0;
  for (int first = 0; first < std::ssize(open); ++first) {
    if (std::exchange(open[first], 0) == 0) continue;
    std::vector<int>& region = regions.emplace_back(1, first);
    for (std::size_t i = 0; i < region.size(); ++i) {
      const float depth = image.samples[region[i]].depth;
      for_3x3(image, region[i], [&](int next) {
        if (open[next] == 0 || !alike(depth, image.samples[next].depth)) return;
        open[next] = 0;
        region.push_back(next);
      });
    }
  }
  return regions;
}

/// Gives full grace to the regions of seeds that are no specks, and to the surface round them that
/// is not still. A small region, which is more often a mistake, spreads less far.
template <class IsSeed, class IsStill>
std::vector<int> grow(const Thumbnail& image, IsSeed is_seed, IsStill is_still) {
  struct Reached {
    int pixel;
    int steps_left;
    float seed_depth;
  };
  std::vector<int> grace(image.samples.size());
  std::vector<Reached> queue;
  queue.reserve(grace.size());
  for (const std::vector<int>& region : regions_of(image, is_seed)) {
    if (region.size() < Thresholds::kLeastSeeds) continue;
    const int steps = std::min(static_cast<int>(std::sqrt(region.size())), Thresholds::kMostGrowth);
    for (const int pixel : region) {
      grace[pixel] = Thresholds::kGraceFrames;
      queue.push_back({pixel, steps, image.samples[pixel].depth});
    }
  }
  for (std::size_t i = 0; i < queue.size(); ++i) {
    const Reached from = queue[i];
    if (from.steps_left == 0) continue;
    for_3x3(image, from.pixel, [&](int next) {
      if (grace[next] > 0 || is_still(next) || !alike(from.seed_depth, image.samples[next].depth)) {
        return;
      }
      grace[next] = Thresholds::kGraceFrames;
      queue.push_back({next, from.steps_left - 1, from.seed_depth});
    });
  }
  return grace;
}

MotionFinder::Finding finding_of(Keyframe frame, std::vector<int> grace, int cell_side) {
  const Thumbnail& image = frame.image;
  const auto moving = std::ranges::count_if(grace, [](int frames) { return frames > 0; });
  if (moving == 0) return {};
  MotionMask mask{cell_side, image.width, std::vector<DepthInterval>(grace.size()),
                  static_cast<float>(moving) / surface_pixels(image)};
  for (int pixel = 0; pixel < std::ssize(grace); ++pixel) {
    if (grace[pixel] <= 0) continue;
    const float depth = image.samples[pixel].depth;
    const float reach = Thresholds::kBodyDepthShare * depth;
    // A thing's outline lies in the cells round it, whose main surface is what is behind.
    for_3x3(image, pixel, [&](int cell) {
      mask.cells[cell].include({depth - reach, depth + reach});
    });
  }
  return {std::move(frame), std::move(grace), std::move(mask)};
}

}  // namespace

std::vector<int> MotionFinder::carried_on(const Keyframe& frame) const {
  std::vector<int> carried(frame.image.samples.size(), kUnsure);
  if (last_.mask.empty()) return carried;
  const Thumbnail& before = last_.frame.image;
  const Affine3f warp = warp_to(last_.frame, frame);
  for (int y = 0, pixel = 0; y < frame.image.height; ++y) {
    for (int x = 0; x < frame.image.width; ++x, ++pixel) {
      const float depth = frame.image.samples[pixel].depth;
      const Vec3f p = warp * (frame.image.camera.pixel_ray(x, y) * depth);
      if (depth > 0 && p.x >= 0 && p.y >= 0 && p.x < p.z * static_cast<float>(before.width) &&
          p.y < p.z * static_cast<float>(before.height)) {
        const int there = std::min(static_cast<int>(p.y / p.z), before.height - 1) * before.width +
                          std::min(static_cast<int>(p.x / p.z), before.width - 1);
        if (alike(p.z, before.samples[there].depth)) carried[pixel] = last_.grace[there];
      }
    }
  }
  return carried;
}

std::vector<Testimony> MotionFinder::evidence_on(const Keyframe& frame, const DepthNoise& noise,
                                                 const Witnesses& witnesses) const {
  std::vector<Testimony> evidence(frame.image.samples.size(), Testimony::unknown);
  // Where recent keyframes saw a surface, an older one's word no longer counts.
  std::vector<std::uint8_t> is_seen(evidence.size());
  // The ages double, since a slow thing shows against old frames and a turning camera needs new.
  for (std::size_t age = 1, tested = 0; tested < recent_.size(); age *= 2) {
    tested = std::min(age, recent_.size());
    const auto answers = occupancy_in(recent_[recent_.size() - tested], frame, noise);
    const bool is_old = tested >= std::min(Thresholds::kStillKeyframes, recent_.size());
    const bool is_oldest = tested == Thresholds::kRecentKeyframes;
    for (std::size_t i = 0; i < evidence.size(); ++i) {
      const bool is_still = answers[i] == Testimony::occupied;
      const bool decides = answers[i] == Testimony::free ||
                           (is_old && is_still && evidence[i] == Testimony::unknown);
      evidence[i] = decides ? answers[i] : evidence[i];
      is_seen[i] |= is_still || (is_oldest && answers[i] == Testimony::passed) ? 1 : 0;
    }
  }
  for (const Keyframe* witness : witnesses) {
    const auto answers = occupancy_in(*witness, frame, noise);
    for (std::size_t i = 0; i < evidence.size(); ++i) {
      evidence[i] = is_seen[i] == 0 && evidence[i] == Testimony::unknown ? answers[i] : evidence[i];
    }
  }
  return evidence;
}

MotionFinder::Finding MotionFinder::find(Keyframe frame, int cell_side, const DepthNoise& noise,
                                         const Witnesses& witnesses) const {
  const std::vector<Testimony> evidence = evidence_on(frame, noise, witnesses);
  const auto is_still = [&](int pixel) { return evidence[pixel] == Testimony::occupied; };
  std::vector<int> grace = grow(
      frame.image, [&](int pixel) { return evidence[pixel] == Testimony::free; }, is_still);
  // What is only carried on does not spread, or a mistake would creep over the whole view.
  const std::vector<int> carried = carried_on(frame);
  for (int pixel = 0; pixel < std::ssize(grace); ++pixel) {
    grace[pixel] = is_still(pixel) ? kStill : std::max(grace[pixel], carried[pixel] - 1);
  }
  return finding_of(std::move(frame), std::move(grace), cell_side);
}

MotionFinder::Finding MotionFinder::foresee(Keyframe frame, int cell_side) const {
  const std::vector<int> carried = carried_on(frame);
  std::vector<int> grace = grow(
      frame.image, [&](int pixel) { return carried[pixel] > 0; },
      [&](int pixel) { return carried[pixel] == kStill; });
  return finding_of(std::move(frame), std::move(grace), cell_side);
}

void MotionFinder::remember(Keyframe frame) {
  for (std::size_t i = 0; i < frame.image.samples.size(); ++i) {
    frame.image.samples[i].confidence = !last_.mask.empty() && last_.grace[i] > 0 ? 0 : 1;
  }
  if (recent_.size() == Thresholds::kRecentKeyframes) recent_.pop_front();
  recent_.push_back(std::move(frame));
}

}  // namespace voxweld
