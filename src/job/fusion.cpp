#include "job/fusion.hpp"

#include <new>
#include <stdexcept>
#include <utility>

#include "io/message.hpp"
#include "job/stopwatch.hpp"
#include "voxweld/scanner.hpp"

namespace voxweld::job {
namespace {

// With fewer, the alignment hides most of the error.
constexpr std::size_t kLeastPosesCompared = 3;
// The tracker takes no place in a loaded map until so many frames have shown it before.
constexpr std::size_t kFramesToResume = 2;

class Fusion {
 public:
  Fusion(Volume& volume, const FusionPlan& plan, Observer& observer)
      : volume_(volume), plan_(plan), observer_(observer), resumes_(volume.block_count() > 0) {
    if (plan.track) scanner_.emplace(volume, ScannerOptions{.carve = plan.carve});
  }

  FusionLog run(io::FrameSource& source) && {
    try {
      feed(source);
    } catch (const OutOfMemory& error) {
      log_.out_of_memory = error.message();
    } catch (const std::bad_alloc& error) {
      log_.out_of_memory = message_of(error);
    }
    if (tracked_.size() >= kLeastPosesCompared) {
      log_.trajectory_error = io::absolute_trajectory_error(tracked_, reference_);
    }
    return std::move(log_);
  }

 private:
  void feed(io::FrameSource& source) {
    observer_.on_progress(0, source.length(), 0);
    while (!observer_.interrupted()) {
      std::vector<FrameProblem> problems;
      const std::optional<ScanFrame> frame = source.next(problems);
      for (const FrameProblem& problem : problems) note(problem);
      if (!frame) return;
      try {
        record(*frame, fuse(*frame));
      } catch (const std::invalid_argument& refusal) {
        note({frame->position, frame->name, message_of(refusal)});
      }
      observer_.on_progress(log_.path.size(), source.length(), log_.lost);
    }
    log_.interrupted = true;
  }

  TrackResult fuse(const ScanFrame& frame) {
    const Stopwatch clock;
    TrackResult result;
    if (scanner_) {
      result = scanner_->track(frame.frame);
    } else {
      if (!frame.camera_to_world) throw std::invalid_argument("it has no pose");
      result.camera_to_world = frame.camera_to_world;
      result.fusion =
          volume_.integrate(frame.frame, *frame.camera_to_world, {.carve = plan_.carve});
    }
    log_.engine_seconds += clock.seconds();
    return result;
  }

  void record(const ScanFrame& frame, const TrackResult& result) {
    log_.readings.readings += result.fusion.readings;
    log_.readings.dropped += result.fusion.dropped;
    if (!scanner_ && result.fusion.readings == result.fusion.dropped) {
      return skip_empty(frame, result.fusion);
    }
    if (scanner_) {
      if (result.status == TrackStatus::started && log_.fused > 0) give_up_start();
      log_.fits.push_back({frame.position, result.status, result.inlier_share, result.residual,
                           result.moving_share});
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
    if (scanner_ && frame.camera_to_world) {
      tracked_.push_back(*result.camera_to_world);
      reference_.push_back(*frame.camera_to_world);
    }
  }

  /// The tracker has begun the map anew, so the frames so far are no part of it.
  void give_up_start() {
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

  void skip_empty(const ScanFrame& frame, const FusionResult& readings) {
    if (readings.readings == 0) return note({frame.position, frame.name, "it has no reading"});
    // A wrong scale does this to every frame, so judge_fusion() tells of them all at once.
    ++log_.out_of_range;
    keep({frame.position, frame.name, "it has no reading in the depth range"});
  }

  void note(const FrameProblem& problem) {
    keep(problem);
    observer_.on_problem(problem);
  }

  void keep(const FrameProblem& problem) {
    if (plan_.strict) throw Error(compose("{}: {}", problem.name, problem.cause));
    log_.problems.push_back(problem);
    if (!problem.skipped) return;
    ++log_.skipped;
    log_.path.push_back({.position = problem.position});
  }

  Volume& volume_;
  FusionPlan plan_;
  Observer& observer_;
  bool resumes_;
  std::optional<Scanner> scanner_;
  FusionLog log_;
  bool is_lost_ = false;
  std::vector<Pose> tracked_;
  std::vector<Pose> reference_;
};

}  // namespace

FusionLog fuse_frames(io::FrameSource& source, Volume& volume, const FusionPlan& plan,
                      Observer& observer) {
  return Fusion(volume, plan, observer).run(source);
}

}  // namespace voxweld::job
