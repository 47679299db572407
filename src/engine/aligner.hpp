// The stages of tracking: the frame's pyramid, the map's, and their alignment.
#pragma once

#include "engine/align_job.hpp"
#include "engine/fuser.hpp"
#include "render/views.hpp"

namespace voxweld {

/// Sets up cameras for raycasting, with their tiles' ranges.
template <class Executor>
class RayBounder {
 public:
  RayBounder(Executor& executor, const Grid& grid) : executor_(executor), grid_(grid) {}

  /// The camera is valid until the next call.
  RayCamera bound(const BlockMap& map, const Pinhole& camera, int width, int height,
                  const Affine3d& world_from_camera, float max_depth) {
    const RayCamera view{
        map,       GridPose::from(world_from_camera, grid_),
        camera,    tiles_.get(executor_, ceil_div(width, kTileSide), ceil_div(height, kTileSide)),
        max_depth, static_cast<float>(grid_.truncation / grid_.voxel_size)};
    executor_.zero(view.tiles.data, static_cast<std::size_t>(view.tiles.cols) * view.tiles.rows);
    executor_.for_each(BoundRays{static_cast<std::uint32_t>(map.count), view});
    return view;
  }

 private:
  Executor& executor_;
  Grid grid_;
  ScratchImage<TileRange> tiles_;
};

template <class Executor>
class Aligner {
 public:
  Aligner(Executor& executor, Fuser<Executor>& fuser, RayBounder<Executor>& bounder,
          const Grid& grid)
      : executor_(executor),
        fuser_(fuser),
        bounder_(bounder),
        reading_counts_(executor.template allocate<Word64>(1)),
        report_(executor.template mailbox<AlignReport>()) {
    job_.grid = grid;
    job_.reading_counts = reading_counts_.data();
    job_.placed = fuser.placed_frame();
    job_.report = report_.data();
  }

  void load(const CheckedFrame& capture) {
    const int factor = shrink_factor(capture.depth);
    job_.frame = frame_memory_.get(executor_, capture, factor);
    job_.view = view_memory_.get(executor_, capture, factor);
    max_depth_ = 1.1F * capture.max_depth;
    factor_ = factor;
    executor_.aside([&] {
      const auto [images, ingest] = fuser_.take_in(capture, 0);
      job_.images = images;
      executor_.sum(over_cells(executor_, images.readings, ingest), job_.reading_counts);
      executor_.end_stage("ingest");
    });
    frame_pyramid_due_ = true;
  }

  [[nodiscard]] const Images& images() const { return job_.images; }

  /// Starts an alignment. report() holds its result once the executor has waited.
  void align(const BlockMap& map, const Affine3d& guess, Policy policy) {
    render(map, job_.view.levels[0], guess);
    executor_.end_stage("raycast");
    if (std::exchange(frame_pyramid_due_, false)) {
      executor_.aside([&] {
        const Image<Sample>& finest = job_.frame.levels[0].samples;
        executor_.for_each(over(finest, SampleFrame(job_.images, factor_, finest)));
      });
      executor_.rejoin();
      executor_.for_each(Both(coarser_samples(job_.frame), coarser_samples(job_.view)));
      executor_.for_each(Both(surfels(job_.frame), surfels(job_.view)));
    } else {
      executor_.for_each(coarser_samples(job_.view));
      executor_.for_each(surfels(job_.view));
    }
    executor_.end_stage("pyramids");
    job_.guess = guess;
    job_.policy = policy;
    executor_.align(job_);
    executor_.end_stage("align");
  }

  [[nodiscard]] const AlignReport& report() const { return *report_.data(); }

  Thumbnail frame_thumbnail() { return download(job_.frame.levels[kLevels - 1]); }

  Thumbnail map_thumbnail(const BlockMap& map, const Affine3d& world_from_camera) {
    render(map, job_.view.levels[kLevels - 1], world_from_camera);
    return download(job_.view.levels[kLevels - 1]);
  }

 private:
  /// Level 0 has about one pixel for each voxel in view; more only cost time.
  static int shrink_factor(const ImageView& depth) {
    constexpr int kMaxPixels = 30000;
    int factor = 1;
    while ((depth.width / factor) * (depth.height / factor) > kMaxPixels) ++factor;
    return factor;
  }

  class PyramidMemory {
   public:
    Pyramid get(Executor& executor, const CheckedFrame& capture, int factor) {
      Pyramid pyramid{};
      for (int i = 0; i < kLevels; ++i, factor *= 2) {
        const int width = greater(capture.depth.width / factor, 1);
        const int height = greater(capture.depth.height / factor, 1);
        pyramid.levels[i] = {capture.camera.shrunk(factor),
                             samples_[i].get(executor, width, height),
                             surfels_[i].get(executor, width, height)};
      }
      return pyramid;
    }

   private:
    std::array<ScratchImage<Sample>, kLevels> samples_;
    std::array<ScratchImage<Surfel>, kLevels> surfels_;
  };

  template <class T, class Job>
  [[nodiscard]] auto over(const Image<T>& image, const Job& job) const {
    return executor_.in_lanes(image.cols, image.rows, job);
  }

  /// Both come straight from level 0, so that they need not wait for each other.
  [[nodiscard]] auto coarser_samples(const Pyramid& pyramid) const {
    static_assert(kLevels == 3);
    const auto shrink = [&](int level) {
      const Level& finest = pyramid.levels[0];
      const Image<Sample>& target = pyramid.levels[level].samples;
      return over(target, Shrink<Sample>(finest.samples, finest.camera, 1 << level, target));
    };
    return Both(shrink(1), shrink(2));
  }

  [[nodiscard]] auto surfels(const Pyramid& pyramid) const {
    const auto make = [&](int level) {
      return over(pyramid.levels[level].surfels, MakeSurfels{pyramid.levels[level]});
    };
    return Both(make(0), Both(make(1), make(2)));
  }

  void render(const BlockMap& map, const Level& level, const Affine3d& world_from_camera) {
    const Image<Sample>& samples = level.samples;
    const RayCamera view = bounder_.bound(map, level.camera, samples.cols, samples.rows,
                                          world_from_camera, max_depth_);
    executor_.cast_rays(SampleMap{view, samples, job_.images.colors.data != nullptr});
  }

  Thumbnail download(const Level& level) {
    Thumbnail thumbnail{level.camera, level.samples.cols, level.samples.rows, {}};
    thumbnail.samples.resize(static_cast<std::size_t>(thumbnail.width) * thumbnail.height);
    executor_.download(thumbnail.samples.data(), level.samples.data, thumbnail.samples.size());
    return thumbnail;
  }

  Executor& executor_;
  Fuser<Executor>& fuser_;
  RayBounder<Executor>& bounder_;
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
