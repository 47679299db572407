// Cameras and poses in the form that kernels take.
#pragma once

#include "core/lanes.hpp"
#include "voxweld/geometry.hpp"

namespace voxweld {

/// In its image coordinates pixel (x, y) covers [x, x + 1) by [y, y + 1), so truncating a
/// projection finds the pixel, and shrinking the image only scales the four numbers.
struct Pinhole {
  float fx, fy, cx, cy;
  float inverse_fx, inverse_fy;

  static Pinhole from(const Intrinsics& k) {
    return {static_cast<float>(k.fx),       static_cast<float>(k.fy),
            static_cast<float>(k.cx + 0.5), static_cast<float>(k.cy + 0.5),
            static_cast<float>(1 / k.fx),   static_cast<float>(1 / k.fy)};
  }

  [[nodiscard]] Pinhole shrunk(int factor) const {
    const auto f = static_cast<float>(factor);
    return {fx / f, fy / f, cx / f, cy / f, inverse_fx * f, inverse_fy * f};
  }

  /// The point at depth 1. Float is float, or a SIMD pack.
  template <class Float>
  VOXWELD_INLINE Vec3<Float> ray(Float u, Float v) const {
    return {(u - cx) * inverse_fx, (v - cy) * inverse_fy, 1.0F - Float{}};
  }

  template <class Lanes = OneLane>
  VOXWELD_INLINE auto pixel_ray(typename Lanes::Int x, typename Lanes::Int y) const {
    return ray(Lanes::to_float(x) + 0.5F, Lanes::to_float(y) + 0.5F);
  }

  /// Takes a point to (u z, v z, z).
  VOXWELD_INLINE Affine3f projection() const {
    return {{fx, 0, 0}, {0, fy, 0}, {cx, cy, 1}, {0, 0, 0}};
  }

  VOXWELD_INLINE Affine3f back_projection() const {
    return {{inverse_fx, 0, 0}, {0, inverse_fy, 0}, ray(0.0F, 0.0F), {0, 0, 0}};
  }
};

inline Affine3d to_affine(const Pose& pose) {
  const auto m = pose.matrix();
  return {{m[0], m[4], m[8]}, {m[1], m[5], m[9]}, {m[2], m[6], m[10]}, {m[3], m[7], m[11]}};
}

inline Pose to_pose(const Affine3d& a) {
  return Pose::from_matrix({a.x.x, a.y.x, a.z.x, a.origin.x, a.x.y, a.y.y, a.z.y, a.origin.y,  //
                            a.x.z, a.y.z, a.z.z, a.origin.z, 0, 0, 0, 1});
}

}  // namespace voxweld
