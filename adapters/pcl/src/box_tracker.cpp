#include "box_tracker.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "conversions.hpp"
#include "gpu.hpp"

namespace voxweld::pcl_kinfu {
namespace {

/// A frame is cropped before its pose is known, so this leaves room for the guess's error.
Box loose_box(const BoxedMap& map) { return map.box(map.truncation()); }

/// From the camera to the box's farthest corner.
float reach(const Box& box, const Pose& pose) {
  const auto [x, y, z] = pose.translation();
  return static_cast<float>(std::hypot(std::max(x - box.low.x, box.high.x - x),
                                       std::max(y - box.low.y, box.high.y - y),
                                       std::max(z - box.low.z, box.high.z - z)));
}

}  // namespace

void BoxTracker::restart(const Pose& first) {
  poses_.assign(1, first);
  has_begun_ = false;
  misses_ = 0;
  step_ = {};
}

bool BoxTracker::track(BoxedMap& map, const Input& input, const std::optional<Pose>& hint,
                       double farthest) {
  const Pose guess = has_begun_ ? hint.value_or(predicted()) : poses_.front();
  // A scanner that began the map itself might give it up, and begin anew in another frame.
  if (map.empty()) {
    fuse(map, input, guess);
    return !map.empty() && std::exchange(has_begun_, true) && add(guess);
  }
  has_begun_ = true;

  // A camera that is lost may be near its last pose or anywhere, so frames try the two in turn.
  const bool is_anywhere = !hint && misses_ % 2 == 1;
  const Box box = loose_box(map);
  const Box everywhere{{-INFINITY, -INFINITY, -INFINITY}, {INFINITY, INFINITY, INFINITY}};
  Frame frame = crop(input, is_anywhere ? everywhere : box, guess);
  const double box_reach = reach(box, guess);
  frame.max_depth = std::min(box_reach, farthest);
  const std::optional<Pose> pose =
      map.track(frame, hint, is_anywhere ? std::nullopt : std::optional(guess));
  if (!pose) {
    ++misses_;
    return false;
  }
  if (farthest < box_reach) fuse(map, input, *pose, static_cast<float>(farthest));
  return add(*pose);
}

bool BoxTracker::fuse_in_place(BoxedMap& map, const Input& input) {
  const Pose pose = poses_.back();
  fuse(map, input, pose);
  return add(pose);
}

Pose BoxTracker::predicted() const { return misses_ == 0 ? poses_.back() * step_ : poses_.back(); }

Frame BoxTracker::crop(const Input& input, const Box& box, const Pose& pose, float nearest) {
  const int rows = input.depth.rows, cols = input.depth.cols;
  cropped_.create(static_cast<std::size_t>(rows) * cols);
  queue(CropDepth{cropped_.size(), input.depth, rays_of(input.intrinsics, pose), box, nearest,
                  cropped_.ptr()});
  return {.depth = ImageView(cropped_.ptr(), cols, rows, 1, array_memory()),
          .intrinsics = input.intrinsics,
          .color = input.color,
          // PCL takes any principal point.
          .cropped = true};
}

void BoxTracker::fuse(BoxedMap& map, const Input& input, const Pose& pose, float nearest) {
  Frame frame = crop(input, loose_box(map), pose, nearest);
  frame.max_depth = reach(loose_box(map), pose);
  map.volume().integrate(frame, pose, {.carve = true});
}

bool BoxTracker::add(const Pose& pose) {
  step_ = misses_ == 0 ? poses_.back().inverse() * pose : Pose();
  misses_ = 0;
  poses_.push_back(pose);
  return true;
}

}  // namespace voxweld::pcl_kinfu
