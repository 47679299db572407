#include "job/recorder.hpp"

#include <algorithm>
#include <utility>

#include "io/eval/pairing.hpp"
#include "io/message.hpp"

namespace voxweld::job {
namespace {

// The tracker takes no place in a loaded map until so many frames have shown it before.
constexpr std::size_t kFramesToResume = 2;

}  // namespace

void Recorder::record(const ScanFrame& frame, const TrackResult& result) {
  log_.readings.readings += result.fusion.readings;
  log_.readings.dropped += result.fusion.dropped;
  if (!plan_.track && result.fusion.readings == result.fusion.dropped) {
    return skip_empty(frame, result.fusion);
  }
  if (plan_.track) {
    if (result.status == TrackStatus::started && log_.fused > 0) give_up_start();
    log_.fits.push_back(
        {frame.position, result.status, result.inlier_share, result.residual, result.moving_share});
  }
  log_.path.push_back({frame.position, frame.timestamp, result.camera_to_world});
  const bool was_lost = std::exchange(is_lost_, !result.camera_to_world);
  if (is_lost_) {
    if (resumes_ && log_.fused == 0 && log_.lost < kFramesToResume &&
        result.status == TrackStatus::lost) {
      ++log_.lost_to_resume;
    } else if (plan_.strict) {
      throw Error(compose("{}: {}", frame.name,
                          result.status == TrackStatus::no_depth
                              ? "it has too few readings in range to track"
                              : "the tracker lost the camera"));
    }
    if (!was_lost) log_.lost_stretches.push_back({.first = frame.position});
    log_.lost_stretches.back().last = frame.position;
    ++log_.lost_stretches.back().frames;
    ++log_.lost;
    return;
  }
  ++log_.fused;
  if (result.status == TrackStatus::degenerate) ++log_.degenerate;
  if (result.status == TrackStatus::relocalized) ++log_.relocalized;
  if (plan_.track && frame.camera_to_world) {
    tracked_.push_back(*result.camera_to_world);
    reference_.push_back(*frame.camera_to_world);
  }
}

void Recorder::give_up_start() {
  for (io::PathEntry& entry : log_.path) entry.camera_to_world.reset();
  for (FrameFit& fit : log_.fits) {
    if (fit.status != TrackStatus::no_depth) fit.status = TrackStatus::lost;
  }
  log_.lost += std::exchange(log_.fused, 0);
  log_.degenerate = log_.relocalized = 0;
  log_.lost_stretches = {{log_.fits.front().position, log_.fits.back().position, log_.lost}};
  tracked_.clear();
  reference_.clear();
}

void Recorder::skip_empty(const ScanFrame& frame, const FusionResult& readings) {
  if (readings.readings == 0) return note({frame.position, frame.name, "it has no reading"});
  // A wrong scale does this to every frame, so judge_fusion() tells of them all at once.
  ++log_.out_of_range;
  keep({frame.position, frame.name, "it has no reading in the depth range"});
}

void Recorder::note(const FrameProblem& problem) {
  keep(problem);
  observer_.on_problem(problem);
}

void Recorder::keep(const FrameProblem& problem) {
  if (plan_.strict) throw Error(compose("{}: {}", problem.name, problem.cause));
  log_.problems.push_back(problem);
  if (!problem.skipped) return;
  ++log_.skipped;
  log_.path.push_back({.position = problem.position});
}

FusionLog Recorder::finish() && {
  // With two passes, the skipped frames were noted first.
  std::ranges::stable_sort(log_.path, {}, &io::PathEntry::position);
  if (tracked_.size() >= eval::kLeastPairs) {
    log_.trajectory_error = io::absolute_trajectory_error(tracked_, reference_);
  }
  return std::move(log_);
}

}  // namespace voxweld::job
