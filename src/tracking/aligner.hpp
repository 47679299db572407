// The stages of tracking: the frame's pyramid, the map's, and their alignment.
#pragma once

#include <utility>

#include "frame/intake.hpp"
#include "frame/pyramid_builder.hpp"
#include "render/renderer.hpp"
#include "tracking/align_job.hpp"
#include "tracking/thumbnail.hpp"

namespace voxweld {

/// Holds one frame, and aligns it with any map of its executor.
template <Executor E>
class Aligner {
 public:
  /// Each alignment leaves the frame in `placed` if it fits with confidence.
  Aligner(E& executor, Renderer<E>& renderer, PlacedFrame* placed)
      : executor_(executor),
        renderer_(renderer),
        runner_(executor),
        reading_counts_(executor.template allocate<Word64>(1)),
        report_(executor.template mailbox<AlignReport>()) {
    job_.reading_counts = reading_counts_.data();
    job_.placed = placed;
    job_.report = report_.data();
  }

  /// Starts to ingest the frame. The next call must be load() or align().
  void load(const CheckedFrame& frame) {
    if (std::exchange(frame_pyramid_due_, false)) discard_frame();
    factor_ = shrink_factor(frame.depth);
    job_.frame = frame_memory_.get(executor_, frame, factor_);
    job_.view = view_memory_.get(executor_, frame, factor_);
    max_depth_ = Thresholds::kViewRange * frame.max_depth;
    executor_.aside([&] {
      const auto [images, ingest] = intake_.take(executor_, frame);
      job_.images = images;
      executor_.sum(over_cells(executor_, images.readings, ingest), job_.reading_counts);
      executor_.end_stage("ingest");
    });
    frame_pyramid_due_ = true;
  }

  [[nodiscard]] const Images& images() const { return job_.images; }

  /// Starts an alignment. report() holds its result once the executor has waited. The frame's
  /// first alignment reports its reading counts, and later ones 0.
  void align(VoxelMap<E>& map, const Affine3d& guess, AlignOptions options) {
    render(map, job_.view.levels[0], guess);
    executor_.end_stage("raycast");
    if (std::exchange(frame_pyramid_due_, false)) {
      executor_.aside([&] {
        const Image<Sample>& finest = job_.frame.levels[0].samples;
        executor_.for_each(
            over_pixels(executor_, finest, SampleFrame(job_.images, factor_, finest)));
      });
      executor_.rejoin();
      executor_.for_each(
          Both(coarser_samples(executor_, job_.frame), coarser_samples(executor_, job_.view)));
      executor_.for_each(
          Both(all_surfels(executor_, job_.frame), all_surfels(executor_, job_.view)));
    } else {
      executor_.for_each(coarser_samples(executor_, job_.view));
      executor_.for_each(all_surfels(executor_, job_.view));
    }
    executor_.end_stage("pyramids");
    job_.guess = guess;
    job_.options = options;
    job_.grid = map.grid;
    runner_.run(job_);
    executor_.end_stage("align");
  }

  [[nodiscard]] const AlignReport& report() const { return *report_.data(); }

  Thumbnail frame_thumbnail() { return download(job_.frame.levels[kLevels - 1]); }

  Thumbnail map_thumbnail(VoxelMap<E>& map, const Affine3d& world_from_camera) {
    render(map, job_.view.levels[kLevels - 1], world_from_camera);
    return download(job_.view.levels[kLevels - 1]);
  }

  /// Waits until a frame that was never aligned is out of use, and forgets its counts.
  void discard_frame() {
    executor_.rejoin();
    executor_.zero(reading_counts_.data(), 1);
    executor_.wait();
  }

 private:
  static int shrink_factor(const ImageView& depth) {
    int factor = 1;
    while ((depth.width / factor) * (depth.height / factor) > Thresholds::kMaxPixels) ++factor;
    return factor;
  }

  void render(VoxelMap<E>& map, const Level& level, const Affine3d& world_from_camera) {
    renderer_.sample(map, level, world_from_camera, max_depth_, job_.images.colors.data != nullptr);
  }

  Thumbnail download(const Level& level) {
    Thumbnail thumbnail{level.camera, level.samples.cols, level.samples.rows, {}};
    thumbnail.samples.resize(static_cast<std::size_t>(thumbnail.width) * thumbnail.height);
    executor_.download(thumbnail.samples.data(), level.samples.data, thumbnail.samples.size());
    return thumbnail;
  }

  E& executor_;
  Renderer<E>& renderer_;
  AlignRunner<E> runner_;
  FrameIntake<E> intake_;
  Array<Word64> reading_counts_;
  Array<AlignReport> report_;
  PyramidMemory frame_memory_;
  PyramidMemory view_memory_;
  AlignJob job_{};
  float max_depth_ = 0;
  int factor_ = 1;
  bool frame_pyramid_due_ = false;
};

}  // namespace voxweld
