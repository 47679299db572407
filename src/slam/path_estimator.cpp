#include "slam/path_estimator.hpp"

#include <algorithm>
#include <stdexcept>

#include "map/voxels_check.hpp"
#include "slam/thresholds.hpp"

namespace voxweld::slam {

PathEstimator::PathEstimator(engine::Device& device, const VolumeOptions& options,
                             engine::Map* loaded, bool is_live)
    : grid_{options.voxel_size, *options.truncation},
      has_loaded_map_(loaded != nullptr),
      front_end_(
          device, {grid_, options.initial_blocks, options.max_memory}, loaded,
          [this](NewKeyframe keyframe) { submit(std::move(keyframe)); },
          is_live && options.device != "cpu"),
      graph_(std::make_unique<KeyframeGraph>(
          *engine::open_device(options.device,
                               is_live ? (options.threads + 3) / 4 : options.threads),
          static_cast<float>(options.voxel_size))),
      main_part_(has_loaded_map_ ? kLoadedMap : 0),
      // On a CPU, both have every core if they take turns.
      worker_(is_live || options.device != "cpu" ? 1 : 0) {}

void PathEstimator::check_odometry(const std::optional<Pose>& odometry) const {
  if (odometry) check_position(*odometry, grid_);
  if (frames().empty() || odometry.has_value() == has_odometry_) return;
  throw std::invalid_argument(has_odometry_ ? "odometry is missing, but the first frame had it"
                                            : "odometry is given, but the first frame had none");
}

void PathEstimator::track(const HeldFrame& held, const std::optional<Pose>& odometry) {
  has_odometry_ = odometry.has_value();
  front_end_.track(held, odometry);
  while (!pending_.empty() && pending_.front().due_frame <= frames().size()) adopt();
  choose_main_part();
}

void PathEstimator::submit(NewKeyframe keyframe) {
  placements_.push_back({keyframe.origin, placements_.size()});
  pending_.push_back({frames().size() + Limits::kGraphLag, keyframe.step, keyframe.sighting, {}});
  place_pending(pending_.size() - 1);
  pending_.back().update = worker_.submit([this, own = std::move(keyframe)] {
    std::unique_ptr<KeyframeGraph> graph = std::move(graph_);
    KeyframeGraph::Update update = graph ? graph->add(own) : KeyframeGraph::Update();
    graph_ = std::move(graph);
    return update;
  });
}

void PathEstimator::adopt() {
  std::future<KeyframeGraph::Update> answer = std::move(pending_.front().update);
  pending_.pop_front();
  const auto [first, placements, returns_to] = answer.get();
  if (const auto& keyframes = front_end_.keyframes(); returns_to)
    returns_.emplace_back(keyframes[*returns_to].frame,
                          keyframes[first + placements.size() - 1].frame);
  std::ranges::copy(placements, placements_.begin() + static_cast<std::ptrdiff_t>(first));
  for (std::size_t i = 0; i < pending_.size(); ++i) place_pending(i);
  if (first > 0) return;
  sizes_.clear();
  counted_ = 0;
}

void PathEstimator::place_pending(std::size_t index) {
  const Pending& pending = pending_[index];
  const std::size_t keyframe = placements_.size() - pending_.size() + index;
  if (pending.sighting) {
    placements_[keyframe] = {pending.sighting->camera_to_world, kLoadedMap};
  } else if (pending.step) {
    const Placement& before = placements_[keyframe - 1];
    placements_[keyframe] = {before.pose * pending.step->motion, before.part};
  }
}

void PathEstimator::choose_main_part() {
  const auto& keyframes = front_end_.keyframes();
  if (has_loaded_map_ || keyframes.empty()) return;
  for (; counted_ + 1 < keyframes.size(); ++counted_)
    sizes_[placements_[counted_].part] += keyframes[counted_].followers;
  const std::size_t growing = placements_.back().part;
  sizes_.try_emplace(growing, 0);
  main_part_ = std::ranges::max_element(sizes_, {}, [&](const auto& part) {
                 return part.second + (part.first == growing ? keyframes.back().followers : 0);
               })->first;
}

std::optional<Pose> PathEstimator::main_pose(std::size_t number) const {
  const FrameRecord& frame = frames()[number];
  if (!frame.result.camera_to_world || placements_[frame.keyframe].part != main_part_)
    return std::nullopt;
  return pose_in_part(number);
}

Pose PathEstimator::pose_in_part(std::size_t number) const {
  const auto& keyframes = front_end_.keyframes();
  const auto result_of = [&](std::size_t keyframe) -> const TrackResult& {
    return frames()[keyframes[keyframe].frame].result;
  };
  const auto by_way_of = [&](std::size_t keyframe) {
    return placements_[keyframe].pose * result_of(keyframe).camera_to_world->inverse() *
           *frames()[number].result.camera_to_world;
  };
  const std::size_t before = frames()[number].keyframe;
  const std::size_t after = before + 1;
  if (number == keyframes[before].frame) return placements_[before].pose;
  if (after == keyframes.size() || result_of(after).status == TrackStatus::started ||
      placements_[after].part != placements_[before].part) {
    return by_way_of(before);
  }
  // It goes with the keyframes on either side of it, by how near it is to each.
  const double share = static_cast<double>(number - keyframes[before].frame) /
                       static_cast<double>(keyframes[after].frame - keyframes[before].frame);
  return partway(by_way_of(before), by_way_of(after), share);
}

std::map<std::size_t, std::size_t> PathEstimator::number_segments() const {
  std::map<std::size_t, std::size_t> sizes;
  for (std::size_t keyframe = 0; keyframe < placements_.size(); ++keyframe)
    sizes[placements_[keyframe].part] += front_end_.keyframes()[keyframe].followers;
  std::vector<std::pair<std::size_t, std::size_t>> parts(sizes.begin(), sizes.end());
  std::ranges::stable_sort(parts, std::greater(), [](const auto& part) { return part.second; });
  std::map<std::size_t, std::size_t> segments{{main_part_, 0}};
  for (const auto& [part, size] : parts) {
    if (size >= Limits::kLeastSegmentFrames) segments.emplace(part, segments.size());
  }
  return segments;
}

const Path& PathEstimator::finish() {
  if (path_) return *path_;
  front_end_.finish();
  while (!pending_.empty()) adopt();
  Path path;
  if (const std::unique_ptr<KeyframeGraph> graph = std::move(graph_)) {
    graph->drop_sightings(
        [&](std::size_t keyframe) { return !front_end_.was_sighted_rightly(keyframe); });
    placements_ = graph->refine().placements;
    for (const auto& [earlier, later] : graph->loops()) {
      path.loops.emplace_back(front_end_.keyframes()[earlier].frame,
                              front_end_.keyframes()[later].frame);
    }
  }
  choose_main_part();
  const std::map<std::size_t, std::size_t> segments = number_segments();
  std::vector<bool> has_begun(segments.size());
  has_begun[0] = has_loaded_map_;
  for (const FrameRecord& frame : frames()) {
    TrackResult& result = path.frames.emplace_back(frame.result);
    path.segments.push_back(0);
    if (!result.camera_to_world) continue;
    const auto segment = segments.find(placements_[frame.keyframe].part);
    if (segment == segments.end()) {
      result.status = TrackStatus::lost;
      result.camera_to_world.reset();
      continue;
    }
    if (result.status == TrackStatus::started && has_begun[segment->second])
      result.status = TrackStatus::relocalized;
    has_begun[segment->second] = true;
    result.camera_to_world = pose_in_part(path.frames.size() - 1);
    path.segments.back() = segment->second;
  }
  std::erase_if(path.loops,
                [&](const auto& loop) { return !path.frames[loop.second].camera_to_world; });
  return path_.emplace(std::move(path));
}

}  // namespace voxweld::slam
