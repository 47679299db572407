#include "cli/fusion.hpp"

#include <fmt/core.h>

#include <new>
#include <stdexcept>
#include <utility>

#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "voxweld/error.hpp"
#include "voxweld/scanner.hpp"

namespace voxweld::cli {
namespace {

// With fewer, the alignment hides most of the error.
constexpr std::size_t kLeastPosesCompared = 3;

class Fusion {
 public:
  Fusion(Volume& volume, const FusionPlan& plan,
         std::function<void(const FrameProblem&)> on_problem)
      : volume_(volume), plan_(plan), on_problem_(std::move(on_problem)) {
    if (plan.track) scanner_.emplace(volume, ScannerOptions{.carve = plan.carve});
  }

  FusionLog run(Scan& scan) && {
    try {
      feed(scan);
    } catch (const OutOfMemory& error) {
      log_.out_of_memory = error.what();
    } catch (const std::bad_alloc& error) {
      log_.out_of_memory = cause_of(error);
    }
    if (tracked_.size() >= kLeastPosesCompared) {
      log_.trajectory_error = io::absolute_trajectory_error(tracked_, reference_);
    }
    return std::move(log_);
  }

 private:
  void feed(Scan& scan) {
    ProgressBar progress(scan.info().selected_frames);
    std::size_t problems_noted = 0;
    while (!interrupted()) {
      const std::optional<ScanFrame> frame = scan.next();
      while (problems_noted < scan.problems().size()) note(scan.problems()[problems_noted++]);
      if (!frame) return;
      try {
        record(*frame, fuse(*frame));
      } catch (const std::invalid_argument& refusal) {
        if (plan_.strict) throw Error(fmt::format("{}: {}", frame->name, refusal.what()));
        note({frame->position, frame->name, refusal.what()});
      }
      progress.show(log_.frames() + log_.skipped, log_.lost);
    }
    log_.interrupted = true;
  }

  TrackResult fuse(const ScanFrame& frame) {
    const Stopwatch clock;
    TrackResult result;
    if (scanner_) {
      result = scanner_->track(frame.frame);
    } else {
      result.camera_to_world = frame.camera_to_world;
      result.fusion =
          volume_.integrate(frame.frame, frame.camera_to_world.value(), {.carve = plan_.carve});
    }
    log_.engine_seconds += clock.seconds();
    return result;
  }

  void record(const ScanFrame& frame, const TrackResult& result) {
    log_.readings.readings += result.fusion.readings;
    log_.readings.dropped += result.fusion.dropped;
    const bool was_lost = std::exchange(is_lost_, !result.camera_to_world);
    if (is_lost_) {
      if (!was_lost) log_.lost_stretches.push_back({.first = frame.position});
      log_.lost_stretches.back().last = frame.position;
      ++log_.lost_stretches.back().frames;
      ++log_.lost;
      return;
    }
    log_.path.push_back({frame.timestamp, *result.camera_to_world});
    if (result.status == TrackStatus::degenerate) ++log_.degenerate;
    if (result.status == TrackStatus::relocalized) ++log_.relocalized;
    if (scanner_ && frame.camera_to_world) {
      tracked_.push_back(*result.camera_to_world);
      reference_.push_back(*frame.camera_to_world);
    }
  }

  void note(const FrameProblem& problem) {
    log_.problems.push_back(problem);
    if (problem.skipped) ++log_.skipped;
    on_problem_(problem);
  }

  Volume& volume_;
  FusionPlan plan_;
  std::function<void(const FrameProblem&)> on_problem_;
  std::optional<Scanner> scanner_;
  FusionLog log_;
  bool is_lost_ = false;
  std::vector<Pose> tracked_;
  std::vector<Pose> reference_;
};

}  // namespace

FusionLog fuse_frames(Scan& scan, Volume& volume, const FusionPlan& plan,
                      const std::function<void(const FrameProblem&)>& on_problem) {
  return Fusion(volume, plan, on_problem).run(scan);
}

}  // namespace voxweld::cli
