// A Voxel and a VoxelColor in every lane.
#pragma once

#include "core/lanes.hpp"
#include "voxweld/voxels.hpp"

namespace voxweld {

template <class Lanes>
struct VoxelLanes {
  typename Lanes::Int sum, weight;

  VOXWELD_INLINE static VoxelLanes from(const WordPair<Lanes>& words) {
    return {words.first, words.second};
  }
  VOXWELD_INLINE static VoxelLanes load(const Voxel* voxels) { return from(Lanes::load(voxels)); }
  VOXWELD_INLINE void store(Voxel* voxels) const { Lanes::store(voxels, {sum, weight}); }

  /// In units of the truncation. Not a number if the voxel is unobserved.
  VOXWELD_INLINE auto distance() const { return Lanes::to_float(sum) / full_sum(); }
  /// The same, where the back ends need not agree on the last bits.
  VOXWELD_INLINE auto quick_distance() const {
    return quick_divide(Lanes::to_float(sum), full_sum());
  }

 private:
  VOXWELD_INLINE auto full_sum() const { return Lanes::to_float(weight * kDistanceSteps); }
};

template <class Lanes>
class ColorLanes {
  using Int = typename Lanes::Int;

 public:
  VOXWELD_INLINE explicit ColorLanes(const WordPair<Lanes>& words)
      : red_green_(words.first), blue_weight_(words.second) {}
  VOXWELD_INLINE ColorLanes(const Vec3<Int>& rgb, Int total_weight)
      : red_green_(rgb.x | rgb.y << 16), blue_weight_(rgb.z | total_weight << 16) {}

  VOXWELD_INLINE void store(VoxelColor* colors) const {
    Lanes::store(colors, {red_green_, blue_weight_});
  }

  /// In 256ths of an 8-bit level.
  VOXWELD_INLINE Vec3<Int> levels() const {
    return {red_green_ & 0xffff, red_green_ >> 16 & 0xffff, blue_weight_ & 0xffff};
  }
  VOXWELD_INLINE Int weight() const { return blue_weight_ >> 16 & 0xffff; }

  /// The other lanes have no colour.
  VOXWELD_INLINE ColorLanes only_where(Int mask) const {
    return ColorLanes({mask ? red_green_ : Int{}, mask ? blue_weight_ : Int{}});
  }

 private:
  Int red_green_, blue_weight_;
};

}  // namespace voxweld
