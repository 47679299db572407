#include "engine/places.hpp"

#include <algorithm>
#include <utility>

namespace voxweld::engine {

bool Places::has_one_near(const Affine3d& pose, float depth) const {
  // The newest is the likeliest.
  return std::any_of(places_.rbegin(), places_.rend(), [&](const Place& place) {
    return separation(place.keyframe.world_from_camera, pose, depth) < Thresholds::kPlaceSpacing;
  });
}

void Places::keep(const Keyframe& frame) {
  places_.push_back({frame, Signature(frame.image, voxel_size_)});
}

void Places::add(const Keyframe& frame, const DepthNoise& noise, float depth) {
  if (std::exchange(may_be_stale_, false)) {
    std::vector<std::size_t> near =
        nearest_first(frame.world_from_camera, depth, Thresholds::kWitnessPlaces);
    std::ranges::sort(near, std::greater());
    const float limit = Thresholds::Anywhere::kIntrusion * surface_pixels(frame.image);
    for (const std::size_t place : near) {
      const auto answers = occupancy_in(places_[place].keyframe, frame, noise);
      if (static_cast<float>(std::ranges::count(answers, Testimony::free)) < limit) continue;
      places_.erase(places_.begin() + static_cast<std::ptrdiff_t>(place));
    }
  }
  if (!has_one_near(frame.world_from_camera, depth)) keep(frame);
}

void Places::pass_over() {
  may_be_stale_ = true;
  missing_.reset();
}

void Places::clear() {
  places_.clear();
  missing_.reset();
}

void Places::render_missing(Tracker& tracker, Map& map, const Thumbnail& frame, const Pose& near,
                            float depth) {
  const auto differs = [&](const Place& place) {
    return place.keyframe.image.width != frame.width || place.keyframe.image.height != frame.height;
  };
  if (std::erase_if(places_, differs) > 0) missing_.reset();
  if (!missing_) {
    missing_.emplace();
    for (const Pose& pose : map.viewpoints().poses()) missing_->push_back(to_affine(pose));
    std::ranges::stable_sort(*missing_, std::greater(),
                             [&, from = to_affine(near)](const Affine3d& pose) {
                               return separation(pose, from, depth);
                             });
  }
  for (int rendered = 0; rendered < Thresholds::kRendersPerFrame && !missing_->empty();
       missing_->pop_back()) {
    const Affine3d& pose = missing_->back();
    if (has_one_near(pose, depth)) continue;
    keep({pose, tracker.map_thumbnail(map, to_pose(pose))});
    ++rendered;
  }
}

std::vector<std::size_t> Places::nearest_first(const Affine3d& pose, float depth,
                                               std::size_t count) const {
  std::vector<std::pair<double, std::size_t>> ranked;
  ranked.reserve(places_.size());
  for (const Place& place : places_) {
    ranked.emplace_back(separation(place.keyframe.world_from_camera, pose, depth), ranked.size());
  }
  count = std::min(count, ranked.size());
  std::ranges::partial_sort(ranked, ranked.begin() + static_cast<std::ptrdiff_t>(count));
  std::vector<std::size_t> numbers(count);
  for (std::size_t i = 0; i < count; ++i) numbers[i] = ranked[i].second;
  return numbers;
}

std::vector<Places::Candidate> Places::recognise(const Thumbnail& frame, const Pose& near,
                                                 float depth) {
  std::vector<std::size_t> chosen =
      nearest_first(to_affine(near), depth, Thresholds::kNearestPlaces);
  while (chosen.size() < std::min(places_.size(), Thresholds::kPlacesPerFrame)) {
    const std::size_t place = next_place_++ % places_.size();
    if (std::ranges::find(chosen, place) == chosen.end()) chosen.push_back(place);
  }
  const Signature signature(frame, voxel_size_);
  std::vector<Candidate> candidates;
  for (const std::size_t place : chosen) {
    const Likeness likeness = signature.compare(places_[place].signature);
    if (likeness.score < Thresholds::kLeastLikeness) continue;
    candidates.push_back(
        {place, likeness.score,
         to_pose(places_[place].keyframe.world_from_camera) * likeness.view_from_frame});
  }
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::score);
  return candidates;
}

Witnesses Places::nearest(const Affine3d& pose, float depth, std::size_t count) const {
  Witnesses witnesses;
  for (const std::size_t place : nearest_first(pose, depth, count))
    witnesses.push_back(&places_[place].keyframe);
  return witnesses;
}

float Places::intrusion(const Keyframe& frame, const DepthNoise& noise, float depth) const {
  std::vector<int> votes(frame.image.samples.size());
  for (const Keyframe* witness :
       nearest(frame.world_from_camera, depth, Thresholds::kWitnessPlaces)) {
    const auto answers = occupancy_in(*witness, frame, noise);
    for (std::size_t i = 0; i < votes.size(); ++i) {
      votes[i] += answers[i] == Testimony::free ? 1 : answers[i] == Testimony::occupied ? -1 : 0;
    }
  }
  const auto intruding = std::ranges::count_if(votes, [](int vote) { return vote > 0; });
  const auto surface = std::ranges::count_if(frame.image.samples,
                                             [](const Sample& sample) { return sample.depth > 0; });
  return static_cast<float>(intruding) / std::max(static_cast<float>(surface), 1.0F);
}

}  // namespace voxweld::engine
