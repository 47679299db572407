#include "engine/search.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace voxweld::engine {
namespace {

AlignOptions depth_first(AlignOptions options) {
  return {ColorRole::supporting, options.dynamic_scene};
}

/// Metres, with a radian counted as one.
double separation(const Pose& a, const Pose& b) {
  const Pose between = a.inverse() * b;
  const auto length = [](const std::array<double, 3>& v) { return std::hypot(v[0], v[1], v[2]); };
  return length(between.translation()) + length(between.rotation_vector());
}

}  // namespace

Fit Search::align(const Pose& guess, AlignOptions options) {
  return tracker_.align(map_, guess, options).fit;
}

std::optional<Fit> Search::settle(Fit fit, AlignOptions options) {
  for (int i = 0;
       i < Thresholds::kMaxRealignments && fit.correction >= Thresholds::kSettledCorrection; ++i) {
    if (!fit.promising()) return std::nullopt;
    fit = align(to_pose(fit.world_from_camera), options);
  }
  return fit.correction < Thresholds::kSettledCorrection ? std::optional(fit) : std::nullopt;
}

std::optional<Fit> Search::nearby(const Fit& first, AlignOptions options,
                                  const std::vector<Pose>& expected) {
  std::optional<Fit> best;
  const auto consider = [&](const Pose& guess, AlignOptions own) {
    const std::optional<Fit> fit = settle(align(guess, own), own);
    if (fit && fit->holds_nearby() && (!best || fit->inlier_share > best->inlier_share)) best = fit;
    return best && best->confident();
  };
  const Pose reached = to_pose(first.world_from_camera);
  if (consider(reached, options)) return best;
  // In a fast turn colour and depth, taken at different moments, cannot both fit.
  const bool color_led = options.color_role == ColorRole::leading;
  if (color_led && consider(reached, depth_first(options))) return best;

  const Thumbnail frame = tracker_.frame_thumbnail();
  for (const Pose& pose : expected) {
    const Likeness likeness = compare(frame, tracker_.map_thumbnail(map_, pose));
    if (likeness.score > 0 && consider(pose * likeness.view_from_frame, depth_first(options)))
      break;
  }
  return best;
}

const Thumbnail& Search::view_from(const Pose& viewpoint, const Thumbnail& frame) {
  if (std::exchange(views_revision_, map_.revision()) != map_.revision()) views_.clear();
  Thumbnail& view = views_[viewpoint.matrix()];
  if (view.width != frame.width || view.height != frame.height ||
      std::abs(view.camera.fx - frame.camera.fx) > Thresholds::kFocalDrift * frame.camera.fx) {
    view = tracker_.map_thumbnail(map_, viewpoint);
  }
  return view;
}

std::optional<Fit> Search::anywhere(const Pose& last_seen, AlignOptions options) {
  struct Candidate {
    double rank;
    Pose pose;
  };
  const auto by_rank = [](const Candidate& a, const Candidate& b) { return a.rank < b.rank; };
  std::vector<Candidate> candidates;
  for (const Pose& pose : map_.viewpoints().poses())
    candidates.push_back({separation(pose, last_seen), pose});
  std::stable_sort(candidates.begin(), candidates.end(), by_rank);
  if (candidates.size() > Thresholds::kViewpointsPerFrame) {
    const auto others = candidates.begin() + Thresholds::kNearestViewpoints;
    next_viewpoint_ %= candidates.size() - Thresholds::kNearestViewpoints;
    std::rotate(others, others + static_cast<std::ptrdiff_t>(next_viewpoint_), candidates.end());
    next_viewpoint_ += Thresholds::kViewpointsPerFrame - Thresholds::kNearestViewpoints;
    candidates.resize(Thresholds::kViewpointsPerFrame);
  }

  const Thumbnail frame = tracker_.frame_thumbnail();
  for (Candidate& candidate : candidates) {
    const Likeness likeness = compare(frame, view_from(candidate.pose, frame));
    candidate = {-likeness.score, candidate.pose * likeness.view_from_frame};
  }
  std::stable_sort(candidates.begin(), candidates.end(), by_rank);
  candidates.resize(std::min(candidates.size(), Thresholds::kCandidatesPerFrame));
  for (const Candidate& candidate : candidates) {
    const std::optional<Fit> fit =
        settle(align(candidate.pose, depth_first(options)), depth_first(options));
    if (fit && fit->holds_anywhere()) return fit;
  }
  return std::nullopt;
}

}  // namespace voxweld::engine
