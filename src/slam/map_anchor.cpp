#include "slam/map_anchor.hpp"

#include "slam/thresholds.hpp"

namespace voxweld::slam {

MapAnchor::MapAnchor(engine::Tracker& tracker, engine::Map& map)
    : tracker_(tracker),
      map_(map),
      places_(static_cast<float>(map.grid().voxel_size)),
      search_(tracker, map, places_) {}

void MapAnchor::begin_segment(std::size_t keyframe) {
  votes_[keyframe] = {};
  map_from_tracked_.reset();
  search_.reset();
}

std::optional<Sighting> MapAnchor::look(const Pose& tracked, const AlignOptions& options,
                                        double travel, bool is_keyframe) {
  std::optional<Sighting> sighting;
  const bool is_fresh = map_from_tracked_ && travel <= travel_ + Limits::kMapTravel;
  if (map_from_tracked_ && is_keyframe)
    sighting = settle(*map_from_tracked_ * tracked, options, is_fresh);
  if (!sighting && !is_fresh) sighting = search(tracked, options, travel);
  if (sighting) {
    map_from_tracked_ = sighting->camera_to_world * tracked.inverse();
    travel_ = travel;
    search_.reset();
  }
  return sighting;
}

std::optional<Sighting> MapAnchor::settle(const Pose& guess, const AlignOptions& options,
                                          bool has_say) {
  const auto [fit, information] = engine::settle(tracker_, map_, guess, options);
  const double shift = separation(fit.world_from_camera, to_affine(guess), fit.depth);
  if (has_say) votes_.rbegin()->second.add(fit, shift);
  if (!engine::has_settled(fit) || !holds_near_path(fit) || shift > Limits::kMostCorrection)
    return std::nullopt;
  return Sighting{to_pose(fit.world_from_camera), information};
}

std::optional<Sighting> MapAnchor::search(const Pose& tracked, const AlignOptions& options,
                                          double travel) {
  const Pose guess = map_from_tracked_.value_or(Pose()) * tracked;
  const auto could_be_drift = [&](const Fit& fit) {
    return !map_from_tracked_ ||
           separation(fit.world_from_camera, to_affine(guess), fit.depth) <
               Limits::kMostCorrection + Limits::kMostDrift * (travel - travel_);
  };
  const Thumbnail thumbnail = tracker_.frame_thumbnail();
  // Another day's light and furniture need not fit as well as this scan's frames usually do.
  const auto fit = search_.anywhere({options, thumbnail, mean_depth(thumbnail), {}, could_be_drift},
                                    guess, map_from_tracked_ ? 1 : Thresholds::kLostAlignments);
  return fit ? settle(to_pose(fit->world_from_camera), options, true) : std::nullopt;
}

}  // namespace voxweld::slam
