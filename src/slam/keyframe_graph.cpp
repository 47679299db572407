#include "slam/keyframe_graph.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <queue>

#include "slam/thresholds.hpp"
#include "tracking/keyframe.hpp"

namespace voxweld::slam {
namespace {

Information scaled(Information information, double factor) {
  for (double& entry : information) entry *= factor;
  return information;
}

/// What a turn of one radian costs, about the mean of the three axes.
double stiffness_of(const Information& information) {
  return (information[0] + information[7] + information[14]) / 3;
}

}  // namespace

bool KeyframeGraph::Match::holds_nearby() const {
  return std::ranges::all_of(std::array{&forth, &back}, [](const Fit* fit) {
    return fit->overlap_share > Limits::kPairOverlap && fit->agreement > Limits::kPairAgreement &&
           fit->correlation > Limits::kPairCorrelation;
  });
}

bool KeyframeGraph::Match::holds_anywhere() const {
  return holds_nearby() && std::ranges::all_of(std::array{&forth, &back}, [](const Fit* fit) {
           return fit->overlap_share > Limits::kLoopOverlap &&
                  fit->correlation > Limits::kLoopCorrelation &&
                  fit->occluder_share + fit->seen_through_share < Limits::kLoopOutliers &&
                  !fit->coasts;
         });
}

double KeyframeGraph::apart(const Pose& a, const Pose& b, std::size_t keyframe) const {
  return separation(to_affine(a), to_affine(b), nodes_[keyframe].depth);
}

bool KeyframeGraph::is_loop(std::size_t a, std::size_t b) const {
  return std::abs(nodes_[a].travel - nodes_[b].travel) > Limits::kMapTravel;
}

bool KeyframeGraph::improves_on_tracker(std::size_t keyframe) const {
  const AlignOptions& options = nodes_[keyframe].options;
  return options.color_role == ColorRole::leading && !options.dynamic_scene;
}

void KeyframeGraph::load(int slot, std::size_t keyframe) {
  if (std::exchange(loaded_.at(slot), keyframe) != keyframe)
    matcher_->load(slot, nodes_[keyframe].samples.unpacked());
}

std::optional<KeyframeGraph::Match> KeyframeGraph::match(std::size_t from, std::size_t to,
                                                         const Pose& guess) {
  load(0, from);
  load(1, to);
  const Node& node = nodes_[to];
  // The later keyframe knows the noise better.
  AlignOptions options = nodes_[std::max(from, to)].options;
  options.dynamic_scene = false;
  options.color_scale *= Limits::kPairColor;
  const engine::Alignment forth = matcher_->align(1, guess, options);
  if (!forth.fit.worth_following()) return std::nullopt;
  const Pose pose = to_pose(forth.fit.world_from_camera);
  const Fit back = matcher_->align(0, pose.inverse(), options).fit;
  const Pose gap = pose.inverse() * to_pose(back.world_from_camera).inverse();
  if (apart(gap, {}, to) > Limits::kMostAsymmetry) return std::nullopt;
  // Neighbouring pixels err alike, so a pair counts by its share of the image, whatever its noise.
  const double relative_sigma = options.noise.sigma(node.depth) / node.depth;
  const Information information =
      scaled(forth.information, squared(relative_sigma) / Thresholds::kMaxPixels);
  return Match{{from, to, partway(pose, pose * gap, 0.5), information,
                squared(Limits::kEdgeTolerance) * stiffness_of(information)},
               forth.fit,
               back};
}

std::optional<KeyframeGraph::Match> KeyframeGraph::match_nearby(std::size_t from, std::size_t to,
                                                                const Pose& guess) {
  auto found = match(from, to, guess);
  if (found && found->holds_nearby() &&
      apart(found->edge.measured, guess, to) < Limits::kMostCorrection)
    return found;
  return std::nullopt;
}

void KeyframeGraph::link(const Edge& edge) {
  nodes_[edge.from].edges.push_back(edges_.size());
  nodes_[edge.to].edges.push_back(edges_.size());
  edges_.push_back(edge);
  tried_.insert(std::minmax(edge.from, edge.to));
}

std::size_t KeyframeGraph::add(const Thumbnail& samples, const Thumbnail& thumbnail,
                               const AlignOptions& options, const std::optional<Step>& step) {
  const std::size_t keyframe = nodes_.size();
  const double travel = nodes_.empty() ? 0 : nodes_.back().travel;
  nodes_.push_back({PackedSamples(samples),
                    options,
                    mean_depth(samples),
                    keyframe,
                    travel + 2 * Limits::kMapTravel,
                    {}});
  appearances_.add(thumbnail);
  poses_.push_back(step ? poses_.back() * step->motion : Pose());
  if (step) {
    nodes_.back().part = nodes_[keyframe - 1].part;
    nodes_.back().travel = travel + apart(step->motion, {}, keyframe);
    link_step(keyframe, *step);
  }
  const std::optional<Edge> foreseen =
      link_neighbours(keyframe, Limits::kPairs, !improves_on_tracker(keyframe));
  if (foreseen) follow(*foreseen);
  const bool is_only_part =
      std::ranges::all_of(nodes_, [&](const Node& own) { return own.part == part(keyframe); });
  if (foreseen && is_only_part) return keyframe;
  if (const std::optional<Edge> loop = link_lookalike(keyframe)) follow(*loop);
  return keyframe;
}

void KeyframeGraph::link_step(std::size_t keyframe, const Step& step) {
  Information information = even_information(
      step.is_loose ? Limits::kCoastedOdometry : Limits::kLeastOdometry, nodes_[keyframe].depth);
  if (const auto found = match_nearby(keyframe - 1, keyframe, step.motion)) {
    usual_.observe(found->forth);
    if (improves_on_tracker(keyframe)) link(found->edge);
    // The tracker met the same surfaces, and so was as sure of each direction.
    for (std::size_t i = 0; i < information.size(); ++i)
      information[i] += Limits::kOdometryWeight * found->edge.information[i];
  }
  link({keyframe - 1, keyframe, step.motion, information});
}

std::optional<Edge> KeyframeGraph::link_neighbours(std::size_t keyframe, std::size_t count,
                                                   bool loops_only) {
  // Of each span of age, which doubles, the nearest. The oldest tell most of the drift.
  std::vector<std::pair<double, std::size_t>> nearest(64, {Limits::kPairReach, keyframe});
  for (std::size_t other = 0; other + 1 < keyframe; ++other) {
    if (part(other) != part(keyframe) || (loops_only && !is_loop(other, keyframe))) continue;
    auto& best = nearest[std::bit_width(keyframe - other)];
    const double distance = apart(poses_[other], poses_[keyframe], keyframe);
    if (distance < best.first) best = {distance, other};
  }
  std::optional<Edge> loop;
  for (auto span = nearest.rbegin(); span != nearest.rend() && count > 0; ++span) {
    const std::size_t other = span->second;
    if (other == keyframe) continue;
    --count;
    if (tried_.contains({other, keyframe})) continue;
    const auto found = match_nearby(other, keyframe, poses_[other].inverse() * poses_[keyframe]);
    if (!found) continue;
    link(found->edge);
    if (!loop && is_loop(other, keyframe) && !found->forth.coasts) loop = found->edge;
  }
  return loop;
}

std::vector<double> KeyframeGraph::travels_from(std::size_t keyframe) const {
  using Reached = std::pair<double, std::size_t>;
  std::vector<double> travels(nodes_.size(), INFINITY);
  std::priority_queue<Reached, std::vector<Reached>, std::greater<>> queue;
  for (queue.emplace(0, keyframe); !queue.empty();) {
    const auto [travel, at] = queue.top();
    queue.pop();
    if (travel >= travels[at]) continue;
    travels[at] = travel;
    for (const std::size_t number : nodes_[at].edges) {
      const Edge& edge = edges_[number];
      const std::size_t next = edge.from + edge.to - at;
      if (std::isinf(travels[next]))
        queue.emplace(travel + apart(edge.measured, {}, edge.to), next);
    }
  }
  return travels;
}

std::optional<Edge> KeyframeGraph::link_lookalike(std::size_t keyframe) {
  const auto lookalikes =
      appearances_.like(keyframe, [&](std::size_t other) { return is_loop(other, keyframe); });
  if (lookalikes.empty()) return std::nullopt;
  const std::vector<double> travels = travels_from(keyframe);
  const auto could_be_drift = [&](std::size_t other, const Pose& between, double margin) {
    return apart(poses_[other] * between, poses_[keyframe], keyframe) <
           margin + Limits::kMostDrift * travels[other];
  };
  std::size_t tries = 0;
  for (const auto& [other, likeness] : lookalikes) {
    if (!could_be_drift(other, likeness.view_from_frame, Limits::kPairReach)) continue;
    if (++tries > Limits::kLoopTries) break;
    const auto found = match(other, keyframe, likeness.view_from_frame);
    if (!found || !found->holds_anywhere() || !usual_.is_like(found->forth) ||
        !could_be_drift(other, found->edge.measured, Limits::kMostCorrection))
      continue;
    // No drift limits where another part may lie, so its place must be the only one that fits.
    if (part(other) != part(keyframe) && has_rival(found->edge, lookalikes)) break;
    const std::vector<Edge> witnesses = witnesses_of(found->edge);
    if (witnesses.empty()) continue;
    link(found->edge);
    for (const Edge& edge : witnesses) link(edge);
    return found->edge;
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
    const auto found = match(other, loop.to, likeness.view_from_frame);
    if (found && found->holds_anywhere() && is_elsewhere(found->edge.measured)) return true;
  }
  return false;
}

std::vector<Edge> KeyframeGraph::witnesses_of(const Edge& loop) {
  const Pose correction = poses_[loop.from] * loop.measured * poses_[loop.to].inverse();
  std::vector<Edge> edges;
  for (std::size_t own = loop.to - 1; edges.size() < Limits::kLoopWitnesses; --own) {
    if (own >= loop.to || part(own) != part(loop.to) || !is_loop(own, loop.from)) return {};
    const Pose corrected = correction * poses_[own];
    std::pair<double, std::size_t> best{INFINITY, loop.from};
    for (std::size_t other = 0; other < own; ++other) {
      if (part(other) != part(loop.from) || is_loop(other, loop.from) || !is_loop(other, own))
        continue;
      best = std::min(best, {apart(poses_[other], corrected, own), other});
    }
    const auto found = match_nearby(best.second, own, poses_[best.second].inverse() * corrected);
    if (!found || !usual_.is_like(found->forth)) return {};
    edges.push_back(found->edge);
  }
  return edges;
}

void KeyframeGraph::follow(const Edge& loop) {
  const Pose correction = poses_[loop.from] * loop.measured * poses_[loop.to].inverse();
  const std::size_t own_part = part(loop.to);
  const std::size_t other_part = part(loop.from);
  for (std::size_t keyframe = own_part == other_part ? loop.to : 0; keyframe <= loop.to;
       ++keyframe) {
    if (part(keyframe) != own_part) continue;
    poses_[keyframe] = correction * poses_[keyframe];
    nodes_[keyframe].part = other_part;
  }
}

void KeyframeGraph::refine() {
  optimise(poses_, edges_);
  for (std::size_t keyframe = 0; keyframe < nodes_.size(); ++keyframe) {
    const bool has_loop = std::ranges::any_of(nodes_[keyframe].edges, [&](std::size_t number) {
      return edges_[number].to == keyframe && is_loop(edges_[number].from, keyframe);
    });
    if (!has_loop) link_neighbours(keyframe, 1, true);
  }
  weights_ = optimise(poses_, edges_);
}

std::vector<std::pair<std::size_t, std::size_t>> KeyframeGraph::loops() const {
  std::vector<std::pair<std::size_t, std::size_t>> kept;
  for (std::size_t i = 0; i < weights_.size(); ++i) {
    const Edge& edge = edges_[i];
    if (weights_[i] > 0.25 && edge.tolerance > 0 && is_loop(edge.from, edge.to))
      kept.emplace_back(edge.to, edge.from);
  }
  std::ranges::sort(kept);
  std::vector<std::pair<std::size_t, std::size_t>> returns;
  for (const auto& [later, earlier] : kept) {
    if (returns.empty() || is_loop(returns.back().second, later))
      returns.emplace_back(earlier, later);
  }
  return returns;
}

}  // namespace voxweld::slam
