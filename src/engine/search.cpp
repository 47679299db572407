#include "engine/search.hpp"

#include <algorithm>

namespace voxweld::engine {
namespace {

AlignOptions depth_first(AlignOptions options) {
  options.color_role = ColorRole::supporting;
  return options;
}

}  // namespace

Fit Search::align(const Pose& guess, AlignOptions options) {
  return tracker_.align(map_, guess, options).fit;
}

bool Search::respects_free_space(const Context& context, const Fit& fit, float limit) const {
  return places_.intrusion({fit.world_from_camera, context.frame}, context.options.noise,
                           context.depth) < limit;
}

bool Search::holds_without_prior(const Context& context, const Fit& fit) const {
  return fit.holds_anywhere() && context.usual.is_like(fit) &&
         respects_free_space(context, fit, Thresholds::Anywhere::kIntrusion);
}

std::optional<Fit> Search::nearby(const Context& context, const Fit& first, const Pose& last) {
  int alignments = Thresholds::kNearbyAlignments;
  // As settle(), but all calls share one budget.
  const auto pursue = [&](Pose pose, AlignOptions options) -> std::optional<Fit> {
    while (alignments > 0) {
      --alignments;
      const Fit fit = align(pose, options);
      if (has_settled(fit)) {
        const bool jumped =
            separation(fit.world_from_camera, to_affine(last), context.depth) > Thresholds::kJump;
        const bool holds =
            context.is_allowed(fit) &&
            (jumped ? holds_without_prior(context, fit)
                    : fit.holds_nearby() &&
                          respects_free_space(context, fit, Thresholds::Nearby::kIntrusion));
        return holds ? std::optional(fit) : std::nullopt;
      }
      if (!fit.promising()) break;
      pose = to_pose(fit.world_from_camera);
    }
    return std::nullopt;
  };
  // In a fast turn colour and depth, taken at different moments, cannot both fit.
  const AlignOptions options = depth_first(context.options);
  if (first.promising()) {
    const Pose reached = to_pose(first.world_from_camera);
    if (const auto fit = pursue(reached, context.options)) return fit;
    if (context.options.color_role == ColorRole::leading) {
      if (const auto fit = pursue(reached, options)) return fit;
    }
  }
  if (alignments == 0) return std::nullopt;
  const auto voxel_size = static_cast<float>(map_.grid().voxel_size);
  const Likeness likeness = Signature(context.frame, voxel_size)
                                .compare({tracker_.map_thumbnail(map_, last), voxel_size});
  // Without a turn, this would only repeat the first alignment.
  if (likeness.score < Thresholds::kLeastLikeness || likeness.view_from_frame == Pose())
    return std::nullopt;
  return pursue(last * likeness.view_from_frame, options);
}

bool Search::advance(const Context& context, Hypothesis& hypothesis) {
  AlignOptions options = depth_first(context.options);
  options.position_prior = 0;
  const Fit fit = align(hypothesis.pose * hypothesis.step, options);
  if (!fit.worth_following() || !context.is_allowed(fit)) return false;
  const Pose pose = to_pose(fit.world_from_camera);
  const bool passes = holds_without_prior(context, fit);
  hypothesis = {pose, passes && hypothesis.passes > 0 ? hypothesis.pose.inverse() * pose : Pose(),
                fit, passes ? hypothesis.passes + 1 : 0, passes ? 0 : hypothesis.failures + 1};
  return hypothesis.failures <= Thresholds::kMostFailures;
}

bool Search::is_followed(const Pose& pose, float depth) const {
  return std::ranges::any_of(hypotheses_, [&](const Hypothesis& other) {
    return separation(to_affine(pose), to_affine(other.pose), depth) < Thresholds::kSamePose;
  });
}

std::optional<Fit> Search::anywhere(const Context& context, const Pose& last_seen, int alignments) {
  const auto follow = [&](Hypothesis hypothesis) {
    --alignments;
    if (advance(context, hypothesis) && !is_followed(hypothesis.pose, context.depth)) {
      hypotheses_.push_back(hypothesis);
    }
  };
  for (const Hypothesis& hypothesis : std::exchange(hypotheses_, {})) follow(hypothesis);

  places_.render_missing(tracker_, map_, context.frame, last_seen, context.depth);
  const auto candidates = places_.recognise(context.frame, last_seen, context.depth);
  const bool has_favourite =
      std::ranges::any_of(hypotheses_, [](const Hypothesis& own) { return own.passes > 0; });
  // No favourite may win for want of a rival that was tried.
  if (has_favourite) alignments = std::max(alignments, 1);
  const std::size_t tried_before = tried_.size();
  for (const Places::Candidate& candidate : candidates) {
    if (alignments <= 0) break;
    // Only a place that looks about as like could be a rival.
    if (has_favourite && candidate.score < Thresholds::kRivalLikeness * candidates[0].score) break;
    if (std::ranges::find(tried_, candidate.place) != tried_.end()) continue;
    if (is_followed(candidate.pose, context.depth)) continue;
    tried_.push_back(candidate.place);
    follow({candidate.pose});
  }
  if (tried_.size() == tried_before && alignments > 0) tried_.clear();
  while (tried_.size() > Thresholds::kRestingPlaces) tried_.erase(tried_.begin());

  std::ranges::stable_sort(hypotheses_, std::greater(), [](const Hypothesis& own) {
    return std::pair(own.passes, own.fit.inlier_share);
  });
  if (hypotheses_.size() > Thresholds::kHypotheses) hypotheses_.resize(Thresholds::kHypotheses);
  return winner();
}

std::optional<Fit> Search::winner() const {
  for (const Hypothesis& own : hypotheses_) {
    const auto is_rival = [&](const Hypothesis& other) {
      return &other != &own && other.passes > 0 && !own.fit.stands_out_from(other.fit);
    };
    if (own.passes >= Thresholds::kFramesToHold && std::ranges::none_of(hypotheses_, is_rival)) {
      return own.fit;
    }
  }
  return std::nullopt;
}

void Search::reset() {
  hypotheses_.clear();
  tried_.clear();
}

}  // namespace voxweld::engine
