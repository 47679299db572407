#pragma once

#include <cstdint>
#include <vector>

#include "tracking/thumbnail.hpp"

namespace voxweld::slam {

/// A frame's samples in six bytes each, since a long scan keeps thousands of frames.
class PackedSamples {
 public:
  explicit PackedSamples(const Thumbnail& image);

  /// Reuses its memory, since fresh pages cost more than the unpacking.
  void unpack_into(Thumbnail& image) const;

 private:
  Pinhole camera_;
  int width_, height_;
  std::vector<float> depths_;
  std::vector<std::int16_t> intensities_;
};

}  // namespace voxweld::slam
