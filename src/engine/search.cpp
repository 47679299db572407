#include "engine/search.hpp"

#include <algorithm>
#include <cmath>

namespace voxweld {
namespace {

constexpr int kMaxRealignments = 3;
constexpr float kSettledCorrection = 0.005F;
constexpr std::size_t kNearestViewpoints = 16;
constexpr std::size_t kViewpointsPerFrame = 128;
constexpr std::size_t kCandidatesPerFrame = 4;

bool promising(const Fit& fit) { return fit.overlap_share > 0.15F && fit.agreement > 0.55F; }

bool fits_nearby(const Fit& fit) {
  return fit.overlap_share > 0.2F && fit.agreement > 0.7F && fit.correlation > 0.5F;
}

bool fits_anywhere(const Fit& fit) {
  return fit.overlap_share > 0.5F && fit.inlier_share > 0.8F && fit.correlation > 0.7F &&
         !fit.degenerate;
}

Policy depth_first(Policy policy) { return {ColorRole::supporting, policy.wary}; }

/// Metres, with a radian counted as one.
double separation(const Pose& a, const Pose& b) {
  const Pose between = a.inverse() * b;
  const auto length = [](const std::array<double, 3>& v) { return std::hypot(v[0], v[1], v[2]); };
  return length(between.translation()) + length(between.rotation_vector());
}

}  // namespace

Fit Search::align(const Pose& guess, Policy policy) {
  return backend_.align(to_affine(guess), policy, std::nullopt).fit;
}

std::optional<Fit> Search::settle(Fit fit, Policy policy) {
  for (int i = 0; i < kMaxRealignments && fit.correction >= kSettledCorrection; ++i) {
    if (!promising(fit)) return std::nullopt;
    fit = align(to_pose(fit.world_from_camera), policy);
  }
  return fit.correction < kSettledCorrection ? std::optional(fit) : std::nullopt;
}

std::optional<Fit> Search::nearby(const Fit& first, Policy policy,
                                  const std::vector<Pose>& expected) {
  std::optional<Fit> best;
  const auto consider = [&](const Pose& guess, Policy own) {
    const std::optional<Fit> fit = settle(align(guess, own), own);
    if (fit && fits_nearby(*fit) && (!best || fit->inlier_share > best->inlier_share)) best = fit;
    return best && best->confident();
  };
  const Pose reached = to_pose(first.world_from_camera);
  if (consider(reached, policy)) return best;
  // In a fast turn colour and depth, taken at different moments, cannot both fit.
  const bool color_led = policy.color_role == ColorRole::leading;
  if (color_led && consider(reached, depth_first(policy))) return best;

  const Thumbnail frame = backend_.frame_thumbnail();
  for (const Pose& pose : expected) {
    const Likeness likeness = compare(frame, backend_.map_thumbnail(to_affine(pose)));
    if (likeness.score > 0 && consider(pose * likeness.view_from_frame, depth_first(policy))) break;
  }
  return best;
}

const Thumbnail& Search::view_from(const Pose& viewpoint, const Thumbnail& frame) {
  Thumbnail& view = views_[viewpoint.matrix()];
  // Intrinsics that drift, as a phone's do, leave a view good enough to recognise.
  if (view.width != frame.width || view.height != frame.height ||
      std::abs(view.camera.fx - frame.camera.fx) > 0.05F * frame.camera.fx) {
    view = backend_.map_thumbnail(to_affine(viewpoint));
  }
  return view;
}

std::optional<Fit> Search::anywhere(const Viewpoints& viewpoints, const Pose& last_seen,
                                    Policy policy) {
  struct Candidate {
    double rank;
    Pose pose;
  };
  const auto by_rank = [](const Candidate& a, const Candidate& b) { return a.rank < b.rank; };
  std::vector<Candidate> candidates;
  for (const Pose& pose : viewpoints.poses())
    candidates.push_back({separation(pose, last_seen), pose});
  std::stable_sort(candidates.begin(), candidates.end(), by_rank);
  if (candidates.size() > kViewpointsPerFrame) {
    const auto others = candidates.begin() + kNearestViewpoints;
    next_viewpoint_ %= candidates.size() - kNearestViewpoints;
    std::rotate(others, others + static_cast<std::ptrdiff_t>(next_viewpoint_), candidates.end());
    next_viewpoint_ += kViewpointsPerFrame - kNearestViewpoints;
    candidates.resize(kViewpointsPerFrame);
  }

  const Thumbnail frame = backend_.frame_thumbnail();
  for (Candidate& candidate : candidates) {
    const Likeness likeness = compare(frame, view_from(candidate.pose, frame));
    candidate = {-likeness.score, candidate.pose * likeness.view_from_frame};
  }
  std::stable_sort(candidates.begin(), candidates.end(), by_rank);
  candidates.resize(std::min(candidates.size(), kCandidatesPerFrame));
  for (const Candidate& candidate : candidates) {
    const std::optional<Fit> fit =
        settle(align(candidate.pose, depth_first(policy)), depth_first(policy));
    if (fit && fits_anywhere(*fit)) return fit;
  }
  return std::nullopt;
}

}  // namespace voxweld
