#pragma once

#include "device/scratch.hpp"
#include "frame/ingest_color.hpp"

namespace voxweld {

/// A frame's images in the engine's form, and the jobs that fill them.
struct IngestingFrame {
  Images images;
  IngestDepth depth;
  IngestColor color;

  /// Call just after starting the depth's loop, so that the two keep a GPU's bus busy together.
  template <Executor E>
  void start_color(E& executor) const {
    const Image<PackedColor>& colors = images.colors;
    if (colors.data == nullptr) return;
    executor.for_each_alongside(
        executor.in_lanes(ceil_div(colors.cols, kCellSide), colors.rows, color));
  }
};

template <Executor E, class Job>
auto over_cells(const E& executor, const Image<Reading>& readings, const Job& job) {
  return executor.in_lanes(readings.cols / kCellSide, readings.rows / kCellSide, job);
}

/// The memory for one frame at a time.
template <Executor E>
class FrameIntake {
 public:
  /// Makes the frame's images readable by the executor.
  IngestingFrame take(E& executor, CheckedFrame frame) {
    const auto padded = [](int size) { return ceil_div(size, kCellSide) * kCellSide; };
    Images images{{}, {}, frame.camera, frame.color_from_depth, frame.color_has_same_pixels};
    images.readings =
        readings_.get(executor, padded(frame.depth.width), padded(frame.depth.height));
    void* const stream = frame.cuda_stream;
    frame.depth = executor.fetch("depth", frame.depth, stream, depth_, has_cell_rows(frame.depth));
    frame.weight = executor.fetch("weight", frame.weight, stream, weight_, false);
    frame.color = executor.fetch("color", frame.color, stream, color_, has_packed_rgb(frame.color));
    if (const ImageView& color = frame.color; !color.empty()) {
      images.colors = colors_.get(executor, padded(color.width), color.height);
      images.colors.cols = color.width;
    }
    return {images, IngestDepth(frame, images.readings), IngestColor(frame.color, images.colors)};
  }

 private:
  typename E::Staging depth_, weight_, color_;
  ScratchImage<Reading> readings_;
  ScratchImage<PackedColor> colors_;
};

}  // namespace voxweld
