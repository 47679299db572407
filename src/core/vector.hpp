// Three-dimensional vectors and affine maps for per-pixel arithmetic.
#pragma once

#include <array>

#include "core/portable.hpp"

namespace voxweld {

template <class T>
struct Vec3 {
  T x, y, z;

  template <class U>
  VOXWELD_INLINE Vec3<U> as() const {
    return {static_cast<U>(x), static_cast<U>(y), static_cast<U>(z)};
  }
  VOXWELD_INLINE Vec3 operator+(const Vec3& b) const { return {x + b.x, y + b.y, z + b.z}; }
  VOXWELD_INLINE Vec3 operator-(const Vec3& b) const { return {x - b.x, y - b.y, z - b.z}; }
  VOXWELD_INLINE Vec3 operator*(T factor) const { return {x * factor, y * factor, z * factor}; }
};

using Vec3f = Vec3<float>;
using Vec3d = Vec3<double>;
using Vec3i = Vec3<int>;

/// The public std::array types and Vec3 have one layout; kernels use the latter.
template <class T>
Vec3<T>* as_vectors(std::array<T, 3>* arrays) {
  return reinterpret_cast<Vec3<T>*>(arrays);
}

template <class T>
Vec3<T> as_vector(const std::array<T, 3>& array) {
  return {array[0], array[1], array[2]};
}

VOXWELD_INLINE bool same(const Vec3i& a, const Vec3i& b) {
  return ((a.x ^ b.x) | (a.y ^ b.y) | (a.z ^ b.z)) == 0;
}

VOXWELD_INLINE Vec3i floor_to_int(const Vec3f& v) {
  return {floor_to_int(v.x), floor_to_int(v.y), floor_to_int(v.z)};
}

template <class T>
VOXWELD_INLINE Vec3<T> each_lesser(const Vec3<T>& a, const Vec3<T>& b) {
  return {lesser(a.x, b.x), lesser(a.y, b.y), lesser(a.z, b.z)};
}

template <class T>
VOXWELD_INLINE Vec3<T> each_greater(const Vec3<T>& a, const Vec3<T>& b) {
  return {greater(a.x, b.x), greater(a.y, b.y), greater(a.z, b.z)};
}

/// Bit 0 of `corner` is x, bit 1 is y and bit 2 is z.
VOXWELD_INLINE constexpr Vec3i corner_offset(int corner) {
  return {corner & 1, corner >> 1 & 1, corner >> 2};
}

template <class T>
VOXWELD_INLINE T dot(const Vec3<T>& a, const Vec3<T>& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

template <class T>
VOXWELD_INLINE Vec3<T> cross(const Vec3<T>& a, const Vec3<T>& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// The zero vector stays zero.
VOXWELD_INLINE Vec3f normalized(const Vec3f& v) {
  const float length_squared = dot(v, v);
  return length_squared > 0 ? v * quick_inverse_root(length_squared) : v;
}

/// Takes p to x p.x + y p.y + z p.z + origin.
template <class T>
struct Affine {
  Vec3<T> x, y, z, origin;

  VOXWELD_INLINE static Affine identity() { return {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}}; }

  /// The rotation of the unit quaternion (v, w), then a translation.
  VOXWELD_INLINE static Affine rigid(const Vec3<T>& v, T w, const Vec3<T>& translation) {
    const Vec3<T> d = v * 2;
    return {{1 - d.y * v.y - d.z * v.z, d.x * v.y + d.z * w, d.x * v.z - d.y * w},
            {d.x * v.y - d.z * w, 1 - d.x * v.x - d.z * v.z, d.y * v.z + d.x * w},
            {d.x * v.z + d.y * w, d.y * v.z - d.x * w, 1 - d.x * v.x - d.y * v.y},
            translation};
  }

  template <class U>
  VOXWELD_INLINE Affine<U> as() const {
    return {x.template as<U>(), y.template as<U>(), z.template as<U>(), origin.template as<U>()};
  }

  /// U is T, or a SIMD pack of T.
  template <class U>
  VOXWELD_INLINE Vec3<U> linear(const Vec3<U>& p) const {
    return {x.x * p.x + y.x * p.y + z.x * p.z, x.y * p.x + y.y * p.y + z.y * p.z,
            x.z * p.x + y.z * p.y + z.z * p.z};
  }

  template <class U>
  VOXWELD_INLINE Vec3<U> operator*(const Vec3<U>& p) const {
    const Vec3<U> q = linear(p);
    return {q.x + origin.x, q.y + origin.y, q.z + origin.z};
  }

  VOXWELD_INLINE Affine operator*(const Affine& first) const {
    return {linear(first.x), linear(first.y), linear(first.z), *this * first.origin};
  }

  /// How far the image of the cube [-1, 1]^3 reaches from its centre, along each axis.
  VOXWELD_INLINE Vec3<T> reach() const {
    return {fabsf(x.x) + fabsf(y.x) + fabsf(z.x), fabsf(x.y) + fabsf(y.y) + fabsf(z.y),
            fabsf(x.z) + fabsf(y.z) + fabsf(z.z)};
  }

  VOXWELD_INLINE Affine rigid_inverse() const {
    return {{x.x, y.x, z.x},
            {x.y, y.y, z.y},
            {x.z, y.z, z.z},
            {-dot(x, origin), -dot(y, origin), -dot(z, origin)}};
  }
};

using Affine3f = Affine<float>;
using Affine3d = Affine<double>;

}  // namespace voxweld
