#include "slam/pair_matcher.hpp"

#include <algorithm>

#include "slam/thresholds.hpp"
#include "tracking/keyframe.hpp"
#include "tracking/noise.hpp"

namespace voxweld::slam {

bool Match::holds_anywhere() const {
  return std::ranges::all_of(std::array{&forth, &back}, [](const Fit* fit) {
    return holds_near_path(*fit) && fit->overlap_share > Limits::kLoopOverlap &&
           fit->correlation > Limits::kLoopCorrelation &&
           fit->occluder_share + fit->seen_through_share < Limits::kLoopOutliers && !fit->coasts;
  });
}

void PairMatcher::add(const Thumbnail& samples, const AlignOptions& options) {
  keyframes_.push_back({PackedSamples(samples), options, mean_depth(samples)});
}

std::vector<std::size_t> PairMatcher::revise_noise() {
  float least_growth = INFINITY;
  bool is_depth_good = false;
  for (const Keyframe& keyframe : keyframes_) {
    // Before colour leads, the noise may still be a guess.
    if (keyframe.options.color_role != ColorRole::leading) continue;
    least_growth = std::min(least_growth, keyframe.options.noise.growth);
    is_depth_good = is_depth_good || keyframe.options.color_scale < 1;
  }
  std::vector<std::size_t> revised;
  for (std::size_t keyframe = 0; is_depth_good && keyframe < keyframes_.size(); ++keyframe) {
    AlignOptions& options = keyframes_[keyframe].options;
    if (options.color_role != ColorRole::leading ||
        options.noise.growth < Limits::kOverratedNoise * least_growth)
      continue;
    options.noise.growth = least_growth;
    options.color_scale = color_scale_for(options.noise, depth(keyframe));
    revised.push_back(keyframe);
  }
  return revised;
}

void PairMatcher::load(int slot, std::size_t keyframe) {
  if (std::exchange(loaded_.at(slot), keyframe) == keyframe) return;
  keyframes_[keyframe].samples->unpack_into(unpacked_);
  matcher_->load(slot, unpacked_);
}

Edge PairMatcher::edge(std::size_t from, std::size_t to, const Pose& measured,
                       Information information) const {
  // Neighbouring pixels err alike, so a pair counts by its share of the image, whatever its noise.
  const double relative_sigma = keyframes_[to].options.noise.sigma(depth(to)) / depth(to);
  const double baseline =
      from == kWorld ? 0 : separation(to_affine(measured), Affine3d::identity(), depth(to));
  const double weight = squared(relative_sigma) / Thresholds::kMaxPixels /
                        (1 + squared(baseline / Limits::kShortBaseline));
  for (double& entry : information) entry *= weight;
  return {from, to, measured, information,
          squared(Limits::kEdgeTolerance) * stiffness_of(information)};
}

std::optional<Match> PairMatcher::match(std::size_t from, std::size_t to, const Pose& guess) {
  if (!keyframes_[from].samples || !keyframes_[to].samples) return std::nullopt;
  // The keyframe that came last is mostly loaded already.
  const int to_slot = loaded_[0] == to || loaded_[1] == from ? 0 : 1;
  load(1 - to_slot, from);
  load(to_slot, to);
  // The later keyframe knows the noise better.
  AlignOptions options = keyframes_[std::max(from, to)].options;
  options.dynamic_scene = false;
  const engine::Alignment forth = matcher_->align(to_slot, guess, options);
  if (!forth.fit.worth_following() || !holds_near_path(forth.fit)) return std::nullopt;
  const Pose pose = to_pose(forth.fit.world_from_camera);
  const Fit back = matcher_->align(1 - to_slot, pose.inverse(), options).fit;
  const Pose gap = pose.inverse() * to_pose(back.world_from_camera).inverse();
  if (!holds_near_path(back) ||
      separation(to_affine(gap), Affine3d::identity(), depth(to)) > Limits::kMostAsymmetry)
    return std::nullopt;
  return Match{edge(from, to, partway(pose, pose * gap, 0.5), forth.information), forth.fit, back};
}

std::optional<Match> PairMatcher::match_nearby(std::size_t from, std::size_t to,
                                               const Pose& guess) {
  auto found = match(from, to, guess);
  if (found && separation(to_affine(found->edge.measured), to_affine(guess), depth(to)) <
                   Limits::kMostCorrection)
    return found;
  return std::nullopt;
}

}  // namespace voxweld::slam
