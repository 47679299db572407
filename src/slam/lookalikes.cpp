// The graph's loops and joins that no path foresees, and what they must show.
#include <algorithm>
#include <cmath>
#include <queue>

#include "slam/keyframe_graph.hpp"
#include "slam/thresholds.hpp"

namespace voxweld::slam {

bool KeyframeGraph::is_farther_than(double least, std::size_t from, std::size_t to) const {
  if (least <= 0) return true;
  using Reached = std::pair<double, std::size_t>;
  std::vector<bool> is_done(nodes_.size());
  std::priority_queue<Reached, std::vector<Reached>, std::greater<>> queue;
  for (queue.emplace(0, from); !queue.empty();) {
    const auto [travel, at] = queue.top();
    queue.pop();
    if (at == to) return travel > least;
    if (is_done[at]) continue;
    is_done[at] = true;
    for (const std::size_t number : nodes_[at].edges) {
      const Edge& edge = edges_[number];
      const std::size_t next = edge.from + edge.to - at;
      if (!is_done[next]) queue.emplace(travel + apart(edge.measured, {}, edge.to), next);
    }
  }
  return false;
}

bool KeyframeGraph::hangs_loosely(std::size_t keyframe) const {
  return nodes_[keyframe].has_loose_step || nodes_[keyframe + 1].has_loose_step;
}

std::optional<Edge> KeyframeGraph::link_lookalike(bool other_parts_only) {
  const std::size_t keyframe = nodes_.size() - 1;
  const auto lookalikes = appearances_.like(recent_.back());
  // The least travel round a loop that would let it be drift.
  const auto travel_for = [&](std::size_t other, const Pose& between, double margin) {
    return (apart(poses_[other] * between, poses_[keyframe], keyframe) - margin) /
           Limits::kMostDrift;
  };
  std::size_t tries = 0;
  for (const auto& [other, likeness] : lookalikes) {
    const bool is_own_part = part(other) == part(keyframe);
    const bool is_too_far = nodes_[other].chain == nodes_[keyframe].chain &&
                            nodes_[keyframe].travel - nodes_[other].travel <
                                travel_for(other, likeness.view_from_frame, Limits::kPairReach);
    if (is_own_part ? other_parts_only || is_too_far : hangs_loosely(other)) continue;
    if (++tries > Limits::kLoopTries) break;
    const auto found = matcher_.match(other, keyframe, likeness.view_from_frame);
    if (!found || !found->holds_anywhere() || !usual_.is_like(found->forth)) continue;
    // Earlier loops may make the way shorter than the steps do. That search waits for a match.
    if (is_own_part &&
        !is_farther_than(travel_for(other, found->edge.measured, Limits::kMostCorrection), other,
                         keyframe))
      continue;
    // No drift limits where another part may lie, so its place must be the only one that fits.
    if (!is_own_part && has_rival(found->edge, lookalikes)) break;
    if (link_if_witnessed(found->edge)) return found->edge;
    if (!is_own_part && !unwitnessed_join_) unwitnessed_join_ = found->edge;
  }
  return std::nullopt;
}

bool KeyframeGraph::has_rival(const Edge& loop,
                              std::span<const AppearanceIndex::Match> lookalikes) {
  const Pose claimed = poses_[loop.from] * loop.measured;
  std::size_t tries = 0;
  for (const auto& [other, likeness] : lookalikes) {
    const auto is_elsewhere = [&, from = other](const Pose& between) {
      return apart(poses_[from] * between, claimed, loop.to) > Limits::kPairReach;
    };
    if (part(other) != part(loop.from) || !is_elsewhere(likeness.view_from_frame)) continue;
    if (++tries > Limits::kLoopTries) break;
    const auto found = matcher_.match(other, loop.to, likeness.view_from_frame);
    if (found && found->holds_anywhere() && is_elsewhere(found->edge.measured)) return true;
  }
  return false;
}

std::optional<Edge> KeyframeGraph::witness(const Edge& loop, std::size_t own) {
  if (own >= nodes_.size() || part(own) != part(loop.to) || !is_loop(own, loop.from))
    return std::nullopt;
  const Pose corrected =
      poses_[loop.from] * loop.measured * poses_[loop.to].inverse() * poses_[own];
  const auto match_with = [&](std::size_t other) -> std::optional<Edge> {
    const auto found = matcher_.match_nearby(other, own, poses_[other].inverse() * corrected);
    return found && usual_.is_like(found->forth) ? std::optional(found->edge) : std::nullopt;
  };
  std::pair<double, std::size_t> nearest{INFINITY, loop.from};
  for (const std::size_t other : near(corrected, own)) {
    if (other >= own || part(other) != part(loop.from) || is_loop(other, loop.from) ||
        !is_loop(other, own))
      continue;
    nearest = std::min(nearest, {apart(poses_[other], corrected, own), other});
  }
  const std::optional<Edge> edge = match_with(nearest.second);
  // The nearest may be blurred, or of a sweep the other way, in which colour lags to the other
  // side.
  return edge || nearest.second == loop.from ? edge : match_with(loop.from);
}

bool KeyframeGraph::link_if_witnessed(const Edge& loop) {
  std::vector<Edge> edges{loop};
  for (const int step : {-1, 1}) {
    for (std::size_t own = loop.to + step; edges.size() <= Limits::kLoopWitnesses; own += step) {
      const std::optional<Edge> edge = witness(loop, own);
      if (!edge) break;
      edges.push_back(*edge);
    }
  }
  if (edges.size() <= Limits::kLoopWitnesses) return false;
  for (const Edge& edge : edges) link(edge);
  return true;
}

void KeyframeGraph::retry_join() {
  const std::optional<Edge> join = std::exchange(unwitnessed_join_, std::nullopt);
  if (join && part(join->from) != part(join->to) && link_if_witnessed(*join)) follow(*join);
}

}  // namespace voxweld::slam
