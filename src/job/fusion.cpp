#include "job/fusion.hpp"

#include <new>
#include <stdexcept>
#include <utility>

#include "io/message.hpp"
#include "job/live_view.hpp"
#include "job/recorder.hpp"
#include "job/stopwatch.hpp"
#include "slam/two_pass.hpp"

namespace voxweld::job {
namespace {

/// Notes why, if the work runs out of memory.
template <class Work>
void within_memory(FusionLog& log, Work work) {
  try {
    work();
  } catch (const OutOfMemory& error) {
    log.out_of_memory = error.message();
  } catch (const std::bad_alloc& error) {
    log.out_of_memory = message_of(error);
  }
}

template <class Work>
auto in_the_engine(FusionLog& log, Work work) {
  const Stopwatch clock;
  auto result = work();
  log.engine_seconds += clock.seconds();
  return result;
}

/// Passes each good frame to `take`, which returns whether it found a pose.
template <class Take>
void read_frames(io::FrameSource& source, Recorder& recorder, Observer& observer, Take take) {
  within_memory(recorder.log(), [&] {
    std::size_t taken = 0;
    std::size_t lost = 0;
    observer.on_progress(0, source.length(), 0);
    while (!observer.interrupted()) {
      std::vector<FrameProblem> problems;
      const std::optional<ScanFrame> frame = source.next(problems);
      for (const FrameProblem& problem : problems) recorder.note(problem);
      if (!frame) return;
      const std::size_t skipped = recorder.log().skipped;
      try {
        lost += take(*frame) ? 0 : 1;
      } catch (const std::invalid_argument& refusal) {
        recorder.note({frame->position, frame->name, message_of(refusal)});
      }
      taken += recorder.log().skipped == skipped ? 1 : 0;
      observer.on_progress(taken + recorder.log().skipped, source.length(), lost);
    }
    recorder.log().interrupted = true;
  });
}

Pose pose_of(const ScanFrame& frame, const FusionPlan& plan) {
  if (!frame.camera_to_world) throw std::invalid_argument("it has no pose");
  return plan.volume_from_source * *frame.camera_to_world;
}

/// Shows the first pass.
class PassViewer {
 public:
  PassViewer(const TwoPass& passes, LiveView* view)
      : passes_(passes), view_(view), part_(passes.main_part()) {}

  void show(const ScanFrame& frame, std::size_t number, TrackStatus status) {
    if (view_ == nullptr) return;
    const bool starts_over = std::exchange(part_, passes_.main_part()) != passes_.main_part();
    if (starts_over) view_->start_over();
    const std::optional<Pose> pose = passes_.pose(number);
    view_->show(frame, pose || status == TrackStatus::no_depth ? status : TrackStatus::lost, pose);
    if (std::exchange(loops_, passes_.loops().size()) == passes_.loops().size() && !starts_over)
      return;
    LiveView::Path path;
    for (std::size_t i = 0; i <= number; ++i) path.push_back(passes_.pose(i));
    view_->correct(std::move(path), passes_.loops());
  }

 private:
  const TwoPass& passes_;
  LiveView* view_;
  std::size_t part_;
  std::size_t loops_ = 0;
};

/// Fuses the frames that the first pass took, which are at those positions.
class SecondPass {
 public:
  SecondPass(TwoPass& passes, std::vector<std::size_t> positions, Volume& volume,
             const FusionPlan& plan, Recorder& recorder)
      : passes_(passes),
        path_(*in_the_engine(recorder.log(), [&] { return &passes.close_loops(); })),
        positions_(std::move(positions)),
        volume_(volume),
        plan_(plan),
        recorder_(recorder),
        log_(recorder.log()) {}

  void run(io::FrameSource& source, Observer& observer) {
    for (const auto& [earlier, later] : path_.loops) {
      if (later < positions_.size())
        log_.loops.emplace_back(positions_[earlier], positions_[later]);
    }
    observer.on_progress(0, positions_.size(), 0);
    // An interrupt that ended the first pass asks for the model of what was read by then. A live
    // camera's frames cannot be had again.
    const bool goes_on = log_.interrupted || source.dropped_frames();
    std::optional<ScanFrame> frame;
    for (std::size_t number = 0; number < positions_.size(); ++number) {
      if (!goes_on && observer.interrupted()) {
        log_.interrupted = true;
        return;
      }
      std::vector<FrameProblem> noted_already;
      while (!frame || frame->position < positions_[number]) {
        frame = source.next(noted_already);
        if (!frame) break;
      }
      if (frame && frame->position == positions_[number]) {
        fuse(number, *frame);
      } else {
        recorder_.note({positions_[number], fmt::format("frame {}", positions_[number]),
                        "it could not be read a second time"});
      }
      observer.on_progress(number + 1, positions_.size(), log_.lost);
    }
  }

