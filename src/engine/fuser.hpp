// The stages of a fusion pass: ingest frames, request their blocks, update the voxels.
#pragma once

#include <array>

#include "engine/backend.hpp"
#include "engine/scratch.hpp"
#include "frame/ingest_color.hpp"
#include "fusion/update.hpp"
#include "map/block_store.hpp"

namespace voxweld {

/// A loop that may share an executor's request_blocks(). It has a task of its own, and meets each
/// block once, so it makes its requests directly.
struct RequestCarving {
  std::uint32_t count;
  BlockMap map;
  const PlacedFrame* frame;
  float truncation;

  template <class... Unused>
  VOXWELD_INLINE Word64 operator()(std::uint32_t block, Unused&... /*want*/) const {
    if (frame->images.readings.data != nullptr) {
      request_carving(map, *frame, static_cast<int>(block), truncation);
    }
    return 0;
  }
};

template <class Executor, class Job>
auto over_cells(const Executor& executor, const Image<Reading>& readings, const Job& job) {
  return executor.in_lanes(readings.cols / kCellSide, readings.rows / kCellSide, job);
}

template <class Executor>
class Fuser {
 public:
  Fuser(Executor& executor, BlockStore<Executor>& store, const Grid& grid)
      : executor_(executor),
        store_(store),
        grid_(grid),
        frames_(executor.template allocate<PlacedFrame>(kPassFrames)),
        tally_(executor.template mailbox<Tally>()) {}

  FusionResult fuse(std::span<const FrameAtPose> frames, Change change) {
    FusionResult total;
    while (!frames.empty()) {
      const auto pass = frames.first(change == Change::add_and_carve ? 1 : pass_size(frames));
      std::optional<FusionResult> counts;
      while (!counts) {
        request_posed(pass, change);
        counts = update(change);
      }
      total.readings += counts->readings;
      total.dropped += counts->dropped;
      frames = frames.subspan(pass.size());
    }
    return total;
  }

  /// A frame's images in the engine's form, and the stage that fills its depth.
  struct Intake {
    Images images;
    IngestDepth ingest;
  };

  /// Makes the capture's images readable by the executor, and starts to ingest its colour.
  Intake take_in(CheckedFrame capture, int number) {
    const auto padded = [](int size) { return ceil_div(size, kCellSide) * kCellSide; };
    Images images{{}, {}, capture.camera, capture.color_from_depth, capture.color_has_same_pixels};
    images.readings =
        readings_[number].get(executor_, padded(capture.depth.width), padded(capture.depth.height));
    executor_.fetch(capture, number);
    if (const ImageView& color = capture.color; !color.empty()) {
      images.colors = colors_[number].get(executor_, padded(color.width), color.height);
      images.colors.cols = color.width;
      executor_.for_each(executor_.in_lanes(ceil_div(color.width, kCellSide), color.height,
                                            IngestColor(color, images.colors)));
    }
    return {images, IngestDepth(capture, images.readings)};
  }

  /// Where an earlier stage leaves a frame for request_placed(), or one without readings.
  [[nodiscard]] PlacedFrame* placed_frame() const { return frames_.data(); }

  void request_placed(const Image<Reading>& readings, Change change) {
    const TraceIngested band{Band(grid_), placed_frame()};
    executor_.request_blocks(Both(over_cells(executor_, readings, band), carving(change)),
                             {store_.view(), 1, true});
    executor_.end_stage("blocks");
  }

  /// Ends the pass, and waits for it. Without a result the map had to grow: replay the pass.
  std::optional<FusionResult> update(Change change) {
    executor_.update_voxels(
        UpdateJob{store_.view(), frames_.data(), static_cast<float>(grid_.truncation),
                  static_cast<float>(kDistanceSteps / grid_.truncation), change == Change::remove,
                  store_.next_tally(), tally_.data()});
    executor_.end_stage("voxels");
    executor_.wait();
    const Tally tally = *tally_.data();
    if (!store_.commit(tally)) return std::nullopt;
    return ReadingCounts::unpack(tally.reading_counts);
  }

 private:
  /// A pass shares one trip through the voxels among its frames, but holds all of their images.
  static std::size_t pass_size(std::span<const FrameAtPose> frames) {
    constexpr std::size_t kPassPixels = std::size_t{8} << 20;
    std::size_t count = 0;
    for (std::size_t pixels = 0;
         count < frames.size() && count < kPassFrames && pixels < kPassPixels;) {
      const ImageView& depth = frames[count++].capture.depth;
      pixels += static_cast<std::size_t>(depth.width) * static_cast<std::size_t>(depth.height);
    }
    return count;
  }

  void request_posed(std::span<const FrameAtPose> pass, Change change) {
    for (const FrameAtPose& posed : pass) {
      if (change != Change::remove && !posed.capture.color.empty()) store_.add_color();
    }
    for (int number = 0; number < std::ssize(pass); ++number) {
      const auto start = [&] { ingest_and_request(pass[number], number, change); };
      // One frame's threads mostly wait for memory, and leave room for a second frame's.
      number % 2 == 0 ? start() : executor_.aside(start);
    }
    if (pass.size() > 1) executor_.rejoin();
    executor_.for_each(carving(change));
    executor_.end_stage("ingest and blocks");
  }

  void ingest_and_request(const FrameAtPose& posed, int number, Change change) {
    const auto [images, ingest] = take_in(posed.capture, number);
    const IngestAndTrace stage{
        ingest, Band(grid_),
        PlacedFrame::from(images, GridPose::from(posed.world_from_camera, grid_)),
        frames_.data() + number};
    executor_.request_blocks(over_cells(executor_, images.readings, stage),
                             {store_.view(), 1U << number, change != Change::remove});
  }

  [[nodiscard]] RequestCarving carving(Change change) const {
    const std::size_t blocks = change == Change::add_and_carve ? store_.count() : 0;
    return {static_cast<std::uint32_t>(blocks), store_.view(), placed_frame(),
            static_cast<float>(grid_.truncation)};
  }

  Executor& executor_;
  BlockStore<Executor>& store_;
  Grid grid_;
  Array<PlacedFrame> frames_;
  Array<Tally> tally_;
  std::array<ScratchImage<Reading>, kPassFrames> readings_;
  std::array<ScratchImage<PackedColor>, kPassFrames> colors_;
};

}  // namespace voxweld
