// Compresses what is kept of every frame. Only colour loses anything.
#pragma once

#include <span>
#include <vector>

#include "frame/checked_frame.hpp"
#include "tracking/motion_mask.hpp"

namespace voxweld::slam {

using Bytes = std::vector<unsigned char>;

/// The frame is on the host. The bytes mean something only to this process.
Bytes pack_frame(const CheckedFrame& frame);
/// How much room the frame's pixels take once unpacked.
std::size_t unpacked_size(const CheckedFrame& frame);
/// `pixels` has that room, and is aligned for any type.
CheckedFrame unpack_frame(std::span<const unsigned char> packed, unsigned char* pixels);

class PackedMask {
 public:
  PackedMask() = default;
  explicit PackedMask(const MotionMask& mask);

  [[nodiscard]] MotionMask unpacked() const;

 private:
  int cell_side_ = 1;
  int width_ = 0;
  std::size_t count_ = 0;
  Bytes cells_;
};

}  // namespace voxweld::slam
