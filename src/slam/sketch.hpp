#pragma once

#include <vector>

#include "frame/checked_frame.hpp"
#include "slam/path.hpp"

namespace voxweld::slam {

/// Keeps a little of a recording: enough for a coarse map as soon as its path is known.
class Sketch {
 public:
  /// The frames are on the host, and come in the path's order.
  void add(const CheckedFrame& frame);
  /// Of the path's first segment, on the CPU. `options` are those of the fine map.
  [[nodiscard]] Volume fuse(const Path& path, const VolumeOptions& options) const;

 private:
  struct SmallFrame {
    std::size_t number;
    int width;
    Intrinsics intrinsics;
    std::vector<float> depth;
  };

  std::size_t count_ = 0;
  /// It keeps the frames whose numbers are multiples of this.
  std::size_t stride_ = 1;
  std::vector<SmallFrame> frames_;
};

}  // namespace voxweld::slam