 private:
  void fuse(std::size_t number, const ScanFrame& frame) {
    TrackResult result = path_.frames[number];
    if (result.camera_to_world) {
      Segment* const segment =
          path_.segments[number] > 0 ? &segment_of(path_.segments[number]) : nullptr;
      const Stopwatch clock;
      passes_.fuse(number, frame.frame, segment != nullptr ? *segment->volume : volume_,
                   {.carve = plan_.carve});
      log_.engine_seconds += clock.seconds();
      if (plan_.texture) {
        (segment != nullptr ? segment->keyframes : log_.keyframes.value())
            .add(frame.frame, *result.camera_to_world);
      }
      if (segment != nullptr) {
        segment->path.push_back({frame.position, frame.timestamp, result.camera_to_world});
        result.status = TrackStatus::lost;
        result.camera_to_world.reset();
      }
    }
    recorder_.record(frame, result);
  }

  Segment& segment_of(std::size_t number) {
    if (!log_.segments.contains(number)) {
      const auto volume = std::make_shared<Volume>(slam::options_for_segment(volume_.options()));
      log_.segments.emplace(number, Segment{{}, volume, Keyframes(*volume)});
    }
    return log_.segments.at(number);
  }

  TwoPass& passes_;
  const slam::Path& path_;
  std::vector<std::size_t> positions_;
  Volume& volume_;
  const FusionPlan& plan_;
  Recorder& recorder_;
  FusionLog& log_;
};

}  // namespace

FusionLog fuse_frames(io::FrameSource& source, Volume& volume, const FusionPlan& plan,
                      Observer& observer) {
  Recorder recorder(plan, observer, volume.block_count() > 0);
  Keyframes keyframes(volume);
  std::optional<Scanner> scanner;
  if (plan.track) scanner.emplace(volume, ScannerOptions{.carve = plan.carve});
  read_frames(source, recorder, observer, [&](const ScanFrame& frame) {
    const TrackResult result = in_the_engine(recorder.log(), [&] {
      if (scanner) return scanner->track(frame.frame);
      const Pose pose = pose_of(frame, plan);
      return TrackResult{.status = TrackStatus::tracked,
                         .camera_to_world = pose,
                         .fusion = io::fuse_into(volume, frame.frame, pose, {.carve = plan.carve})};
    });
    recorder.record(frame, result);
    if (result.status == TrackStatus::started) keyframes = Keyframes(volume);
    if (plan.view != nullptr) {
      if (result.status == TrackStatus::started) plan.view->start_over();
      plan.view->show(frame, result.status, result.camera_to_world);
    }
    if (plan.texture && result.camera_to_world) keyframes.add(frame.frame, *result.camera_to_world);
    return result.camera_to_world.has_value();
  });
  FusionLog log = std::move(recorder).finish();
  log.keyframes = keyframes;
  if (!plan.upright) return log;
  within_memory(log, [&] { log.path_from_volume = find_upright(volume, plan.up); });
  for (io::PathEntry& entry : log.path) {
    if (entry.camera_to_world)
      entry.camera_to_world = log.path_from_volume * *entry.camera_to_world;
  }
  return log;
}

FusionLog fuse_in_two_passes(io::FrameSource& source, Volume& volume, const FusionPlan& plan,
                             Observer& observer) {
  Recorder recorder(plan, observer, false);
  recorder.log().keyframes.emplace(volume);
  std::function<Pose(const Volume&)> choose_world;
  if (plan.upright)
    choose_world = [&](const Volume& sketch) { return find_upright(sketch, plan.up); };
  within_memory(recorder.log(), [&] {
    TwoPass passes(volume, choose_world);
    PassViewer viewer(passes, plan.view);
    std::vector<std::size_t> positions;
    read_frames(source, recorder, observer, [&](const ScanFrame& frame) {
      const TrackStatus status = in_the_engine(recorder.log(), [&] {
        return passes.track(frame.frame, frame.pixels,
                            plan.refine ? std::optional(pose_of(frame, plan)) : std::nullopt);
      });
      viewer.show(frame, positions.size(), status);
      positions.push_back(frame.position);
      return status != TrackStatus::lost && status != TrackStatus::no_depth;
    });
    source.rewind();
    SecondPass(passes, std::move(positions), volume, plan, recorder).run(source, observer);
  });
  std::erase_if(recorder.log().segments,
                [](const auto& numbered) { return numbered.second.path.empty(); });
  return std::move(recorder).finish();
}

}  // namespace voxweld::job
