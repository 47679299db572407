#include "engine/odometry.hpp"

#include <cmath>

namespace voxweld::engine {

Odometry::Odometry(Device& device, Map& map, Change change, Losses losses)
    : map_(map),
      change_(change),
      losses_(losses),
      tracker_(device.make_tracker()),
      places_(static_cast<float>(map.grid().voxel_size)),
      search_(*tracker_, map, places_),
      history_(static_cast<float>(map.grid().voxel_size)) {}

TrackedFrame Odometry::track(const CheckedFrame& frame, const std::optional<Pose>& hint,
                             const Skew& skew) {
  if (map_.block_count() == 0) forget_path();
  if (std::exchange(revision_, map_.revision()) != revision_) {
    places_.clear();
    history_.start.reset();
  }
  MotionPrior& prior = history_.prior;
  if (history_.clock.is_gap(frame.timestamp) && prior.fresh()) {
    search_.suggest(prior.last());
    prior.expire();
  }
  Attempt attempt{hint, history_.options_for(frame)};
  const bool is_first = map_.block_count() == 0;
  std::optional<Pose> guess;
  if (!is_first && (hint || prior.fresh())) guess = hint ? *hint : prior.predict();
  tracker_->load_frame(frame, skew, &map_, guess);
  if (is_first) return start(attempt);
  if (!guess) return recover(attempt, Thresholds::kLostAlignments);
  if (auto tracked = follow(attempt, *guess)) return std::move(*tracked);
  return recover(attempt, 1);
}

void Odometry::forget_path() {
  const History past = std::exchange(history_, History(static_cast<float>(map_.grid().voxel_size)));
  // The next segment is the same camera's, and the evidence takes dozens of frames to gather.
  if (losses_ == Losses::kept) history_.registration = past.registration;
  motion_ = {};
  places_.clear();
  search_.reset();
}

TrackedFrame Odometry::start(Attempt& attempt) {
  attempt.fit = tracker_->align(map_, attempt.hint.value_or(Pose()), attempt.options).fit;
  if (!attempt.fit.has_depth()) return reject(attempt, TrackStatus::no_depth);
  history_.start.emplace();
  return fuse(attempt, attempt.fit, TrackStatus::started);
}

std::optional<TrackedFrame> Odometry::follow(Attempt& attempt, const Pose& guess) {
  Fit& fit = attempt.fit;
  if (motion_.last_share() > 0) {
    mask(attempt,
         motion_.foresee({to_affine(guess), thumbnail_of(attempt)}, tracker_->thumbnail_factor()));
  }
  // After a miss, or much coasting, the prior no longer vouches for a fit by itself.
  const bool vouched =
      history_.lost_frames == 0 && (attempt.hint || history_.guess_error.may_coast());
  fit = (vouched ? tracker_->align_and_fuse(map_, guess, attempt.options, change_)
                 : tracker_->align(map_, guess, attempt.options))
            .fit;
  if (vouched && fit.needs_no_second_look()) return accept(attempt, fit, status_of(fit));
  if (!fit.has_depth()) return reject(attempt, TrackStatus::no_depth);

  // A sensor may be so much noisier than the first guess that no frame would ever fit.
  if (!history_.noise.is_known() && !fit.confident() && fit.may_be_noise()) {
    NoiseEstimate trial = history_.noise;
    trial.observe(fit);
    attempt.options.noise = trial.model();
    fit = tracker_->align(map_, to_pose(fit.world_from_camera), attempt.options).fit;
  }
  // From a wrong pose, still things would seem to have moved.
  if (fit.occluder_share > Thresholds::kFewOccluders && fit.sound_but_for_occluders() &&
      mask(attempt, find_motion(attempt, fit.world_from_camera))) {
    fit = tracker_->align(map_, to_pose(fit.world_from_camera), attempt.options).fit;
  }
  // A map of a few frames shows little of a surface that they saw at a slant.
  const bool suits_sparse_map =
      history_.start && fit.meets_all_that_shows() && allows(attempt, fit);
  if (vouched && (fit.confident() || suits_sparse_map) && !is_doubtful(attempt, fit))
    return fuse(attempt, fit, status_of(fit));
  if (const auto found = search_.nearby(context_of(attempt), fit, guess)) {
    return fuse(attempt, *found, status_of(*found));
  }
  return std::nullopt;
}

MotionFinder::Finding Odometry::find_motion(Attempt& attempt, const Affine3d& pose) {
  return motion_.find({pose, thumbnail_of(attempt)}, tracker_->thumbnail_factor(),
                      attempt.options.noise,
                      places_.nearest(pose, mean_depth(thumbnail_of(attempt)), 1));
}

bool Odometry::mask(Attempt& attempt, MotionFinder::Finding found) {
  const float share = found.mask.share;
  if (share <= attempt.motion.mask.share ||
      share > motion_.last_share() + Thresholds::kMostNewMotion) {
    return false;
  }
  found.mask.include(attempt.motion.mask);
  tracker_->mask_frame(found.mask);
  attempt.motion = std::move(found);
  attempt.options.position_prior = history_.guess_error.position_prior(share);
  return true;
}

TrackedFrame Odometry::recover(Attempt& attempt, int alignments) {
  const Search::Context context = context_of(attempt);
  const Thumbnail& frame = thumbnail_of(attempt);
  if (surface_pixels(frame) <
      Thresholds::kMinUsableShare * static_cast<float>(frame.samples.size())) {
    return reject(attempt, TrackStatus::no_depth);
  }
  if (const auto fit = search_.anywhere(context, history_.prior.last(), alignments)) {
    return fuse(attempt, *fit, TrackStatus::relocalized);
  }
  if (!began_poorly(attempt)) return reject(attempt, TrackStatus::lost);
  map_.erase(kEverywhere);
  forget_path();
  attempt.options = {history_.noise.model()};
  return start(attempt);
}

bool Odometry::began_poorly(Attempt& attempt) const {
  const std::optional<Start>& start = history_.start;
  return losses_ == Losses::dropped && start && attempt.motion.mask.empty() &&
         start->is_poor(history_.lost_frames + 1, area_of(thumbnail_of(attempt))) &&
         tracker_->align(map_, history_.prior.last(), attempt.options).fit.has_depth();
}

const Thumbnail& Odometry::thumbnail_of(Attempt& attempt) const {
  if (!attempt.thumbnail) attempt.thumbnail = tracker_->frame_thumbnail();
  return *attempt.thumbnail;
}

Search::Context Odometry::context_of(Attempt& attempt) const {
  Thumbnail still = thumbnail_of(attempt);
  for (std::size_t i = 0; i < attempt.motion.grace.size(); ++i) {
    if (attempt.motion.grace[i] > 0) still.samples[i].depth = 0;
  }
  const float depth = mean_depth(still);
  return {attempt.options, std::move(still), depth, history_.usual,
          [this, &attempt](const Fit& fit) { return allows(attempt, fit); }};
}

bool Odometry::allows(const Attempt& attempt, const Fit& fit) const {
  if (attempt.hint) return history_.hints.allows(*attempt.hint, fit);
  if (is_doubtful(attempt, fit)) return false;
  if (!fit.coasts) return true;
  // Where the view has largely changed, and the guess was poor in the directions that show, it is
  // poor in the free one too.
  const double error =
      separation(to_affine(history_.prior.predict()), fit.world_from_camera, fit.depth);
  return history_.guess_error.may_coast() &&
         (fit.overlap_share > Thresholds::Confident::kOverlap || error < Thresholds::kSteadyGuess);
}

bool Odometry::is_doubtful(const Attempt& attempt, const Fit& fit) const {
  if (losses_ == Losses::dropped || attempt.hint) return false;
  // Any corner fits any other, once all that differs is taken for movement.
  const bool hides_much =
      attempt.motion.mask.share > motion_.last_share() + Thresholds::kLittleHidden;
  return history_.lost_frames > 0 ? hides_much || !history_.usual.is_like(fit)
                                  : hides_much && fit.degenerate;
}

TrackStatus Odometry::status_of(const Fit& fit) const {
  if (fit.degenerate) return TrackStatus::degenerate;
  return history_.lost_frames > 0 ? TrackStatus::relocalized : TrackStatus::tracked;
}

TrackedFrame Odometry::fuse(Attempt& attempt, const Fit& fit, TrackStatus status) {
  tracker_->fuse(map_, fit.world_from_camera, change_);
  return accept(attempt, fit, status);
}

TrackedFrame Odometry::accept(Attempt& attempt, const Fit& fit, TrackStatus status) {
  const Pose pose = to_pose(fit.world_from_camera);
  const bool had_motion = !attempt.motion.mask.empty();
  motion_.observe(had_motion ? find_motion(attempt, fit.world_from_camera)
                             : MotionFinder::Finding{});
  if (history_.fused_frames % Thresholds::kKeyframeInterval == 0) {
    const Keyframe keyframe{fit.world_from_camera, thumbnail_of(attempt)};
    if (history_.start) history_.start->observe(area_of(keyframe.image));
    had_motion ? places_.pass_over() : places_.add(keyframe, attempt.options.noise, fit.depth);
    motion_.remember(keyframe);
  }
  history_.observe(fit, pose, attempt.hint, status != TrackStatus::relocalized,
                   attempt.motion.mask.share);
  search_.reset();
  revision_ = map_.revision();
  return {{status, pose, fit.inlier_share, fit.residual, tracker_->readings(),
           attempt.motion.mask.share},
          attempt.motion.mask,
          fit.coasts};
}

TrackedFrame Odometry::reject(const Attempt& attempt, TrackStatus status) {
  history_.prior.miss();
  history_.lost_frames += status == TrackStatus::lost ? 1 : 0;
  if (!history_.prior.fresh()) motion_.observe({});
  return {
      {status, std::nullopt, attempt.fit.inlier_share, attempt.fit.residual, tracker_->readings()},
      {}};
}

}  // namespace voxweld::engine
