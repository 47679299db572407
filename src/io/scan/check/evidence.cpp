#include "io/scan/check/evidence.hpp"

#include <algorithm>
#include <cmath>

#include "io/scan/check/align.hpp"
#include "io/scan/pose_convention.hpp"

namespace voxweld::scan_io {
namespace {

// A pair contradicts its poses if its gap is above a consumer sensor's own, aligning the frames
// closes most of it, and that moves them farther than the roughest real poses are off.
constexpr double kSensorGap = 0.006;
constexpr double kClosingFactor = 2.5;
constexpr double kRoughDisplacement = 0.05;
constexpr double kRoughShareOfMotion = 0.25;
// Small parts of any two views can be aligned.
constexpr double kAlignedWeight = 0.75;
// Alignment may follow a passer-by in a few pairs, and fails in many where the poses are wild.
constexpr double kContradictingShare = 0.22;
constexpr double kChancePairs = 0.7;
// Twice the gap of a view that people keep crossing, with rough poses.
constexpr double kHopelessGap = 0.065;
constexpr double kHopelessOverlap = 3;
// A convention that nobody tried may resemble one that was. So a reading is borne out only by a
// consumer sensor's usual gap, or by one that alignment does not shrink by this factor.
constexpr double kCloseGap = 0.0045;
constexpr double kSlackFactor = 2;
// Of the depth: less is within a mesh's own error.
constexpr double kSamePlace = 0.005;

std::optional<Pose> pose_of(const Evidence& evidence, std::size_t position,
                            const Hypothesis& hypothesis) {
  // A position before the first wraps round to a large one.
  const std::size_t index = position + hypothesis.shift;
  if (index >= evidence.poses.size() || !evidence.poses[index]) return std::nullopt;
  std::array<double, 16> matrix =
      to_camera_to_world(*evidence.poses[index], hypothesis.convention).matrix();
  for (const int entry : {3, 7, 11}) matrix[entry] *= hypothesis.scale;
  return Pose::from_matrix(matrix);
}

std::optional<Pose> motion_of(const Evidence& evidence, const FramePair& pair,
                              const Hypothesis& hypothesis) {
  const std::optional<Pose> from = pose_of(evidence, pair.first, hypothesis);
  const std::optional<Pose> to = pose_of(evidence, pair.second, hypothesis);
  return from && to ? std::optional(to->inverse() * *from) : std::nullopt;
}

bool moved_otherwise(const DepthSample& a, const DepthSample& b, const Pose& motion,
                     const LensChange& lens, const Gap& gap) {
  const auto closes_far_away = [&](const Pose& aligned) {
    const std::optional<Gap> left = warp_gap(a, b, aligned, lens, kSamplePoints);
    const double rough =
        std::max(kRoughDisplacement, kRoughShareOfMotion * displacement(a, aligned, Pose()));
    return left && left->size * kClosingFactor < gap.size && left->weight > kAlignedWeight &&
           displacement(a, motion, aligned) > rough;
  };
  return closes_far_away(align(a, b, motion, lens)) || closes_far_away(align(a, b, Pose(), lens));
}

}  // namespace

double overlap(const Fit& fit) {
  double weights = 0;
  for (const std::optional<Gap>& gap : fit) weights += gap ? gap->weight : 0;
  return weights;
}

std::optional<double> typical_gap(const Fit& fit) {
  if (overlap(fit) == 0) return std::nullopt;
  double logarithms = 0;
  for (const std::optional<Gap>& gap : fit) {
    if (gap) logarithms += gap->weight * std::log(gap->size);
  }
  return std::exp(logarithms / overlap(fit));
}

Fit Evidence::fit(const Hypothesis& hypothesis, std::size_t points) const {
  Fit gaps;
  for (const FramePair& pair : pairs) {
    const std::optional<Pose> motion = motion_of(*this, pair, hypothesis);
    gaps.push_back(motion ? warp_gap(samples.at(pair.first), samples.at(pair.second), *motion,
                                     hypothesis.lens, points)
                          : std::nullopt);
  }
  return gaps;
}

Fit Evidence::fit_at_rest(std::size_t points) const {
  Fit gaps;
  for (const auto& [a, b] : pairs) {
    gaps.push_back(warp_gap(samples.at(a), samples.at(b), Pose(), {}, points));
  }
  return gaps;
}

bool Evidence::contradicts(const Hypothesis& hypothesis, const Fit& its_fit) const {
  if (overlap(its_fit) > kHopelessOverlap && typical_gap(its_fit) > kHopelessGap) return true;
  const double enough = kContradictingShare * overlap(its_fit) + kChancePairs;
  // Those that contradict, or are yet to be aligned.
  Fit suspects = its_fit;
  for (std::optional<Gap>& gap : suspects) {
    if (gap && gap->size <= kSensorGap) gap.reset();
  }
  for (std::size_t i = 0; i < pairs.size() && overlap(suspects) > enough; ++i) {
    std::optional<Gap>& gap = suspects[i];
    const std::optional<Pose> motion = motion_of(*this, pairs[i], hypothesis);
    if (gap && motion &&
        !moved_otherwise(samples.at(pairs[i].first), samples.at(pairs[i].second), *motion,
                         hypothesis.lens, *gap)) {
      gap.reset();
    }
  }
  return overlap(suspects) > enough;
}

bool Evidence::bears_out(const Hypothesis& hypothesis, const Fit& its_fit) const {
  const double gap = typical_gap(its_fit).value_or(kRoughGap);
  if (gap < kCloseGap || gap >= kRoughGap) return gap < kCloseGap;
  Fit aligned = its_fit;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    std::optional<Gap>& best = aligned[i];
    const std::optional<Pose> motion = motion_of(*this, pairs[i], hypothesis);
    if (!best || !motion) continue;
    const DepthSample& a = samples.at(pairs[i].first);
    const DepthSample& b = samples.at(pairs[i].second);
    const Pose moved = align(a, b, *motion, hypothesis.lens);
    const Gap left = warp_gap(a, b, moved, hypothesis.lens, kSamplePoints).value_or(*best);
    best->size = std::min(best->size, left.size);
  }
  return gap < kSlackFactor * typical_gap(aligned).value_or(0);
}

bool Evidence::places_alike(const Hypothesis& one, const Hypothesis& other) const {
  return std::ranges::all_of(samples, [&](const auto& entry) {
    const std::optional<Pose> here = pose_of(*this, entry.first, one);
    const std::optional<Pose> there = pose_of(*this, entry.first, other);
    return here && there && displacement(entry.second, *here, *there) < kSamePlace;
  });
}

}  // namespace voxweld::scan_io
