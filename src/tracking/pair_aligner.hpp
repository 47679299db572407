// Aligns two frames with each other, without a map.
#pragma once

#include "frame/pyramid_builder.hpp"
#include "fusion/placed_frame.hpp"
#include "tracking/align_job.hpp"
#include "tracking/thumbnail.hpp"

namespace voxweld {

template <Executor E>
class PairAligner {
 public:
  explicit PairAligner(E& executor)
      : executor_(executor),
        runner_(executor),
        unused_counts_(executor.template allocate<Word64>(1)),
        unused_frame_(executor.template allocate<PlacedFrame>(1)),
        report_(executor.template mailbox<AlignReport>()) {}

  /// Builds one of the two pyramids from its finest samples, which are pageable, and so are done
  /// with on return.
  void load(int slot, const Thumbnail& finest) {
    const bool has_color =
        std::ranges::any_of(finest.samples, [](const Sample& own) { return own.intensity >= 0; });
    Pyramid& pyramid = pyramids_.at(slot);
    pyramid =
        memory_.at(slot).get(executor_, finest.camera, finest.width, finest.height, 1, has_color);
    pyramid.shading.share = Thresholds::kShadingInPairs;
    executor_.upload(pyramid.levels[0].samples.data, finest.samples.data(), finest.samples.size());
    executor_.for_each(coarser_samples(executor_, pyramid, pyramid));
    executor_.for_each(all_surfels(executor_, pyramid));
  }

  /// Aligns that slot's frame with the other's. The fit's pose is the correction to the guess.
  const AlignReport& align(int slot, const Affine3d& other_from_own, const AlignOptions& options) {
    AlignJob job{};
    job.frame = pyramids_.at(slot);
    job.view = pyramids_.at(1 - slot);
    job.guess = Affine3d::identity();
    job.start = other_from_own.as<float>();
    job.options = options;
    job.grid = {1, 1};
    job.reading_counts = unused_counts_.data();
    job.placed = unused_frame_.data();
    job.report = report_.data();
    runner_.run(job);
    executor_.wait();
    return *report_.data();
  }

 private:
  E& executor_;
  AlignRunner<E> runner_;
  Array<Word64> unused_counts_;
  Array<PlacedFrame> unused_frame_;
  Array<AlignReport> report_;
  std::array<PyramidMemory, 2> memory_;
  std::array<Pyramid, 2> pyramids_{};
};

}  // namespace voxweld
