#pragma once

#include <cstdint>
#include <optional>
#include <vector>
#include <voxweld/kit/arrays.hpp>

#include "boxed_map.hpp"

namespace voxweld::pcl_kinfu {

/// Follows a camera by what it sees of a box. The rest of a frame is dropped, so that a thing on a
/// turntable is tracked instead of the room behind it.
class BoxTracker {
 public:
  struct Input {
    kit::PtrStepSz<const std::uint16_t> depth;
    Intrinsics intrinsics;
    ImageView color;
  };

  void restart(const Pose& first);

  /// These two say whether the frame added a pose. Readings beyond `farthest` are only fused.
  bool track(BoxedMap& map, const Input& input, const std::optional<Pose>& hint, double farthest);
  bool fuse_in_place(BoxedMap& map, const Input& input);

  /// Never empty.
  [[nodiscard]] const std::vector<Pose>& poses() const { return poses_; }

 private:
  [[nodiscard]] Pose predicted() const;
  /// Valid until the next call.
  Frame crop(const Input& input, const Box& box, const Pose& pose, float nearest = 0);
  void fuse(BoxedMap& map, const Input& input, const Pose& pose, float nearest = 0);
  bool add(const Pose& pose);

  std::vector<Pose> poses_{Pose()};
  bool has_begun_ = false;
  /// Frames lost since the last pose.
  std::uint64_t misses_ = 0;
  /// From the last pose to the next, if the camera goes on as it did.
  Pose step_;
  kit::DeviceArray<std::uint16_t> cropped_;
};

}  // namespace voxweld::pcl_kinfu
