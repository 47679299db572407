#include "engine/odometry.hpp"

namespace voxweld::engine {

Odometry::Odometry(Device& device, Map& map, Change change)
    : map_(map), change_(change), tracker_(device.make_tracker()), search_(*tracker_, map) {}

TrackResult Odometry::track(const CheckedFrame& frame, const std::optional<Pose>& hint) {
  const bool map_is_empty = map_.block_count() == 0;
  if (map_is_empty) history_ = {};
  const MotionPrior& prior = history_.prior;
  const bool has_prior = hint || prior.fresh();
  const Pose guess = hint ? *hint : prior.predict();
  const AlignOptions options{history_.registration.role(frame), history_.movement.seen()};

  tracker_->load_frame(frame);
  const Alignment first = has_prior ? tracker_->align_and_fuse(map_, guess, options, change_)
                                    : tracker_->align(map_, guess, options);
  if (has_prior && first.fit.confident()) {
    return accept(first.fit, first.readings, status_of(first.fit));
  }
  if (!first.fit.has_depth()) return reject(first, TrackStatus::no_depth);

  const auto fuse = [&](const Fit& fit, TrackStatus status) {
    tracker_->fuse(map_, fit.world_from_camera, change_);
    return accept(fit, first.readings, status);
  };
  if (map_is_empty) return fuse(first.fit, TrackStatus::started);
  if (has_prior) {
    if (const auto fit = search_.nearby(first.fit, options, {guess, prior.last()})) {
      return fuse(*fit, status_of(*fit));
    }
  }
  if (const auto fit = search_.anywhere(prior.last(), options)) {
    return fuse(*fit, TrackStatus::relocalized);
  }
  return reject(first, TrackStatus::lost);
}

TrackStatus Odometry::status_of(const Fit& fit) const {
  if (fit.degenerate) return TrackStatus::degenerate;
  return history_.lost ? TrackStatus::relocalized : TrackStatus::tracked;
}

TrackResult Odometry::accept(const Fit& fit, const FusionResult& readings, TrackStatus status) {
  const Pose pose = to_pose(fit.world_from_camera);
  history_.prior.observe(pose, history_.prior.fresh() && status != TrackStatus::relocalized);
  history_.registration.observe(fit);
  history_.movement.observe(fit);
  history_.lost = false;
  return {status, pose, fit.inlier_share, fit.residual, readings};
}

TrackResult Odometry::reject(const Alignment& first, TrackStatus status) {
  history_.prior.miss();
  history_.lost |= status == TrackStatus::lost;
  return {status, std::nullopt, first.fit.inlier_share, first.fit.residual, first.readings};
}

}  // namespace voxweld::engine
