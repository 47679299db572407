// The stages of tracking: the frame's pyramid, the map's, and their alignment.
#pragma once

#include <utility>

#include "frame/intake.hpp"
#include "frame/pyramid_builder.hpp"
#include "frame/unskew.hpp"
#include "render/renderer.hpp"
#include "tracking/align_job.hpp"
#include "tracking/motion_mask.hpp"
#include "tracking/thumbnail.hpp"

namespace voxweld {

/// Copies a dense image's samples.
struct CopySamples {
  std::uint32_t count;
  const Sample* from;
  Sample* to;

  VOXWELD_INLINE void operator()(std::uint32_t index) const { to[index] = from[index]; }
};

/// Holds one frame, and aligns it with any map of its executor.
template <Executor E>
class Aligner {
 public:
  /// Each alignment leaves the frame in `placed` if it needs no second look.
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

  /// Finds room for the frame, which load() must be given next.
  void expect(const CheckedFrame& frame) {
    if (counts_due_) take_reading_counts();
    factor_ = shrink_factor(frame.depth);
    job_.frame = frame_memory_.get(executor_, frame, factor_);
    job_.view = view_memory_.get(executor_, frame, factor_);
    job_.frame.shading.share = job_.view.shading.share = Thresholds::kShadingWhileStill;
    max_depth_ = Thresholds::kViewRange * frame.max_depth;
    has_color_ = !frame.color.empty();
    has_view_ = false;
  }

  /// Starts the raycast of the next align(), which must have the same map and guess.
  void view(VoxelMap<E>& map, const Affine3d& guess) {
    render(map, job_.view.levels[0], guess);
    executor_.end_stage("raycast");
    has_view_ = true;
  }

  /// Starts to ingest the frame.
  void load(const CheckedFrame& frame, const Skew& skew) {
    executor_.aside([&] {
      const IngestingFrame ingest = intake_.take(executor_, frame);
      job_.images = ingest.images;
      executor_.sum(over_cells(executor_, job_.images.readings, ingest.depth), job_.reading_counts);
      ingest.start_color(executor_);
      if (!skew.empty()) unskew(skew);
      executor_.end_stage("ingest");
    });
    frame_pyramid_due_ = counts_due_ = true;
  }

  [[nodiscard]] const Images& images() const { return job_.images; }

  /// Starts an alignment. report() holds its result once the executor has waited. The frame's
  /// first alignment reports its reading counts, and later ones 0.
  void align(VoxelMap<E>& map, const Affine3d& guess, AlignOptions options) {
    if (!has_view_) view(map, guess);
    has_view_ = false;
    if (std::exchange(frame_pyramid_due_, false)) {
      sample_frame();
      executor_.for_each(Both(coarser_samples(executor_, job_.frame, job_.frame),
                              coarser_samples(executor_, job_.view, job_.frame)));
      executor_.for_each(Both(finish_frame(), all_surfels(executor_, job_.view)));
    } else {
      executor_.for_each(coarser_samples(executor_, job_.view, job_.frame));
      executor_.for_each(all_surfels(executor_, job_.view));
    }
    executor_.end_stage("pyramids");
    job_.guess = guess;
    job_.options = options;
    job_.grid = map.grid;
    runner_.run(job_);
    counts_due_ = false;
    executor_.end_stage("align");
  }

  [[nodiscard]] const AlignReport& report() const { return *report_.data(); }

  Thumbnail frame_thumbnail() {
    if (std::exchange(frame_pyramid_due_, false)) {
      sample_frame();
      executor_.for_each(coarser_samples(executor_, job_.frame, job_.frame));
      executor_.for_each(finish_frame());
    }
    executor_.wait();
    Thumbnail thumbnail = blank_image(kLevels - 1);
    std::copy_n(frame_samples_.data(), thumbnail.samples.size(), thumbnail.samples.begin());
    return thumbnail;
  }

  Thumbnail frame_samples() {
    const Level& finest = job_.frame.levels[0];
    const auto count = static_cast<std::size_t>(finest.samples.cols) * finest.samples.rows;
    if (count > finest_samples_.size()) finest_samples_ = executor_.template mailbox<Sample>(count);
    Sample* const samples = finest_samples_.data();
    executor_.download(samples, finest.samples.data, count);
    return {finest.camera, finest.samples.cols, finest.samples.rows, {samples, samples + count}};
  }

  [[nodiscard]] int thumbnail_factor() const { return factor_ << (kLevels - 1); }

