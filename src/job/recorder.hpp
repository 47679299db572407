#pragma once

#include "job/fusion.hpp"

namespace voxweld::job {

/// Writes a FusionLog as the frames come. With a strict plan it throws at the first fault.
class Recorder {
 public:
  /// `resumes` says that the frames go into a map that holds others.
  Recorder(const FusionPlan& plan, Observer& observer, bool resumes)
      : plan_(plan), observer_(observer), resumes_(resumes) {}

  /// For a frame that the engine has taken.
  void record(const ScanFrame& frame, const TrackResult& result);
  /// Also tells the observer.
  void note(const FrameProblem& problem);

  [[nodiscard]] FusionLog& log() { return log_; }
  FusionLog finish() &&;

 private:
  /// The tracker has begun the map anew, so the frames so far are no part of it.
  void give_up_start();
  void skip_empty(const ScanFrame& frame, const FusionResult& readings);
  void keep(const FrameProblem& problem);

  FusionPlan plan_;
  Observer& observer_;
  bool resumes_;
  FusionLog log_;
  bool is_lost_ = false;
  std::vector<Pose> tracked_;
  std::vector<Pose> reference_;
};

}  // namespace voxweld::job
