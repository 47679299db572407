#pragma once

#include "core/vector.hpp"
#include "voxweld/planning.hpp"

namespace voxweld {

/// A Region, as kernels take it.
class Zone {
 public:
  explicit Zone(const Region& region)
      : low_(as_vector(region.low)),
        high_(as_vector(region.high)),
        centre_(as_vector(region.center)),
        radius_(region.radius),
        outside_(region.outside) {}

  /// False only if it holds no point of the box from `from` to `to`.
  VOXWELD_INLINE bool may_meet(const Vec3d& from, const Vec3d& to) const {
    if (outside_) {
      return !is_ordered(low_, from) || !is_ordered(to, high_) ||
             !is_near(each_greater(centre_ - from, to - centre_));
    }
    return is_ordered(low_, to) && is_ordered(from, high_) &&
           is_near(each_lesser(each_greater(centre_, from), to) - centre_);
  }
  VOXWELD_INLINE bool contains(const Vec3d& point) const { return may_meet(point, point); }

 private:
  VOXWELD_INLINE static bool is_ordered(const Vec3d& a, const Vec3d& b) {
    return a.x <= b.x && a.y <= b.y && a.z <= b.z;
  }
  VOXWELD_INLINE bool is_near(const Vec3d& offset) const {
    return dot(offset, offset) <= radius_ * radius_;
  }

  Vec3d low_, high_, centre_;
  double radius_;
  bool outside_;
};

inline constexpr Region kEverywhere{};

}  // namespace voxweld