  Thumbnail map_thumbnail(VoxelMap<E>& map, const Affine3d& world_from_camera) {
    render(map, job_.view.levels[kLevels - 1], world_from_camera);
    Thumbnail thumbnail = blank_image(kLevels - 1);
    executor_.download(thumbnail.samples.data(), job_.view.levels[kLevels - 1].samples.data,
                       thumbnail.samples.size());
    return thumbnail;
  }

  /// Waits for the frame, and gives its reading counts if no alignment has reported them.
  Word64 take_reading_counts() {
    Word64 counts = 0;
    executor_.rejoin();
    executor_.download(&counts, reading_counts_.data(), 1);
    executor_.zero(reading_counts_.data(), 1);
    executor_.wait();
    counts_due_ = false;
    return counts;
  }

  /// The next alignment samples the frame again.
  void mask(const MotionMask& moving) {
    const Image<DepthInterval> cells = mask_.get(executor_, moving.width, moving.height());
    const Image<Reading>& readings = job_.images.readings;
    executor_.aside([&] {
      executor_.upload(cells.data, moving.cells.data(), moving.cells.size());
      executor_.for_each(OverPixels(readings.cols / kCellSide, readings.rows,
                                    ApplyMask{readings, cells, moving.cell_side}));
    });
    job_.frame.shading.share = job_.view.shading.share = Thresholds::kShadingAmidMotion;
    frame_pyramid_due_ = true;
  }

 private:
  static int shrink_factor(const ImageView& depth) {
    int factor = 1;
    while ((depth.width / factor) * (depth.height / factor) > Thresholds::kMaxPixels) ++factor;
    return factor;
  }

  void unskew(const Skew& skew) {
    const Images from = job_.images;
    Images& to = job_.images;
    const auto over_cells_of = [](const Image<std::int32_t>& image, const auto& job) {
      return OverPixels(ceil_div(image.cols, kCellSide), ceil_div(image.rows, kCellSide), job);
    };
    to.readings = straight_readings_.get(executor_, from.readings.cols, from.readings.rows);
    executor_.for_each(over_cells_of(to.readings, Unskew<true>{from, skew, to.readings}));
    if (from.colors.data == nullptr) return;
    to.colors = straight_colors_.get(executor_, from.colors.cols, from.colors.rows);
    executor_.for_each(over_cells_of(to.colors, Unskew<false>{from, skew, to.colors}));
  }

  void sample_frame() {
    executor_.aside([&] {
      const Image<Sample>& finest = job_.frame.levels[0].samples;
      executor_.for_each(over_pixels(executor_, finest, SampleFrame(job_.images, factor_, finest)));
    });
    executor_.rejoin();
  }

  /// The thumbnail goes to the host with the surfels, since fetching it later would cost a wait.
  auto finish_frame() {
    const Image<Sample>& coarsest = job_.frame.levels[kLevels - 1].samples;
    const auto count = static_cast<std::uint32_t>(coarsest.cols * coarsest.rows);
    if (count > frame_samples_.size()) frame_samples_ = executor_.template mailbox<Sample>(count);
    return Both(CopySamples{count, coarsest.data, frame_samples_.data()},
                all_surfels(executor_, job_.frame));
  }

  void render(VoxelMap<E>& map, const Level& level, const Affine3d& world_from_camera) {
    renderer_.sample(map, level, world_from_camera, max_depth_, has_color_);
  }

  [[nodiscard]] Thumbnail blank_image(int number) const {
    const Level& level = job_.frame.levels[number];
    const auto count = static_cast<std::size_t>(level.samples.cols) * level.samples.rows;
    return {level.camera, level.samples.cols, level.samples.rows, std::vector<Sample>(count)};
  }

  E& executor_;
  Renderer<E>& renderer_;
  AlignRunner<E> runner_;
  FrameIntake<E> intake_;
  Array<Word64> reading_counts_;
  Array<AlignReport> report_;
  /// Of its thumbnail and of its finest level, where the host can read them.
  Array<Sample> frame_samples_;
  Array<Sample> finest_samples_;
  ScratchImage<DepthInterval> mask_;
  ScratchImage<Reading> straight_readings_;
  ScratchImage<PackedColor> straight_colors_;
  PyramidMemory frame_memory_;
  PyramidMemory view_memory_;
  AlignJob job_{};
  float max_depth_ = 0;
  int factor_ = 1;
  bool has_color_ = false;
  bool has_view_ = false;
  bool frame_pyramid_due_ = false;
  bool counts_due_ = false;
};

}  // namespace voxweld
