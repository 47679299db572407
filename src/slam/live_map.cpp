#include "slam/live_map.hpp"

#include <cmath>

#include "slam/thresholds.hpp"

namespace voxweld::slam {

LiveMap::LiveMap(const Target& target, FrameStore& store, const PathEstimator& estimator,
                 bool has_thread)
    : target_(target),
      store_(store),
      estimator_(estimator),
      shown_part_(estimator.main_part()),
      most_tasks_(has_thread ? FrameStore::kBacklog : 0),
      worker_(has_thread ? 1 : 0) {}

LiveMap::~LiveMap() {
  // Each holds a ticket, behind which the volume's readers wait.
  for (const auto& task : tasks_) task.wait();
}

template <class Work>
void LiveMap::submit(Work work) {
  tasks_.push_back(
      worker_.submit([this, own = std::move(work), ticket = target_.mutex.take_ticket()]() mutable {
        target_.mutex.lock(ticket);
        const std::lock_guard lock(target_.mutex, std::adopt_lock);
        if (failure_) std::rethrow_exception(failure_);
        try {
          own();
        } catch (...) {
          failure_ = std::current_exception();
          throw;
        }
      }));
}

std::optional<Pose> LiveMap::add_latest(const HeldFrame& latest) {
  // Two parts have no world in common, so one goes before the other comes.
  const std::size_t part = estimator_.main_part();
  const bool starts_over = std::exchange(shown_part_, part) != part;
  if (starts_over) fused_poses_.clear();
  fused_poses_.resize(estimator_.frames().size());
  is_queued_.resize(fused_poses_.size());
  const std::optional<Move> addition = plan(fused_poses_.size() - 1);

  find_misplaced();
  std::optional<Move> correction;
  std::future<HeldFrame> earlier;
  if (!misplaced_.empty()) {
    const std::size_t number = misplaced_.top().second;
    earlier = store_.fetch(number);
    correction = plan(number);
    is_queued_[number] = false;
    misplaced_.pop();
  }
  submit([this, starts_over, addition, latest, correction, fetched = std::move(earlier),
          has_odometry = estimator_.has_odometry()]() mutable {
    if (starts_over) target_.map.erase(kEverywhere);
    if (addition) carry_out(*addition, latest.frame, has_odometry);
    if (correction) carry_out(*correction, fetched.get().frame, has_odometry);
  });
  for (; tasks_.size() > most_tasks_; tasks_.pop_front()) tasks_.front().get();
  return fused_poses_.back();
}

void LiveMap::find_misplaced() {
  for (std::size_t i = 0; i < std::min(Limits::kExaminedFrames, fused_poses_.size()); ++i) {
    examined_ = (examined_ == 0 ? fused_poses_.size() : examined_) - 1;
    const std::optional<Pose> pose =
        is_queued_[examined_] ? std::nullopt : estimator_.main_pose(examined_);
    if (!pose) continue;
    const std::optional<Pose>& fused = fused_poses_[examined_];
    const float depth = estimator_.depth_at(examined_);
    const double metres =
        fused ? depth * separation(to_affine(*fused), to_affine(*pose), depth) : INFINITY;
    if (metres < Limits::kMisplacedVoxels * target_.map.grid().voxel_size) continue;
    misplaced_.emplace(metres, examined_);
    is_queued_[examined_] = true;
  }
}

std::optional<LiveMap::Move> LiveMap::plan(std::size_t number) {
  const std::optional<Pose> pose = estimator_.main_pose(number);
  if (!pose) return std::nullopt;
  return Move{estimator_.frames()[number].mask.unpacked(),
              std::exchange(fused_poses_[number], pose), *pose};
}

void LiveMap::carry_out(const Move& move, const CheckedFrame& frame, bool has_odometry) {
  // Adding comes first, so that the blocks that both poses touch are not freed in between.
  fuser_.add(target_, {frame, move.to}, move.mask, Change::add, has_odometry);
  if (move.from) fuser_.remove(target_, {frame, *move.from}, move.mask);
}

}  // namespace voxweld::slam
