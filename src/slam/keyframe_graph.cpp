#include "slam/keyframe_graph.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "slam/thresholds.hpp"
#include "tracking/keyframe.hpp"

namespace voxweld::slam {

double KeyframeGraph::apart(const Pose& a, const Pose& b, std::size_t keyframe) const {
  return separation(to_affine(a), to_affine(b), matcher_.depth(keyframe));
}

bool KeyframeGraph::is_loop(std::size_t a, std::size_t b) const {
  return std::abs(nodes_[a].travel - nodes_[b].travel) > Limits::kMapTravel;
}

KeyframeGraph::Update KeyframeGraph::update_from(std::size_t first) const {
  Update update{first, {}};
  for (std::size_t i = first; i < nodes_.size(); ++i)
    update.placements.push_back({poses_[i], part(i)});
  return update;
}

KeyframeGraph::Update KeyframeGraph::add(const NewKeyframe& added) {
  const std::size_t keyframe = nodes_.size();
  matcher_.add(added.samples.get(), added.options);
  recent_.emplace_back(added.thumbnail, voxel_size_);
  const bool improves = added.options.color_role == ColorRole::leading &&
                        added.options.color_scale > Limits::kLeastColorScale &&
                        !added.options.dynamic_scene;
  const double travel = nodes_.empty() ? 0 : nodes_.back().travel;
  if (const std::optional<Step>& step = added.step) {
    nodes_.push_back({nodes_.back().part, nodes_.back().chain,
                      travel + apart(step->motion, {}, keyframe), improves, step->is_loose});
    poses_.push_back(poses_.back() * step->motion);
    link_step(keyframe, step->motion);
  } else {
    nodes_.push_back({keyframe, keyframe, travel + 2 * Limits::kMapTravel, improves});
    poses_.push_back(added.origin);
    ++parts_;
  }
  retire();
  if (const std::optional<Sighting>& sighting = added.sighting) {
    link(matcher_.edge(kLoadedMap, keyframe, sighting->camera_to_world, sighting->information));
    follow(edges_.back());
  }
  if (unwitnessed_join_ && keyframe == unwitnessed_join_->to + Limits::kLoopWitnesses) retry_join();
  const std::optional<Edge> foreseen = link_neighbours(keyframe, Limits::kPairs, !improves);
  if (foreseen && !added.sighting) follow(*foreseen);
  std::optional<Edge> link_back = foreseen;
  if (const bool is_held = foreseen || added.sighting; !is_held || parts_ > 1) {
    if (const std::optional<Edge> loop = link_lookalike(is_held)) follow(link_back.emplace(*loop));
  }
  if (is_strained_ && nodes_.size() >= next_solution_) solve();
  Update update = update_from(std::exchange(has_moved_all_, false) ? 0 : keyframe);
  if (link_back && is_loop(link_back->from, keyframe) && is_loop(last_return_, keyframe)) {
    update.returns_to = link_back->from;
    last_return_ = keyframe;
  }
  return update;
}

void KeyframeGraph::retire() {
  for (std::size_t oldest = nodes_.size() - recent_.size(); is_loop(oldest, nodes_.size() - 1);
       ++oldest) {
    if (nodes_[oldest].is_repeat) {
      matcher_.forget(oldest);
    } else {
      appearances_.add(oldest, std::move(recent_.front()));
      positions_.add(poses_[oldest], oldest);
    }
    recent_.pop_front();
  }
  // The cells follow the scene's depth.
  if (std::has_single_bit(nodes_.size())) index_positions();
}

void KeyframeGraph::index_positions() {
  double depths = 0;
  for (std::size_t i = 0; i < nodes_.size(); ++i) depths += matcher_.depth(i);
  positions_ = PositionIndex(Limits::kPairReach * depths / static_cast<double>(nodes_.size()));
  for (std::size_t i = 0; i + recent_.size() < nodes_.size(); ++i) {
    if (!nodes_[i].is_repeat) positions_.add(poses_[i], i);
  }
}

std::vector<std::size_t> KeyframeGraph::near(const Pose& pose, std::size_t keyframe) const {
  std::vector<std::size_t> found =
      positions_.near(pose, Limits::kPairReach * matcher_.depth(keyframe));
  for (std::size_t i = nodes_.size() - recent_.size(); i < nodes_.size(); ++i) found.push_back(i);
  return found;
}

void KeyframeGraph::link(const Edge& edge) {
  if (edge.from != kLoadedMap) {
    nodes_[edge.from].edges.push_back(edges_.size());
    nodes_[edge.to].edges.push_back(edges_.size());
  }
  edges_.push_back(edge);
}

Information KeyframeGraph::step_information(std::size_t keyframe,
                                            const std::optional<Match>& found) const {
  Information information = even_information(
      nodes_[keyframe].has_loose_step ? Limits::kCoastedOdometry : Limits::kLeastOdometry,
      matcher_.depth(keyframe));
  // The tracker met the same surfaces, and so was as sure of each direction.
  for (std::size_t i = 0; found && i < information.size(); ++i)
    information[i] += Limits::kOdometryWeight * found->edge.information[i];
  return information;
}

void KeyframeGraph::link_step(std::size_t keyframe, const Pose& motion) {
  const auto found = matcher_.match_nearby(keyframe - 1, keyframe, motion);
  if (found) usual_.observe(found->forth);
  if (found && nodes_[keyframe].improves_on_tracker) link(found->edge);
  link({keyframe - 1, keyframe, motion, step_information(keyframe, found)});
}

void KeyframeGraph::realign(std::size_t keyframe) {
  for (const std::size_t number : nodes_[keyframe].edges) {
    Edge& edge = edges_[number];
    if (edge.to != keyframe) continue;
    const auto found = matcher_.match_nearby(edge.from, keyframe, edge.measured);
    if (!found) continue;
    if (edge.tolerance > 0) {
      edge = found->edge;
    } else {
      edge.information = step_information(keyframe, found);
    }
  }
}

std::optional<Edge> KeyframeGraph::link_neighbours(std::size_t keyframe, std::size_t count,
                                                   bool loops_only) {
  // Of each span of age, which doubles, the nearest. The oldest tell most of the drift.
  std::vector<std::pair<double, std::size_t>> nearest(64, {Limits::kPairReach, keyframe});
  for (const std::size_t other : near(poses_[keyframe], keyframe)) {
    if (other + 1 >= keyframe || part(other) != part(keyframe) ||
        (loops_only && !is_loop(other, keyframe)))
      continue;
    auto& best = nearest[std::bit_width(keyframe - other)];
    best = std::min(best, {apart(poses_[other], poses_[keyframe], keyframe), other});
  }
  std::optional<Edge> loop;
  for (auto span = nearest.rbegin(); span != nearest.rend() && count > 0; ++span) {
    const std::size_t other = span->second;
    if (other == keyframe) continue;
    --count;
    const auto found =
        matcher_.match_nearby(other, keyframe, poses_[other].inverse() * poses_[keyframe]);
    if (!found) continue;
    link(found->edge);
    if (!is_loop(other, keyframe) || found->forth.coasts) continue;
    if (!loop) loop = found->edge;
    // Nothing hangs on the newest keyframe yet.
    if (keyframe + 1 == nodes_.size() &&
        apart(found->edge.measured, {}, keyframe) < Limits::kRepeatReach) {
      nodes_[keyframe].is_repeat = true;
      break;
    }
  }
  return loop;
}

void KeyframeGraph::follow(const Edge& loop) {
  const bool is_sighting = loop.from == kLoadedMap;
  const Pose claimed = is_sighting ? loop.measured : poses_[loop.from] * loop.measured;
  std::size_t staying = is_sighting ? kLoadedMap : part(loop.from);
  std::size_t moving = part(loop.to);
  if (moving == staying) {
    is_strained_ = is_strained_ || apart(claimed, poses_[loop.to], loop.to) > Limits::kStrain;
    poses_[loop.to] = claimed;
    return;
  }
  Pose correction = claimed * poses_[loop.to].inverse();
  // The world is the loaded map's, or else that of the part which began first.
  if (moving == kLoadedMap || (staying != kLoadedMap && moving < staying)) {
    std::swap(moving, staying);
    correction = correction.inverse();
  }
  if (std::ranges::find(nodes_, staying, &Node::part) != nodes_.end()) --parts_;
  for (std::size_t keyframe = moving; keyframe < nodes_.size(); ++keyframe) {
    if (part(keyframe) != moving) continue;
    poses_[keyframe] = correction * poses_[keyframe];
    nodes_[keyframe].part = staying;
  }
  index_positions();
  has_moved_all_ = true;
}

void KeyframeGraph::solve() {
  // Repeats hang on the keyframes that stay, in submaps that are not linked with each other. Else
  // every further lap would add to the fill of the factorisation.
  upheld_.clear();
  std::ranges::copy_if(edges_, std::back_inserter(upheld_), [&](const Edge& edge) {
    return edge.from == kLoadedMap || !nodes_[edge.from].is_repeat || !nodes_[edge.to].is_repeat ||
           edge.from / Limits::kSubmapKeyframes == edge.to / Limits::kSubmapKeyframes;
  });
  const std::vector<double> weights = optimise(poses_, upheld_);
  std::erase_if(upheld_, [&](const Edge& edge) { return weights[&edge - upheld_.data()] < 0.25; });
  index_positions();
  next_solution_ = nodes_.size() + std::max(Limits::kLeastSolutionGap,
                                            nodes_.size() / Limits::kSolutionsPerDoubling);
  is_strained_ = false;
  has_moved_all_ = true;
}

void KeyframeGraph::drop_sightings(const std::function<bool(std::size_t)>& is_wrong) {
  const auto is_dropped = [&](const Edge& edge) {
    return edge.from == kLoadedMap && is_wrong(edge.to);
  };
  if (std::ranges::none_of(edges_, is_dropped)) return;
  for (Node& node : nodes_) node.edges.clear();
  for (const Edge& edge : std::exchange(edges_, {})) {
    if (!is_dropped(edge)) link(edge);
  }
  const std::vector<std::size_t> parts = connected_parts(nodes_.size(), edges_);
  for (std::size_t keyframe = 0; keyframe < nodes_.size(); ++keyframe)
    nodes_[keyframe].part = parts[keyframe];
}

KeyframeGraph::Update KeyframeGraph::refine() {
  if (nodes_.empty()) return {};
  retry_join();
  for (const std::size_t keyframe : matcher_.revise_noise()) realign(keyframe);
  solve();
  const std::size_t known = edges_.size();
  for (std::size_t keyframe = 0; keyframe < nodes_.size(); ++keyframe) {
    const bool has_loop = std::ranges::any_of(nodes_[keyframe].edges, [&](std::size_t number) {
      return edges_[number].to == keyframe && is_loop(edges_[number].from, keyframe);
    });
    if (!has_loop) link_neighbours(keyframe, 1, true);
  }
  if (edges_.size() > known) solve();
  return update_from(0);
}

std::vector<std::pair<std::size_t, std::size_t>> KeyframeGraph::loops() const {
  std::vector<std::pair<std::size_t, std::size_t>> kept;
  for (const Edge& edge : upheld_) {
    if (edge.from != kLoadedMap && edge.tolerance > 0 && is_loop(edge.from, edge.to))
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
